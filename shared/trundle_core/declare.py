"""Declaring, once and by name, what board and host must agree on.

This module never goes to a board. A deploy works out each declaration and writes its value in
wherever it is used, so the names cost the board nothing.
"""

import struct
from collections import namedtuple
from collections.abc import Sequence
from typing import Any, Protocol, TypeVar

Value = TypeVar("Value")


class ptr32(Protocol):  # noqa: N801 (viper knows it by this name)
    """An array of 32-bit words, each within 2^30 of zero."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...


ptr8 = ptr32  # an array of bytes. On the host, mask one before shifting it, or it stays unsigned.

Brain = tuple[ptr32, ...]  # all that a rover knows; `parts` says which array is which
Numbers = tuple[int, ...]  # a message's fields
Reply = tuple[Numbers, bytes | bytearray | memoryview]


def const(value: Value) -> Value:
    return value


class Layout:
    """Hands out places in an array one after another, or numbers for a list of names."""

    def __init__(self, first: int = 0) -> None:
        self.size = first
        self.names: tuple[str, ...] = ()

    def word(self, count: int = 1) -> int:
        self.size += count
        return self.size - count

    def named(self, name: str) -> int:
        self.names += (name,)
        return self.word()


class Fields:
    """Named numbers in a fixed order, from text such as `state:B ranges_mm:8H`.

    The codes are `struct`'s, and a name without one is a word. Each name is an attribute, which
    gives its place among the numbers.
    """

    def __init__(self, text: str = "") -> None:
        codes = dict(f"{field}:i".split(":")[:2] for field in text.split())
        self.counts = {name: int(code[:-1] or 0) for name, code in codes.items()}  # 0: no list
        self.format = "<" + "".join(codes.values())
        self.bytes, places = struct.calcsize(self.format), Layout()
        self._places = {name: places.word(count or 1) for name, count in self.counts.items()}
        self.size = places.size
        self._named: Any = namedtuple("Fields", codes)  # type: ignore[misc]

    def __getattr__(self, name: str) -> int:
        if name not in vars(self).get("_places", ()):
            raise AttributeError(name)
        return self._places[name]

    def __call__(self, **values: int | Sequence[int]) -> tuple[int, ...]:
        """The numbers in order. A board's code may call this too, naming every field."""
        pairs = zip(self._named(**values), self.counts.values(), strict=True)
        return tuple(number for value, count in pairs for number in (value if count else [value]))

    def unpack(self, data: bytes, offset: int = 0) -> Any:
        """A named tuple, for the host."""
        numbers = struct.unpack_from(self.format, data, offset)
        pairs = zip(self._places.values(), self.counts.values(), strict=True)
        return self._named(*(numbers[at : at + n] if n else numbers[at] for at, n in pairs))
