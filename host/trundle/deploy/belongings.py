"""Telling the user's files on a board from Trundle's, and saving them before they go."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from trundle import backups
from trundle.deploy.bundle import FOLDERS, IDENTITY, Identity, fingerprint, is_starter
from trundle.deploy.identity import identities, name_of
from trundle.deploy.remote import Survey
from trundle.link import archive

_POLICIES = ("/policy.bin", "/learned.bin")


def save(found: Survey, going: Iterable[str], successor: Identity | None) -> list[Path]:
    """Copy to the host whichever of the files `going` Trundle could not make again.

    The board's rover file is among them, unless its `successor` has the same.
    """
    name = name_of(found)
    place, known = backups.folder(name), identities(found)
    saved = [
        backups.keep(place, "rover.toml", each.rover.encode())
        for each in known
        if not successor or each.rover != successor.rover
    ]
    for path in sorted(found.contents.keys() & set(going)):
        data = found.contents[path]
        if path in _POLICIES:
            saved.append(archive.keep_image(name, data))
        elif data and not _is_ours(found, path, known):
            saved.append(backups.keep(place, path, data))
    return list(dict.fromkeys(saved))


def _is_ours(found: Survey, path: str, known: list[Identity]) -> bool:
    data, place = found.contents[path], PurePosixPath(path)
    if path == IDENTITY:
        return any(data == each.stored() for each in known)
    if str(place.parent)[1:] not in FOLDERS:
        return is_starter(path, data)
    if place.name == "rover.toml" and any(data == each.rover.encode() for each in known):
        return True
    with suppress(KeyError, ValueError, TypeError):
        setup = json.loads(found.contents[f"{place.parent}/setup.json"])
        if place.name == "setup.json":
            return "firmware" in setup
        return place.name == "rover.toml" and bool(setup["rover"] == fingerprint(data))
    return False
