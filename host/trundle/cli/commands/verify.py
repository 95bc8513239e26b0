from typing import Annotated

from typer import Option

from trundle.cli import options, output


def command(
    policy: options.PolicyName,
    port: options.Port = None,
    decisions: Annotated[int, Option(metavar="N", min=1, max=10**8)] = 100_000,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Check that a board decides and learns exactly as this computer does.

    No motor runs, and the board's stored policy stays as it was.
    """
    from trundle.connect import connect
    from trundle.errors import BoardError
    from trundle.link.rehearsal import verify
    from trundle.policy.text import policy_for

    rules = policy_for(policy)
    with connect(port, fresh=True) as board, output.progress("Comparing", decisions) as step:
        parity = verify(board, rules(board.rover()), decisions, seed, lambda count: step(by=count))
    line = f"{parity.mismatches} mismatches in {decisions:,} decisions with learning on."
    output.emit(as_json, vars(parity), [line])
    if parity.mismatches:
        raise BoardError(f"{parity.first_mismatch}; `trundle deploy` renews the firmware")
