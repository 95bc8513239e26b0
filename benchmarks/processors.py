"""Just enough machine code, for each processor, to call viper functions from a table.

A table entry is 64 bytes: the function's address (0 ends the table), its argument count, room for
its result, a spare word, and its arguments. The driver finds four words at PARAMETERS: the table's
address, a stand-in function object, and the address and length of what to write to stdout.
"""

from typing import NamedTuple

PARAMETERS = 0x400100
ENTRY_BYTES = 64


class Processor(NamedTuple):
    march: str
    emulator: tuple[str, ...]
    elf_machine: int
    elf_flags: int
    driver: bytes  # placed 32 bytes after PARAMETERS, with that address in the word before it
    identity: bytes  # stands for the runtime's conversions between objects and integers
    floor_divide: bytes
    modulo: bytes


def _xtensa() -> Processor:
    def code(*words: int) -> bytes:
        return b"".join((word & 0xFFFFFF).to_bytes(3, "little") for word in words)

    def three(operation: int, target: int, left: int, right: int) -> int:
        return operation << 16 | target << 12 | left << 8 | right << 4

    def immediate(operation: int, target: int, base: int, value: int) -> int:
        return (value & 255) << 16 | operation << 12 | base << 8 | target << 4 | 2

    def skip(condition: int, register: int, instructions: int) -> int:
        return 3 * instructions - 1 << 12 | register << 8 | condition

    add, xor, quotient, remainder = 0x80, 0x30, 0xD2, 0xF2
    load, store, move, plus = 2, 6, 10, 12
    if_zero, if_not_negative = 0x16, 0xD6
    enter, leave, system_call, call_a8 = 0x004136, 0x000090, 0x005000, 0x0008E0
    loop = [
        immediate(load, 8, 2, 0),
        skip(if_zero, 8, 8),
        immediate(load, 10, 7, 1),
        immediate(load, 11, 2, 1),
        immediate(move, 12, 0, 0),
        immediate(plus, 13, 2, 16),
        call_a8,
        immediate(store, 10, 2, 2),
        immediate(plus, 2, 2, ENTRY_BYTES),
        -3 * 9 - 4 << 6 | 6,  # jump back
    ]
    write = [
        immediate(move, 2, 0, 13),
        immediate(move, 6, 0, 1),
        immediate(load, 3, 7, 2),
        immediate(load, 4, 7, 3),
    ]
    finish = [immediate(move, 2, 0, 118), immediate(move, 6, 0, 0)]
    parameters_to_a7 = 0xFFFF71
    return Processor(
        "xtensawin",
        ("qemu-xtensa", "-cpu", "de212"),
        elf_machine=94,
        elf_flags=0x300,
        driver=code(
            parameters_to_a7,
            immediate(load, 2, 7, 0),
            *loop,
            *write,
            system_call,
            *finish,
            system_call,
        ),
        identity=code(enter, leave),
        floor_divide=code(
            enter,
            three(remainder, 4, 2, 3),
            three(quotient, 2, 2, 3),
            skip(if_zero, 4, 3),
            three(xor, 4, 4, 3),
            skip(if_not_negative, 4, 1),
            immediate(plus, 2, 2, -1),
            leave,
        ),
        modulo=code(
            enter,
            three(remainder, 2, 2, 3),
            skip(if_zero, 2, 3),
            three(xor, 4, 2, 3),
            skip(if_not_negative, 4, 1),
            three(add, 2, 2, 3),
            leave,
        ),
    )


def _risc_v() -> Processor:
    def code(*words: int) -> bytes:
        return b"".join((word & 0xFFFFFFFF).to_bytes(4, "little") for word in words)

    def three(operation: int, target: int, left: int, right: int) -> int:
        return operation | right << 20 | left << 15 | target << 7

    def immediate(operation: int, target: int, base: int, value: int) -> int:
        return operation | value << 20 | base << 15 | target << 7

    def skip(condition: int, register: int, instructions: int) -> int:
        distance = 4 * instructions + 4
        return condition | distance >> 5 << 25 | register << 15 | (distance & 31) << 7

    add, xor, quotient, remainder = 0x33, 0x4033, 0x2004033, 0x2006033
    load, plus, jump_to, upper = 0x2003, 0x13, 0x67, 0x37
    if_zero, if_not_negative = 0x63, 0x5063
    ra, t0, s0, s1, a0, a1, a2, a3, a7 = 1, 5, 8, 9, 10, 11, 12, 13, 17
    leave, system_call = immediate(jump_to, 0, ra, 0), 0x73
    start = [
        upper | PARAMETERS & ~0xFFF | s0 << 7,
        immediate(plus, s0, s0, PARAMETERS & 0xFFF),
        immediate(load, s1, s0, 0),
    ]
    loop = [
        immediate(load, t0, s1, 0),
        skip(if_zero, t0, 8),
        immediate(load, a0, s0, 4),
        immediate(load, a1, s1, 4),
        immediate(plus, a2, 0, 0),
        immediate(plus, a3, s1, 16),
        immediate(jump_to, ra, t0, 0),
        three(0x2023, 8, s1, a0),  # store the result, 8 bytes into the entry
        immediate(plus, s1, s1, ENTRY_BYTES),
        immediate(jump_to, 0, s0, 32 + 4 * len(start)),
    ]
    write = [
        immediate(plus, a7, 0, 64),
        immediate(plus, a0, 0, 1),
        immediate(load, a1, s0, 8),
        immediate(load, a2, s0, 12),
    ]
    finish = [immediate(plus, a7, 0, 93), immediate(plus, a0, 0, 0)]
    return Processor(
        "rv32imc",
        ("qemu-riscv32",),
        elf_machine=243,
        elf_flags=1,
        driver=code(*start, *loop, *write, system_call, *finish, system_call),
        identity=code(leave),
        floor_divide=code(
            three(remainder, t0, a0, a1),
            three(quotient, a0, a0, a1),
            skip(if_zero, t0, 3),
            three(xor, t0, t0, a1),
            skip(if_not_negative, t0, 1),
            immediate(plus, a0, a0, -1),
            leave,
        ),
        modulo=code(
            three(remainder, a0, a0, a1),
            skip(if_zero, a0, 3),
            three(xor, t0, a0, a1),
            skip(if_not_negative, t0, 1),
            three(add, a0, a0, a1),
            leave,
        ),
    )


PROCESSORS = (_xtensa(), _risc_v())
