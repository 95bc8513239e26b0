"""Files in flash. Writing freezes the processor, so only a rover that stands still may do it."""

import os

from micropython import const

POLICY = "/policy.bin"
LEARNED = "/learned.bin"
LOG = "/log.bin"

_DRAFT = "/draft.bin"
_NO_SPACE = const(28)


def read(path: str, buffer: bytearray, offset: int = 0) -> memoryview:
    """As much of a file as fits the buffer. Empty if there is no such file."""
    try:
        with open(path, "rb") as file:
            file.seek(offset)
            return memoryview(buffer)[: file.readinto(buffer)]
    except OSError:
        return memoryview(buffer)[:0]


def write(path: str, *parts: bytes | bytearray | memoryview) -> None:
    """Power loss leaves the old file or the new one: littlefs renames in one step."""
    try:
        with open(_DRAFT, "wb") as file:
            for part in parts:
                file.write(part)
        os.rename(_DRAFT, path)
    except OSError as error:
        remove(_DRAFT)
        cause = "is full" if error.errno == _NO_SPACE else "cannot be written: " + str(error)
        raise OSError("the board's flash " + cause)


def exists(path: str) -> bool:
    try:
        return bool(os.stat(path))
    except OSError:
        return False


def remove(path: str) -> None:
    try:
        if exists(path):  # which, unlike removing, does not freeze the processor
            os.remove(path)
    except OSError:
        pass
