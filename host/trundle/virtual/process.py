"""The MicroPython process that plays the chip, from one reset to the next."""

import json
import os
import select
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

from trundle.errors import BoardError
from trundle.rover.wiring import Chip
from trundle.virtual.standins import bus

Operation = tuple[int, int, int, int, bytes]

# What a classic ESP32 has free; the stand-ins take about a quarter of it. The `w` doubles it on a
# 64-bit interpreter, whose objects are twice as large.
_HEAP = "heapsize=160wK"
_START = Path(__file__).parent / "standins" / "start.py"
_OPERATION = struct.Struct(bus.OPERATION)


class Process:
    def __init__(self, interpreter: Path, flash: Path, name: str, chip: Chip, raw: bool) -> None:
        settings = {
            "flash": str(flash.absolute()),
            "chip": name,
            "raw": raw,
            "counts_pulses": chip.counts_pulses,
            "pins": {
                "usable": sorted(chip.pins - chip.flash),
                "input_only": sorted(chip.input_only),
                "analogue": sorted(chip.analogue),
            },
        }
        self._process = subprocess.Popen(
            [interpreter, "-X", _HEAP, _START.name],
            cwd=_START.parent,  # its arguments must be short, and a path may not be
            env={**os.environ, "TRUNDLE_CHIP": json.dumps(settings, ensure_ascii=False)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,  # the user's Ctrl-C is for the host
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)

    def receive(self, patience_s: float) -> Iterator[Operation]:
        """The next batch of operations; none if the program hangs for `patience_s` of real time."""
        batch = b""
        while len(batch) < 2 or len(batch) < 2 + int.from_bytes(batch[:2], "little"):
            if not self._poll.poll(patience_s * 1000):
                return
            if not (more := os.read(self._output, 65536)):
                raise BoardError(f"the virtual board's interpreter ended: {batch[-200:]!r}")
            batch += more
        at = 2
        while at < len(batch):
            what, first, second, third = _OPERATION.unpack_from(batch, at)
            start = at + bus.OPERATION_BYTES
            at = start + (first if what == bus.SEND else 0)
            yield what, first, second, third, batch[start:at]

    def reply(self, data: bytes | bytearray) -> None:
        os.write(self._input, data)

    def kill(self) -> None:
        with self._process:
            self._process.kill()
