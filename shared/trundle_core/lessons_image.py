"""The last part of a policy image: what it has learned of a home. It is read from its end."""

import struct
from collections.abc import Iterator

from . import lessons, plan
from .declare import Fields, const, ptr8

MAX_KEPT = const(300)

_LESSON = Fields("place:H grades:B")
_COUNT = Fields("count:H")
MAX_BYTES = const(plan.GRID.bytes + MAX_KEPT * _LESSON.bytes + _COUNT.bytes)


def kept(learned: ptr8) -> Iterator[int]:
    """The places with lessons or, if they are too many, those with the strongest."""
    least = 1
    while least < lessons.MOST and sum(1 for _ in _places(learned, least)) > MAX_KEPT:
        least += 1
    return (place for _, place in zip(range(MAX_KEPT), _places(learned, least)))


def dump(learned: ptr8, data: bytearray, start: int) -> int:
    """Return where it ends."""
    for at in range(lessons.FIRST):
        data[start + at] = learned[at]
    end, count = start + lessons.FIRST, 0
    for place in kept(learned):
        struct.pack_into(_LESSON.format, data, end, place, learned[lessons.FIRST + place])
        end, count = end + _LESSON.bytes, count + 1
    struct.pack_into(_COUNT.format, data, end, count)
    return end + _COUNT.bytes


def check(data: memoryview, end: int) -> int:
    """Return where it starts."""
    count: int = struct.unpack_from(_COUNT.format, data, end - _COUNT.bytes)[0]
    start = end - _COUNT.bytes - count * _LESSON.bytes - lessons.FIRST
    if count > MAX_KEPT or start < 0:
        raise ValueError("policy has the wrong length")
    if any(place >= plan.MAX_PLACES for place, _ in _rows(data, start, end)):
        raise ValueError("policy has a lesson out of range")
    return start


def load(learned: ptr8, data: memoryview, start: int, end: int) -> None:
    for at in range(lessons.FIRST):
        learned[at] = data[start + at]
    for place, grades in _rows(data, start, end):
        learned[lessons.FIRST + place] = grades


def _places(learned: ptr8, least: int) -> Iterator[int]:
    place = lessons.next_learned(learned, 0, least)
    while place < plan.MAX_PLACES:
        yield place
        place = lessons.next_learned(learned, place + 1, least)


def _rows(data: memoryview, start: int, end: int) -> Iterator[tuple[int, ...]]:
    for at in range(start + lessons.FIRST, end - _COUNT.bytes, _LESSON.bytes):
        yield struct.unpack_from(_LESSON.format, data, at)
