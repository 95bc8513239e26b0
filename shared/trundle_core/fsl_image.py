"""The route learner's part of a policy image. docs/routes.md gives the layout."""

import struct

from . import fsl, trail
from .native import const, ptr32

_HEAD = "<%dH2IHBI" % (fsl.GROUND - 2)  # noqa: UP031
HEAD_BYTES = struct.calcsize(_HEAD)
_RULE = "<6H"  # its number, and five q-values
_RULE_BYTES = const(12)
_POINT_BYTES = const(4)
MAX_BYTES = HEAD_BYTES + fsl.MAX_RULES * _RULE_BYTES + trail.MAX_POINTS * _POINT_BYTES


def size(rules: ptr32, route: ptr32) -> int:
    return _size(_learned(rules), int(route[trail.BEST_POINTS]))


def dump(rules: ptr32, route: ptr32, data: memoryview, at: int) -> None:
    """Write `size` bytes from `at`. Rules that have learned nothing are left out."""
    head = [rules[word] for word in range(fsl.GROUND)]
    head += [_learned(rules), route[trail.BEST_POINTS], route[trail.BEST_MM]]
    struct.pack_into(_HEAD, data, at, *head)
    at += HEAD_BYTES
    number = fsl.next_learned(rules, 0)
    while number < fsl.MAX_RULES:
        row = fsl.RULES + number * fsl.FIELDS
        values = [rules[row + action] for action in range(fsl.ACTIONS)]
        struct.pack_into(_RULE, data, at, number, *values)
        at += _RULE_BYTES
        number = fsl.next_learned(rules, number + 1)
    for word in range(2 * route[trail.BEST_POINTS]):
        struct.pack_into("<H", data, at + 2 * word, route[trail.BEST + word])


def check(data: memoryview, at: int, end: int) -> None:
    if end < at + HEAD_BYTES:
        raise ValueError("policy has the wrong length")
    head = struct.unpack_from(_HEAD, data, at)
    count, points, best_mm = head[fsl.GROUND :]
    if count > fsl.MAX_RULES or points > trail.MAX_POINTS or end != at + _size(count, points):
        raise ValueError("policy has the wrong length")
    if (
        max(head[: fsl.ALPHA]) > 1
        or max(head[fsl.ALPHA : fsl.TEMPERATURE_MM]) > fsl.ONE
        or head[fsl.EPISODES] > fsl.MAX_EPISODES
        or max(head[fsl.GOAL_X], head[fsl.GOAL_Y]) >= 2 * fsl.FRAME_MM
        or best_mm > trail.MAX_MM
    ):
        raise ValueError("policy has a route setting out of range")
    for row in range(count):
        if struct.unpack_from("<H", data, at + _size(row, 0))[0] >= fsl.MAX_RULES:
            raise ValueError("policy has a route rule out of range")


def load(rules: ptr32, route: ptr32, data: memoryview, at: int) -> None:
    """Take a part that has passed `check`."""
    fsl.forget(rules)
    trail.forget(route)
    head = struct.unpack_from(_HEAD, data, at)
    for word in range(fsl.GROUND):
        rules[word] = head[word]
    count, route[trail.BEST_POINTS], route[trail.BEST_MM] = head[fsl.GROUND :]
    for row in range(count):
        fields = struct.unpack_from(_RULE, data, at + _size(row, 0))
        for action in range(fsl.ACTIONS):
            rules[fsl.RULES + fields[0] * fsl.FIELDS + action] = fields[1 + action]
    at += _size(count, 0)
    for word in range(2 * route[trail.BEST_POINTS]):
        route[trail.BEST + word] = struct.unpack_from("<H", data, at + 2 * word)[0]


def _size(count: int, points: int) -> int:
    return HEAD_BYTES + count * _RULE_BYTES + points * _POINT_BYTES


def _learned(rules: ptr32) -> int:
    count = 0
    number = fsl.next_learned(rules, 0)
    while number < fsl.MAX_RULES:
        count += 1
        number = fsl.next_learned(rules, number + 1)
    return count
