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
    from trundle.errors import BoardError, InputError
    from trundle.policy import load_policy
    from trundle.replay import read_ranges, replay, replay_on_board
    from trundle.rover import load_rover
    from trundle.sim.trace import RANGE_COLUMNS

    names = columns.split(",") if columns else RANGE_COLUMNS
    if len(names) != len(RANGE_COLUMNS):
        raise InputError(f"--columns names {len(names)} columns, and there are eight sensors")
    rules, body, ranges = load_policy(policy), load_rover(rover), read_ranges(log, names)
    outputs.check((out, outputs.DECISIONS), inputs=[log])
    theirs = None
    if port:
        with connect(port, rover=rover, fresh=True) as board:
            body, theirs = board.rover(), replay_on_board(board, rules, ranges)
    ours = replay(rules, ranges, body)
    mismatches = None if theirs is None else sum(a != b for a, b in zip(ours, theirs, strict=True))
    if out:
        rows = (
            f"{row},{action},{layer}\n" for row, (action, layer) in enumerate(theirs or ours, 1)
        )
        outputs.write(out, outputs.DECISIONS, "row,action,layer\n" + "".join(rows))
    counts = Counter(action for action, _ in ours)
    output.emit(
        as_json,
        {"decisions": len(ours), "actions": counts, "mismatches": mismatches},
        output.table([(name, n, f"{n / len(ours):.1%}") for name, n in counts.most_common()])
        + [f"{mismatches} of {len(ours)} decisions differ on the board."] * bool(port),
    )
    if mismatches:
        raise BoardError("the board decides otherwise; `trundle deploy` renews the firmware")
