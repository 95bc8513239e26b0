"""Which board this is: its name, its rover file, and whether it is a bench board.

That is one file on the board, which only a deploy changes. All else in the firmware's folders is
made from it.
"""

import json
import re
from contextlib import suppress

from trundle import backups
from trundle.deploy.bundle import FOLDERS, IDENTITY, Identity
from trundle.deploy.remote import Survey
from trundle.errors import InputError
from trundle.rover.file import read_rover_text

_NAME = re.compile(r"[A-Za-z0-9_-]{1,24}")


def check_name(name: str | None) -> None:
    if name is not None and not _NAME.fullmatch(name):
        raise InputError(f"a board's name is 1 to 24 of A-Z, a-z, 0-9, - and _, not {name!r}")


def identities(found: Survey) -> list[Identity]:
    """None for a new board, and otherwise one.

    Release 0.1.0 kept it in the firmware's two folders. If main.py no longer says which of those
    is in use, there may be two.
    """
    with suppress(KeyError, ValueError):
        return [Identity.model_validate_json(found.contents[IDENTITY])]
    kept = {folder: each for folder in FOLDERS if (each := _in_folder(found, folder))}
    return [kept[found.folder]] if found.folder in kept else list(dict.fromkeys(kept.values()))


def name_of(found: Survey) -> str:
    return next((each.name for each in identities(found)), f"rover-{found.unique_id[-6:]}")


def next_identity(
    found: Survey, rover_text: str | None = None, name: str | None = None, bench: bool | None = None
) -> Identity:
    """Whatever is None stays as the board has it."""
    known = identities(found)
    names = {name} if name else {each.name for each in known}
    rovers = {rover_text} if rover_text else {each.rover for each in known}
    if len(names) > 1 or len(rovers) > 1:
        place = backups.folder(name_of(found))
        choices = (
            f"--name {each.name} --rover {backups.keep(place, 'rover.toml', each.rover.encode())}"
            for each in known
        )
        raise InputError(
            "the board holds two earlier deploys, and its main.py no longer says which was the "
            f"last; run `trundle deploy` with {' or with '.join(choices)}"
        )
    return Identity(
        version=1,
        name=names.pop() if names else name_of(found),
        bench=any(each.bench for each in known) if bench is None else bench,
        rover=rovers.pop() if rovers else read_rover_text(None),
    )


def _in_folder(found: Survey, folder: str) -> Identity | None:
    if not (rover := found.contents.get(f"/{folder}/rover.toml")):
        return None
    name, bench = f"rover-{found.unique_id[-6:]}", False
    with suppress(KeyError, ValueError, TypeError):
        setup = json.loads(found.contents[f"/{folder}/setup.json"])
        name, bench = str(setup["name"]), setup["hardware"] is None
    return Identity(version=1, name=name, bench=bench, rover=rover.decode(errors="replace"))
