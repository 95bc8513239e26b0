from contextlib import suppress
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
    """Erase a board and install MicroPython, after saving your files from it."""
    from trundle.connect import VIRTUAL, open_port
    from trundle.deploy.flash import read_image, rescue, write_image
    from trundle.errors import InputError
    from trundle.link.port import Unplugged, lone_port

    checked = read_image(image)
    if port == VIRTUAL:
        raise InputError("the virtual board comes with MicroPython; run `trundle deploy`")
    # A blank S3 resets over and over, and its USB port comes and goes with it.
    name, rescued = port or lone_port(patience_s=3), None
    with suppress(Unplugged), open_port(name) as line, output.progress("Looking for files", None):
        rescued = rescue(line)
    for path in rescued.saved if rescued else ():
        output.note(f"Saved {path}")
    if rescued is None:
        output.note("MicroPython does not answer there, so nothing on the board was saved.")
    if not yes:
        typer.confirm(f"Erase everything on {name}?", abort=True, err=True)
    write_image(checked, name)
    then = rescued.command if rescued else "trundle deploy default"
    print(f"MicroPython is on the {checked.chip}. Press its EN (or RST) button. Next: {then}")
