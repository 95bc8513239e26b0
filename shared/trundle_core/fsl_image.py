"""The route learner's part of a policy image. docs/formats.md gives the layout."""

import struct

from . import fsl, trail
from .actions import RULE_ACTIONS
from .declare import Fields, const, ptr32
from .settings import FSL_LIMITS

# An image holds no signed number, so these are added.
_GOAL_ZERO = const(1 << 22)
_ZERO = const(1 << 15)

_HEAD = Fields(
    f"settings:{fsl.SETTINGS}H spacing_mm:H episodes:H goal_x:I goal_y:I rules:H points:B best_mm:I"
)
_RULE = Fields(f"number:H q:{RULE_ACTIONS}H")
_POINT = Fields("x:H y:H")
MAX_BYTES = const(_HEAD.bytes + fsl.MAX_RULES * _RULE.bytes + trail.MAX_POINTS * _POINT.bytes)


def dump(rules: ptr32, route: ptr32, data: bytearray, start: int) -> int:
    """Return where it ends. Rules that have learned nothing are left out."""
    count, number = 0, fsl.next_learned(rules, 0)
    while number < fsl.MAX_RULES:
        q = [rules[fsl.place_of(number) + action] + _ZERO for action in range(RULE_ACTIONS)]
        struct.pack_into(_RULE.format, data, start + _size(count, 0), *_RULE(number=number, q=q))
        count, number = count + 1, fsl.next_learned(rules, number + 1)
    for point in range(route[trail.BEST_POINTS]):
        at = trail.BEST + 2 * point
        place = _POINT(x=route[at] + _ZERO, y=route[at + 1] + _ZERO)
        struct.pack_into(_POINT.format, data, start + _size(count, point), *place)
    learned = 1 if rules[fsl.SPACING_MM] else 0
    head = _HEAD(
        settings=[rules[setting] for setting in range(fsl.SETTINGS)],
        spacing_mm=rules[fsl.SPACING_MM],
        episodes=rules[fsl.EPISODES],
        goal_x=learned * (rules[fsl.GOAL_X] + _GOAL_ZERO),
        goal_y=learned * (rules[fsl.GOAL_Y] + _GOAL_ZERO),
        rules=count,
        points=route[trail.BEST_POINTS],
        best_mm=route[trail.BEST_MM],
    )
    struct.pack_into(_HEAD.format, data, start, *head)
    return start + _size(count, int(route[trail.BEST_POINTS]))


def within(values: tuple[int, ...], limits: tuple[tuple[int, int], ...]) -> bool:
    return all(least <= value <= most for value, (most, least) in zip(values, limits))


def check(data: memoryview, start: int, end: int) -> None:
    if end < start + _HEAD.bytes:
        raise ValueError("policy has the wrong length")
    head = struct.unpack_from(_HEAD.format, data, start)
    count, points = head[_HEAD.rules], head[_HEAD.points]
    if count > fsl.MAX_RULES or points > trail.MAX_POINTS or end != start + _size(count, points):
        raise ValueError("policy has the wrong length")
    if (
        not within(head, FSL_LIMITS)
        or head[_HEAD.episodes] > fsl.MAX_EPISODES
        or max(head[_HEAD.goal_x], head[_HEAD.goal_y]) >= 2 * _GOAL_ZERO
        or head[_HEAD.best_mm] > trail.MAX_MM
    ):
        raise ValueError("policy has a route setting out of range")
    for row in range(count):
        if _rule(data, start, row)[_RULE.number] >= fsl.MAX_RULES:
            raise ValueError("policy has a route rule out of range")


def load(rules: ptr32, route: ptr32, data: memoryview, start: int) -> None:
    """Take a part that has passed `check`."""
    fsl.forget(rules)
    trail.forget(route)
    head = struct.unpack_from(_HEAD.format, data, start)
    for setting in range(fsl.SETTINGS):
        rules[setting] = head[_HEAD.settings + setting]
    if head[_HEAD.spacing_mm]:
        rules[fsl.SPACING_MM], rules[fsl.EPISODES] = head[_HEAD.spacing_mm], head[_HEAD.episodes]
        rules[fsl.GOAL_X] = head[_HEAD.goal_x] - _GOAL_ZERO
        rules[fsl.GOAL_Y] = head[_HEAD.goal_y] - _GOAL_ZERO
    route[trail.BEST_POINTS], route[trail.BEST_MM] = head[_HEAD.points], head[_HEAD.best_mm]
    for row in range(head[_HEAD.rules]):
        rule = _rule(data, start, row)
        for action in range(RULE_ACTIONS):
            rules[fsl.place_of(rule[_RULE.number]) + action] = rule[_RULE.q + action] - _ZERO
    for point in range(head[_HEAD.points]):
        x, y = struct.unpack_from(_POINT.format, data, start + _size(head[_HEAD.rules], point))
        route[trail.BEST + 2 * point], route[trail.BEST + 2 * point + 1] = x - _ZERO, y - _ZERO


def _rule(data: memoryview, start: int, row: int) -> tuple[int, ...]:
    return struct.unpack_from(_RULE.format, data, start + _size(row, 0))


def _size(count: int, points: int) -> int:
    return _HEAD.bytes + count * _RULE.bytes + points * _POINT.bytes
