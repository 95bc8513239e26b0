"""Boards' policies in the user's data folder."""

from contextlib import suppress
from pathlib import Path

from trundle import backups
from trundle.errors import InputError
from trundle.policy import Policy, load_policy, policy_text
from trundle.policy.brain import from_image, to_image
from trundle_core.image import checksum


def find(board_name: str, crc: int) -> Path | None:
    """A copy that still reads back as the policy whose image ends in `crc`."""
    for path in backups.with_checksum(backups.folder(board_name), crc):
        with suppress(InputError):
            if checksum(to_image(load_policy(path))) == crc:
                return path
    return None


def keep_policy(board_name: str, policy: Policy) -> Path:
    return keep_image(board_name, to_image(policy))


def keep_image(board_name: str, image: bytes) -> Path:
    """As text if that reads back as the same image, and otherwise as the bytes that they are."""
    place, crc = backups.folder(board_name), checksum(image)
    with suppress(ValueError):
        backups.keep(place, "policy.toml", policy_text(from_image(image)).encode(), crc)
        if path := find(board_name, crc):
            return path
    return backups.keep(place, "policy.bin", image, crc)
