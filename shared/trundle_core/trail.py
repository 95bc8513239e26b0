"""The best route so far, and the trail of this episode that may replace it.

Both are lists of points, in centimetres from the goal with ZERO added. A trail drops each loop as
it closes, so what is kept is never longer than what was driven.
"""

from .native import const, micropython, ptr32, words

MAX_POINTS = const(96)
MAX_MM = const(1 << 28)
ZERO = const(32768)

_SPACING_CM = const(20)  # it doubles whenever the trail is full
_LOOP_CM = const(26)  # two poses so near cannot have a wall between them
_REJOIN_CM = const(30)  # a learner that has left the route takes it up again only so near
_LEAD_POINTS = const(4)  # aiming so far along a route cuts its corners a little each time

BEST_POINTS = const(0)
BEST_MM = const(1)  # the length to beat
BEST = const(2)  # x, y of each point
_POINTS = const(BEST + 2 * MAX_POINTS)
_THINNINGS = const(_POINTS + 1)
_TRAIL = const(_THINNINGS + 1)  # x, y of each point
_END = const(_TRAIL + 2 * MAX_POINTS)


def create() -> ptr32:
    return words(_END)


@micropython.viper
def forget(trail: ptr32) -> int:
    for at in range(_POINTS):
        trail[at] = 0
    return 0


@micropython.viper
def reset(trail: ptr32) -> int:
    for at in range(_POINTS, _END):
        trail[at] = 0
    return 0


@micropython.viper
def extend(trail: ptr32, x: int, y: int) -> int:
    """Add a point, if it is far enough from the last."""
    end = _TRAIL + 2 * trail[_POINTS]
    if end > _TRAIL:
        dx = x - trail[end - 2]
        dy = y - trail[end - 1]
        spacing = _SPACING_CM << trail[_THINNINGS]
        close = dx < spacing and dx > 0 - spacing and dy < spacing and dy > 0 - spacing
        if close and dx * dx + dy * dy < spacing * spacing:
            return 0
    at = _TRAIL
    while at < end:
        dx = x - trail[at]
        at += 2
        if dx < _LOOP_CM and dx > -_LOOP_CM:
            dy = y - trail[at - 1]
            if dy < _LOOP_CM and dy > -_LOOP_CM and dx * dx + dy * dy < _LOOP_CM * _LOOP_CM:
                end = at
    if end == _END:
        end = _TRAIL + MAX_POINTS
        for word in range(MAX_POINTS):
            trail[_TRAIL + word] = trail[_TRAIL + 2 * word - (word & 1)]
        trail[_THINNINGS] = trail[_THINNINGS] + int(trail[_THINNINGS] < 8)
    trail[end] = x
    trail[end + 1] = y
    trail[_POINTS] = ((end - _TRAIL) >> 1) + 1
    return 1


@micropython.viper
def length_mm(trail: ptr32) -> int:
    """Along the trail and on to the goal, within 1%."""
    total = 0
    x = ZERO
    y = ZERO
    at = _TRAIL + 2 * trail[_POINTS]
    while at > _TRAIL:
        at -= 2
        dx = trail[at] - x
        dy = trail[at + 1] - y
        x += dx
        y += dy
        dx = dx if dx > 0 else 0 - dx
        dy = dy if dy > 0 else 0 - dy
        long = dx if dx > dy else dy
        short = dx + dy - long
        total += 10 * long + (short * 1024 // (long + 1) * short // 235)
    return total


@micropython.viper
def keep(trail: ptr32, length: int) -> int:
    """Make the trail the best route."""
    trail[BEST_POINTS] = trail[_POINTS]
    trail[BEST_MM] = length
    for word in range(2 * MAX_POINTS):
        trail[BEST + word] = trail[_TRAIL + word] if word < 2 * trail[_POINTS] else 0
    return 0


@micropython.viper
def lead(trail: ptr32, x: int, y: int, strayed: int) -> int:
    """Where in the array the point to aim at is, or 0 if that is the goal."""
    end = BEST + 2 * trail[BEST_POINTS]
    nearest = end
    least = 5 * _REJOIN_CM if strayed else 1 << 29
    at = BEST
    while at < end:
        dx = x - trail[at]
        dy = y - trail[at + 1]
        dx = dx if dx > 0 else 0 - dx
        dy = dy if dy > 0 else 0 - dy
        gap = 5 * dx + 2 * dy if dx > dy else 5 * dy + 2 * dx
        if gap <= least:
            least = gap
            nearest = at
        at += 2
    nearest += 2 * _LEAD_POINTS
    return nearest if nearest < end else 0
