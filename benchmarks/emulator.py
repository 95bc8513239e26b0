"""Replaying recorded calls on the shipped machine code, under qemu, and counting instructions."""

import os
import re
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.leaves import Call
from benchmarks.mpy import viper_code
from benchmarks.processors import ENTRY_BYTES, PARAMETERS, Processor

_BASE = 0x400000
_DRIVER = PARAMETERS + 32
# Places in MicroPython's table of runtime functions (py/nativeglue.h). Any other is a crash.
_CONVERSIONS, _FLOOR_DIVIDE, _MODULO = (3, 4), 46, 47
_PC = re.compile(rb"^Trace .*?\[\w+/(\w+)/", re.M)


class Outcome(NamedTuple):
    result: int
    after: list[int | bytes]
    instructions: int  # the function's own; the runtime's conversions and divisions are left out


class _Program(bytearray):
    def place(self, data: bytes) -> int:
        self.extend(bytes(-len(self) % 4))
        self.extend(data)
        return _BASE + len(self) - len(data)

    def place_words(self, *values: int) -> int:
        return self.place(struct.pack(f"<{len(values)}i", *values))


def emulate(processor: Processor, calls: Sequence[Call], count: bool = True) -> list[Outcome]:
    program = _Program(_DRIVER - _BASE)
    program.place(processor.driver)
    driver_end = program.place(processor.identity)
    runtime = dict.fromkeys(_CONVERSIONS, driver_end) | {
        _FLOOR_DIVIDE: program.place(processor.floor_divide),
        _MODULO: program.place(processor.modulo),
    }
    # A viper function finds that table through itself, its module, and the module's constants.
    table = program.place_words(*(runtime.get(index, 0) for index in range(100)))
    module = program.place_words(0, 0, 0, program.place_words(*[table] * 32))
    function = program.place_words(0, module)
    addresses = {key: program.place(code) for key, code in viper_code(processor.march).items()}
    program.place(bytes(4096))  # qemu is slow to write to a page that holds code

    arguments = [
        [program.place(each) if isinstance(each, bytes) else each for each in call.arguments]
        for call in calls
    ]
    entries = [
        program.place_words(
            addresses[call.module, call.name], len(own), 0, 0, *own, *[0] * (12 - len(own))
        )
        for call, own in zip(calls, arguments, strict=True)
    ]
    program.place(bytes(ENTRY_BYTES))
    struct.pack_into(
        "<8I",
        program,
        PARAMETERS - _BASE,
        entries[0],
        function,
        _BASE,
        len(program),
        0,
        0,
        0,
        PARAMETERS,
    )
    memory, log = _execute(processor, program, count)

    counts, calling, first_leaf = [], True, min(addresses.values())
    for match in _PC.finditer(log):
        address = int(match[1], 16)
        if address >= first_leaf:
            counts += [0] * calling
            counts[-1] += 1
        calling = address < driver_end
    return [
        Outcome(
            struct.unpack_from("<i", memory, entry + 8 - _BASE)[0],
            [
                memory[at - _BASE : at - _BASE + len(given)] if isinstance(given, bytes) else given
                for given, at in zip(call.arguments, own, strict=True)
            ],
            instructions,
        )
        for call, own, entry, instructions in zip(
            calls, arguments, entries, counts or [0] * len(calls), strict=True
        )
    ]


def disagreements(calls: Sequence[Call], outcomes: Sequence[Outcome]) -> set[str]:
    pairs = zip(calls, outcomes, strict=True)
    return {f"{c.module}.{c.name}" for c, o in pairs if (c.result, c.after) != (o.result, o.after)}


def _execute(processor: Processor, program: bytearray, count: bool) -> tuple[bytes, bytes]:
    """As an ELF file of one segment. Returns its memory at the end, and qemu's log."""
    header = struct.pack(
        "<HHIIIIIHHHHHH",
        2,
        processor.elf_machine,
        1,
        _DRIVER,
        52,
        0,
        processor.elf_flags,
        52,
        32,
        1,
        0,
        0,
        0,
    )
    segment = struct.pack("<8I", 1, 0, _BASE, _BASE, len(program), len(program), 7, 4096)
    program[:84] = b"\x7fELF\x01\x01\x01".ljust(16, b"\0") + header + segment
    with tempfile.TemporaryDirectory() as scratch:
        executable, dump, log = (Path(scratch, name) for name in ("program", "memory", "log"))
        executable.write_bytes(program)
        executable.chmod(0o700)
        log.touch()
        # The setting for one instruction a block was renamed in qemu 8.1.
        logging = {
            "QEMU_SINGLESTEP": "1",
            "QEMU_ONE_INSN_PER_TB": "1",
            "QEMU_LOG": "exec,nochain",
            "QEMU_LOG_FILENAME": str(log),
        }
        with dump.open("wb") as output:
            environment = os.environ | (logging if count else {})
            subprocess.run(
                [*processor.emulator, executable],
                stdout=output,
                env=environment,
                check=True,
                timeout=120,
            )
        return dump.read_bytes(), log.read_bytes()
