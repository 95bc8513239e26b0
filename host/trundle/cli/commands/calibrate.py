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
        Option(metavar="PART", help="Measure only `wheels`, `motors` or `sensors`."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Measure wheels, motors and sensors into the rover file, on the board and on this computer."""
    from trundle import files
    from trundle.connect import connect
    from trundle.deploy.install import deploy
    from trundle.errors import InputError
    from trundle.workshop.calibrate import PARTS, calibrate

    for part in set(only or ()) - PARTS.keys():
        raise InputError(files.unknown("part", part, PARTS))
    with connect(port) as board:
        path = out or Path(f"{Path(board.name).name}.toml")
        files.check_writable(path)
        if not out and path.exists():
            raise InputError(f"{path}: already there; name it with --out to replace it")
        text, changes = calibrate(board, terminal.operator_for(board.port), only or PARTS)
        files.write(path, text)
        deploy(board.port, None, path)
    measured = {".".join(key): value for key, value in changes.items()}
    output.emit(
        as_json,
        {"rover": str(path), "measured": measured},
        [
            *output.table(list(measured.items())),
            f"{board.name} has these now. To simulate or train it, pass --rover {path}",
        ],
    )
