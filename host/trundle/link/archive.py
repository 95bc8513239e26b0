"""Copies, on the host, of whatever is about to be overwritten on a board."""

import re
import time
import zlib
from pathlib import Path

import platformdirs

from trundle import files


def folder(board_name: str) -> Path:
    safe_name = re.sub(r"[^A-Za-z0-9_-]", "_", board_name) or "unnamed"
    return platformdirs.user_data_path("trundle") / "boards" / safe_name


def find(board_name: str, crc: int) -> Path | None:
    return next(folder(board_name).glob(f"*-{crc:08x}-*"), None)


def keep(board_name: str, file_name: str, content: bytes, crc: int | None = None) -> Path:
    """Save `content` once, however often it is offered. Names sort by time."""
    crc = zlib.crc32(content) if crc is None else crc
    if not (path := find(board_name, crc)):
        path = folder(board_name) / f"{time.strftime('%Y%m%d-%H%M%S')}-{crc:08x}-{file_name}"
        files.write(path, content)
    return path


def keep_policy(board_name: str, image: bytes) -> Path:
    """As text if it can be read, and otherwise as the bytes that they are."""
    from trundle.policy import policy_text
    from trundle.policy.brain import from_image

    try:
        text = policy_text(from_image(image))
    except ValueError:
        return keep(board_name, "policy.bin", image, image_crc(image))
    return keep(board_name, "policy.toml", text.encode(), image_crc(image))


def image_crc(image: bytes) -> int:
    return int.from_bytes(image[-4:], "little")
