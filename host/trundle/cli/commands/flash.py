from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from trundle.cli import options, output
from trundle.deploy.releases import download_advice


def command(
    image: Annotated[Path, Argument(help=f"MicroPython for the chip: {download_advice()}")],
    port: options.Port = None,
    yes: Annotated[bool, Option("--yes", help="Erase the board without asking.")] = False,
) -> None:
    """Erase a board and install MicroPython, after saving its policy and rover file."""
    from trundle.connect import VIRTUAL, open_port
    from trundle.deploy.flash import read_image, rescue, write_image
    from trundle.errors import InputError

    checked = read_image(image)
    if port == VIRTUAL:
        raise InputError("the virtual board comes with MicroPython; run `trundle deploy`")
    with open_port(port) as line, output.progress("Looking for a policy to save", None):
        saved = rescue(line)
    for path in saved or ():
        output.note(f"Saved {path}")
    if saved is None:
        output.note("MicroPython does not answer on this board, so nothing on it was saved.")
    if not yes:
        typer.confirm(f"Erase everything on {line.name}?", abort=True, err=True)
    write_image(checked, line.name)
    then = "POLICY --rover FILE, with those saved" if saved else "default"
    print(f"MicroPython is on the {checked.chip}. Next: trundle deploy {then}")
