"""The one gate for every file that a user names as an output.

A command calls `check` with all of its outputs before it does any work, and `write` for each after.
"""

import codecs
import logging
import os
import tempfile
import tomllib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from trundle import backups, files
from trundle.errors import InputError

_LONGEST_NAME_BYTES = 255

_log = logging.getLogger(__name__)


class Kind(NamedTuple):
    noun: str
    recognises: Callable[[bytes], bool]  # a file of this kind, by its first few megabytes
    suffixes: tuple[str, ...] = ()  # any will do, if none is given
    built_in: tuple[str, ...] = ()  # names that would hide a file
    precious: bool = False  # it cannot be made again, so a copy is kept when it is replaced


def _toml_with(key: str) -> Callable[[bytes], bool]:
    def recognises(data: bytes) -> bool:
        try:
            return key in tomllib.loads(data.decode("utf-8-sig"))
        except (ValueError, RecursionError):
            return False

    return recognises


POLICY = Kind("policy", _toml_with("lcs"), built_in=("default", "reflex", "random"), precious=True)
ROVER = Kind(
    "rover file",
    _toml_with("wheels"),
    built_in=("reference", "home", "eight-sonars", "kit"),
    precious=True,
)
TRACE = Kind("trace", lambda data: data.startswith(b"t_s,x_m,y_m,heading_deg,action,"))
LOG = TRACE._replace(noun="log", precious=True)
BELIEFS = Kind("list of beliefs", lambda data: data.startswith(b"thought_x_m,"))
DECISIONS = Kind("list of decisions", lambda data: data.startswith(b"row,action,layer"))
RANKING = Kind(
    "ranking", lambda data: data.removeprefix(codecs.BOM_UTF8).startswith(b"rank,policy,")
)
REPORT = Kind("report", lambda data: b"Trundle</title>" in data, (".html", ".htm"))
PICTURE = Kind("picture", lambda data: b"Matplotlib" in data, (".png", ".svg", ".pdf"))

Output = tuple[Path | None, Kind]


def check(*wanted: Output, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse any output that is an input or another output, or that `write` would refuse.

    A policy that is being improved in place is not to be listed in `inputs`.
    """
    taken = {_identity(path): "one of this command's inputs" for path in inputs if path}
    for path, kind in wanted:
        if path is None:
            continue
        if use := taken.get(_identity(path)):
            raise InputError(f"{path}: the {kind.noun} would replace {use}; name another file")
        taken[_identity(path)] = f"the {kind.noun}"
        if _check_one(path, kind) and kind.precious:
            check_folder(backups.folder())
    made = {path.resolve(): path for path, _ in wanted if path}
    for target in made:
        for parent in made.keys() & target.parents:
            raise InputError(f"{made[parent]}: is named both as a file and as a folder")


def check_folder(folder: Path) -> None:
    """Refuse a folder in which no file could be made, once any missing parts of it had been."""
    with files.blaming(folder):
        whole = folder.resolve()
        nearest = next(part for part in (whole, *whole.parents) if part.exists())
    try:
        if _is_protected(nearest):
            raise PermissionError(0, "it is write-protected")
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"room?")
    except OSError as error:
        raise InputError(f"{folder}: cannot write in {nearest}: {error.strerror}") from None


def write(path: Path, kind: Kind, content: str | bytes) -> None:
    data = content.encode() if isinstance(content, str) else content
    if _check_one(path, kind) and kind.precious:
        with files.blaming(path):
            old = path.read_bytes()
        if old != data:
            copy = backups.keep(backups.folder(), path.name, old)
            _log.warning("What %s held before is in %s", path, copy)
    files.write(path, data)


def _check_one(path: Path, kind: Kind) -> bool:
    """Return whether there is something there to replace."""
    if kind.suffixes and path.suffix.lower() not in kind.suffixes:
        raise InputError(f"{path}: a {kind.noun}'s name ends in {' or '.join(kind.suffixes)}")
    if any(len(os.fsencode(part)) > _LONGEST_NAME_BYTES for part in path.parts):
        raise InputError(f"{path}: a name may be at most {_LONGEST_NAME_BYTES} bytes long")
    if str(path) in kind.built_in:
        raise InputError(f"{path}: is the name of a built-in {kind.noun}; try {path}.toml")
    with files.blaming(path):
        if path.is_dir():
            raise InputError(f"{path}: is a folder; name a file")
        if path.exists() and not path.is_file():
            raise InputError(f"{path}: not a regular file")
        check_folder(path.resolve().parent)
        if not path.exists():
            return False
        if _is_protected(path):
            raise InputError(f"{path}: is write-protected; name another file")
        with path.open("rb") as file:
            head = file.read(files.MAX_TEXT_BYTES)
    if head and not kind.recognises(head):
        raise InputError(
            f"{path}: is there already, and is no {kind.noun} of Trundle's; name another file"
        )
    return bool(head)


def _is_protected(path: Path) -> bool:
    """The administrator may write anywhere, but a file marked read-only was meant to stay."""
    return not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK)


def _identity(path: Path) -> object:
    """The same for any two names of one file."""
    with files.blaming(path):
        return (path.stat().st_dev, path.stat().st_ino) if path.exists() else path.resolve()
