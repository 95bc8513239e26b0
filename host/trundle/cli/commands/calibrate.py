from pathlib import Path
from typing import Annotated

from typer import Option

from trundle.cli import options, output, terminal


def command(
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="The rover file to write; else the board's NAME.toml."),
    ] = None,
    port: options.Port = None,
    only: Annotated[
        list[str] | None,
        Option(
            metavar="PART", help="Measure only `wheels`, `motors`, `sensors`, `gyro` or `cliffs`."
        ),
    ] = None,
    unsafe: options.Unsafe = False,
    as_json: options.Json = False,
) -> None:
    """Measure a rover's parts into the rover file, on the board and on this computer."""
    from trundle import outputs
    from trundle.connect import connect
    from trundle.errors import InputError
    from trundle.spelling import unknown
    from trundle.workshop.calibrate import PARTS, calibrate, put_in_place

    for part in set(only or ()) - PARTS.keys():
        raise InputError(unknown("part", part, PARTS))
    outputs.check((out, outputs.ROVER))
    with connect(port) as board:
        path = out or Path(f"{Path(board.name).name}.toml")
        outputs.check((path, outputs.ROVER))
        text, changes = calibrate(board, terminal.operator_for(board.port), only or PARTS)
        saved = put_in_place(board, text, path, unsafe)
    measured = {".".join(key): value for key, value in changes.items()}
    output.emit(
        as_json,
        {"rover": str(path), "measured": measured},
        [
            *output.table(list(measured.items())),
            f"{board.name} has these now. To simulate or train it, pass --rover {path}",
            *(f"What it had before is in {copy}" for copy in saved),
        ],
    )
