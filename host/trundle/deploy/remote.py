"""mpremote, by its command line, and what it can find out about a board."""

import base64
import json
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from trundle.deploy.bundle import FOLDERS, IDENTITY, active_folder, fingerprint
from trundle.errors import BoardError
from trundle.link.port import Port, Unplugged
from trundle_core.protocol import PLAN_FILE, PROGRAM_FILE

_ONBOARD = Path(__file__).with_name("onboard.py")
_PATIENCE_S = 300
_WINDOW_BITS = 12
_PIECE_BYTES = 1 << _WINDOW_BITS  # a board must hold a few in its heap at once
WANTED = [
    IDENTITY,
    "/boot.py",
    "/main.py",
    "/policy.bin",
    PLAN_FILE,
    PROGRAM_FILE,
    *(f"/{folder}/{name}" for folder in FOLDERS for name in ("rover.toml", "setup.json")),
]


class NoMicroPython(BoardError):  # noqa: N818
    """The board is blank, or runs something else."""


@dataclass(frozen=True)
class Survey:
    version: tuple[int, ...]
    mpy: int
    machine: str
    unique_id: str
    fingerprints: dict[str, str]  # of each file in the firmware's two folders, or in `contents`
    contents: dict[str, bytes]

    @property
    def chip(self) -> str:
        """Variants such as ESP32-D2WD and ESP32-C3FH4 count as their family."""
        name = self.machine.rpartition(" with ")[2].lower().replace("-", "")
        family = re.match(r"esp32([schp]\d+)?", name)
        return family[0] if family else name

    @property
    def folder(self) -> str | None:
        """Where the firmware that boots is, if there is any."""
        return active_folder(self.contents.get("/main.py", b"").decode(errors="replace"))


def mpremote(port: Port, *commands: list[str], folder: Path | None = None) -> str:
    """Run commands in one visit to the raw REPL, with onboard.py loaded. Return the output."""
    chained = [word for command in commands for word in ("+", *command)]
    # mpremote sends one Ctrl-C, which a board that is still booting does not hear.
    for _ in range(2):
        with port.lend() as url:
            line = [
                sys.executable,
                "-m",
                "mpremote",
                "connect",
                url,
                "run",
                str(_ONBOARD),
                *chained,
            ]
            try:
                done = subprocess.run(
                    line,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    timeout=_PATIENCE_S,
                )
            except subprocess.TimeoutExpired:
                raise BoardError(f"{port.name}: the board stopped answering; try again") from None
        output = (done.stdout + done.stderr).decode(errors="replace")
        if not done.returncode:
            return output
        if "could not enter raw repl" not in output:
            last_line = output.strip().rpartition("\n")[2]
            if re.search(r"No space left|ENOSPC|OSError: 28\b", output):
                raise BoardError(
                    f"{port.name}: the board's flash is full; "
                    "delete some of your files from it with mpremote"
                )
            gone = re.search("failed to access|SerialException|Input/output error", output)
            raise (Unplugged if gone else BoardError)(f"{port.name}: mpremote failed: {last_line}")
    raise NoMicroPython(
        f"{port.name}: MicroPython does not answer; if it has none, run `trundle flash`"
    )


def writing_scripts(files: dict[str, bytes]) -> Iterator[str]:
    """For `run`. mpremote's own `cp` sends small pieces, spelt out and uncompressed."""
    script = ""
    for path, data in files.items():
        for at in range(0, len(data) or 1, _PIECE_BYTES):
            packed = zlib.compress(data[at : at + _PIECE_BYTES], 9, _WINDOW_BITS)
            script += f"put({path!r}, {'ab' if at else 'wb'!r}, {base64.b64encode(packed)!r})\n"
            if len(script) > _PIECE_BYTES:
                yield script
                script = ""
    yield script + "pass"


def survey(port: Port, everything: bool = False) -> Survey:
    """It needs only MicroPython, and leaves the board at its REPL."""
    output = mpremote(
        port, ["exec", f"survey({['/' + f for f in FOLDERS]}, {WANTED}, {everything})"]
    )
    lines = [line.partition(" ") for line in output.splitlines()]
    try:
        (facts,) = (json.loads(rest) for kind, _, rest in lines if kind == "facts")
        pairs = (rest.partition(" ") for kind, _, rest in lines if kind == "file")
        contents = {bytes.fromhex(path).decode(): base64.b64decode(data) for path, _, data in pairs}
        if any(fingerprint(data) != facts["fingerprints"][path] for path, data in contents.items()):
            raise ValueError
    except (ValueError, KeyError):
        raise BoardError(f"{port.name}: the board's answer was garbled; try again") from None
    return Survey(
        tuple(facts["version"]),
        facts["mpy"],
        facts["machine"],
        facts["id"],
        facts["fingerprints"],
        contents,
    )
