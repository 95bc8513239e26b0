from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from trundle.cli import options, output


def command(
    log: Annotated[Path, Argument(help="A rover's log, a trace, or any CSV of ranges in metres.")],
    policy: Annotated[str, Option(metavar="POLICY")] = "default",
    columns: Annotated[
        str | None, Option(metavar="A,B,...", help="The eight columns of ranges, left to right.")
    ] = None,
    port: Annotated[
        str | None, Option(metavar="PORT", help="Decide on this board too, and compare.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="CSV", help="Write each decision here.")] = None,
    rover: options.RoverName = None,
    as_json: options.Json = False,
) -> None:
    """Run recorded ranges through a policy. No motor runs."""
    from trundle import outputs
    from trundle.connect import connect
    from trundle.errors import BoardError
    from trundle.explain.replay import choices_csv, read_ranges, replay, replay_on_board
    from trundle.policy import load_policy
    from trundle.rover import load_rover
    from trundle.runs.trace import RANGE_COLUMNS

    names = columns.split(",") if columns else RANGE_COLUMNS
    body = load_rover(rover)
    rules, ranges = load_policy(policy, body), read_ranges(log, names)
    outputs.check((out, outputs.DECISIONS), inputs=[log])
    if port:
        with connect(port, rover=rover, fresh=True) as board:
            ours, mismatches = replay_on_board(board, rules, ranges)
    else:
        ours, mismatches = replay(rules, ranges, body), None
    if out:
        outputs.write(out, outputs.DECISIONS, choices_csv(ours))
    counts = Counter(action for action, _ in ours)
    output.emit(
        as_json,
        {"decisions": len(ours), "actions": counts, "mismatches": mismatches},
        output.table([(name, n, f"{n / len(ours):.1%}") for name, n in counts.most_common()])
        + [f"{mismatches} of {len(ours)} decisions differ on the board."] * bool(port),
    )
    if mismatches:
        raise BoardError("the board decides otherwise; `trundle deploy` renews the firmware")
