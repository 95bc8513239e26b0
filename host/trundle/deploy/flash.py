"""Writing MicroPython itself, with esptool."""

import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from trundle import files
from trundle.deploy import belongings
from trundle.deploy.identity import identities, name_of
from trundle.deploy.releases import OLDEST_RELEASE, download_advice
from trundle.deploy.remote import NoMicroPython, survey
from trundle.errors import BoardError, InputError
from trundle.link import archive
from trundle.link.port import Port

# By the chip number in an image's header: its name, and where its bootloader goes.
_CHIPS = {0: ("esp32", 0x1000), 9: ("esp32s3", 0), 5: ("esp32c3", 0)}
_PARTITION_TABLE_AT = 0x8000
_SMALLEST_BYTES = 1_000_000
_LARGEST_BYTES = 16 << 20


@dataclass(frozen=True)
class Image:
    path: Path
    chip: str
    offset: int


@dataclass(frozen=True)
class Rescue:
    saved: list[Path]
    command: str  # that makes it the board that it was


def read_image(path: Path) -> Image:
    """Refuse, before anything is erased, a file that would not boot or would not run Trundle."""
    with files.blaming(path), path.open("rb") as file:
        data = file.read(_LARGEST_BYTES + 1)
    chip, offset = _CHIPS.get(int.from_bytes(data[12:14], "little"), ("esp32", None))
    release = re.search(rb"MicroPython v(\d+)\.(\d+)", data)
    if data[:1] != b"\xe9" or len(data) > _LARGEST_BYTES:
        fault = "not an ESP32 flash image"
    elif offset is None:
        fault = "for a chip other than the ESP32, S3 or C3"
    elif not data.startswith(b"\xaa\x50", _PARTITION_TABLE_AT - offset):
        fault = "has no partition table, as an .app-bin has not"
    elif len(data) < _SMALLEST_BYTES:
        fault = "cut short"
    elif release and tuple(map(int, release.groups())) < OLDEST_RELEASE:
        fault = f"{release[0].decode()} is too old"
    else:
        return Image(path, chip, offset)
    raise InputError(f"{path}: {fault}; {download_advice(chip)}")


def rescue(port: Port) -> Rescue | None:
    """Copy all of the user's files to the host. None if MicroPython does not answer."""
    try:
        found = survey(port, everything=True)
    except NoMicroPython:
        return None
    saved = belongings.save(found, found.contents, None)
    policy = found.contents.get("/policy.bin")
    words = [str(archive.keep_image(name_of(found), policy)) if policy else "default"]
    if len(known := identities(found)) == 1:
        words += ["--name", known[0].name, "--rover", str(saved[0]), *["--bench"] * known[0].bench]
    return Rescue(saved, shlex.join(["trundle", "deploy", *words]))


def esptool_arguments(image: Image, port_name: str) -> list[str]:
    """Given the chip, esptool refuses any other before it erases."""
    connection = ["--chip", image.chip, "--port", port_name, "--baud", "460800"]
    return [
        *connection,
        "write-flash",
        "--erase-all",
        hex(image.offset),
        str(image.path.absolute()),
    ]


def write_image(image: Image, port_name: str) -> None:
    line = [sys.executable, "-m", "esptool", *esptool_arguments(image, port_name)]
    done = subprocess.run(line, stdout=2, stderr=subprocess.PIPE, text=True, errors="replace")
    if done.returncode:
        raise BoardError(
            f"{port_name}: esptool failed: {' '.join(done.stderr.split())[-300:]} "
            "If it could not connect, hold BOOT while it tries. On native USB, run it again, "
            "as the port may have come back under another name."
        )
