"""Copies of whatever is about to be replaced, in the user's data folder."""

import re
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

import platformdirs

from trundle import files
from trundle.errors import InputError

_LONGEST_NAME = 100


def folder(board_name: str | None = None) -> Path:
    """For a board's files or, without a name, for this computer's."""
    data = platformdirs.user_data_path("trundle")
    return data / "replaced" if board_name is None else data / "boards" / _safe(board_name)


def with_checksum(place: Path, crc: int) -> Iterator[Path]:
    """The copies whose names claim this checksum. Any may have been changed since."""
    return place.glob(f"*-{crc:08x}-*")


def keep(place: Path, name: str, content: bytes, crc: int | None = None) -> Path:
    """A copy that reads back as `content`. It is made once, however often it is asked for."""
    crc = zlib.crc32(content) if crc is None else crc
    ending = re.sub(r"[^\w.-]", "_", name.strip("/"))[-_LONGEST_NAME:]
    for path in with_checksum(place, crc):
        if path.name.endswith(ending) and _holds(path, content):
            return path
    stamp = time.strftime("%Y%m%d-%H%M%S")
    paths = (place / f"{stamp}{'+' * clashes}-{crc:08x}-{ending}" for clashes in count())
    with files.blaming(place):
        path = next(path for path in paths if not path.exists())
    files.write(path, content)
    if not _holds(path, content):
        raise InputError(f"{path}: this copy does not read back as it was written")
    return path


def _holds(path: Path, content: bytes) -> bool:
    with suppress(OSError):
        return path.read_bytes() == content
    return False


def _safe(board_name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", board_name) or "unnamed"
