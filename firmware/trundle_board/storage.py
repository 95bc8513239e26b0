"""Files in flash. Writing freezes the processor, so only a rover that stands still may do it."""

import os

POLICY = "/policy.bin"
LOG = "/log.bin"

_DRAFT = "/draft.bin"


def read(path: str) -> bytearray:
    """Empty if there is no such file."""
    try:
        data = bytearray(os.stat(path)[6])
    except OSError:
        return bytearray()
    with open(path, "rb") as file:
        file.readinto(data)
    return data


def write(path: str, *parts: "bytes | bytearray | memoryview") -> None:
    """Power loss leaves the old file or the new one: littlefs renames in one step."""
    with open(_DRAFT, "wb") as file:
        for part in parts:
            file.write(part)
    os.rename(_DRAFT, path)
