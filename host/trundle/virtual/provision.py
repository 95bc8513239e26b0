"""A virtual board's flash, in a folder: who may use it, and putting the firmware in it."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trundle import files
from trundle.deploy import belongings
from trundle.deploy.bundle import FOLDERS, IDENTITY, architecture, build, fingerprint
from trundle.deploy.identity import identities, next_identity
from trundle.deploy.install import stale_modules
from trundle.deploy.remote import Survey
from trundle.link.port import in_use
from trundle.rover import Rover, load_rover
from trundle.rover.file import read_rover_text
from trundle.virtual.interpreter import micropython, mpy_version

_log = logging.getLogger(__name__)


@contextmanager
def claim(flash: Path) -> Iterator[None]:
    """Two boards on one flash would each overwrite what the other had stored."""
    micropython()  # which says so if there can be no virtual board here
    import fcntl

    with files.blaming(flash):
        flash.mkdir(parents=True, exist_ok=True)
        folder = os.open(flash, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise in_use("virtual") from None
        yield
    finally:
        os.close(folder)


def deployed_rover(flash: Path) -> Rover:
    return next((each.description() for each in identities(_survey(flash))), None) or load_rover()


def provision(
    flash: Path,
    rover: str | Path | None = None,
    interpreter: Path | None = None,
    viper: bool = True,
) -> None:
    """Write what a deploy would, without the wait.

    A board that has an identity keeps it: it drives as `rover` only until it is next provided for.
    With an `interpreter` of its own it is there to be measured, and gets a real board's code.
    """
    found, text = _survey(flash), read_rover_text(rover) if rover else None
    lasting = next_identity(found) if identities(found) else next_identity(found, text, "virtual")
    march = architecture(mpy_version(interpreter or micropython())) if viper else None
    driving = lasting.model_copy(update={"rover": text or lasting.rover})
    bundle = build(march, driving, virtual=interpreter is None)
    folder = found.folder or FOLDERS[0]
    wanted = bundle.starters(folder) | {IDENTITY: lasting.stored()}
    wanted |= {f"/{folder}/{name}": data for name, data in bundle.contents.items()}
    changed = [p for p, data in wanted.items() if found.fingerprints.get(p) != fingerprint(data)]
    stale = stale_modules(found, bundle, folder)
    for copy in belongings.save(found, changed + stale, lasting):
        _log.warning("What the virtual board had before is in %s", copy)
    for path in changed:
        files.write(flash / path[1:], wanted[path])
    for path in stale:
        (flash / path[1:]).unlink()


def _survey(flash: Path) -> Survey:
    with files.blaming(flash):
        paths = [path for path in flash.rglob("*") if path.is_file()]
        everything = {f"/{path.relative_to(flash).as_posix()}": path.read_bytes() for path in paths}
    fingerprints = {path: fingerprint(data) for path, data in everything.items()}
    contents = {path: data for path, data in everything.items() if not path.endswith(".mpy")}
    return Survey((), 0, "", "000001", fingerprints, contents)
