"""The best route so far, and the trail of this episode that may replace it.

Both are lists of points, in centimetres from the goal. A trail drops each loop as
it closes, so what is kept is never longer than what was driven.
"""

from .declare import Layout, const, ptr32
from .fixed import magnitude
from .native import inline, micropython, words

MAX_POINTS = const(96)
MAX_MM = const(1 << 28)

_SPACING_CM = const(20)  # it doubles whenever the trail is full
_LOOP_CM = const(26)  # two poses so near cannot have a wall between them
_REJOIN_CM = const(30)  # a learner that has left the route takes it up again only so near
_LEAD_POINTS = const(4)  # aiming so far along a route cuts its corners a little each time
_MOST_THINNINGS = const(8)

_array = Layout()
BEST_POINTS = _array.word()
BEST_MM = _array.word()  # the length to beat
BEST = _array.word(2 * MAX_POINTS)  # x, y of each point
_POINTS = _array.word()
_THINNINGS = _array.word()
_TRAIL = _array.word(2 * MAX_POINTS)
_END = _array.size


@inline
def _within(dx: int, dy: int, reach: int) -> bool:
    """The squares are taken only of small numbers."""
    return (
        dx < reach
        and dx > 0 - reach
        and magnitude(dy) < reach
        and dx * dx + dy * dy < reach * reach
    )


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
        if _within(dx, dy, spacing):
            return 0
    at = _TRAIL
    while at < end:
        dx = x - trail[at]
        at += 2
        if dx < _LOOP_CM and dx > -_LOOP_CM:  # most points fail this quick test
            dy = y - trail[at - 1]
            if _within(dx, dy, _LOOP_CM):
                end = at
    if end == _END:
        end = _TRAIL + MAX_POINTS
        for word in range(MAX_POINTS):
            trail[_TRAIL + word] = trail[_TRAIL + 2 * word - (word & 1)]
        trail[_THINNINGS] = trail[_THINNINGS] + int(trail[_THINNINGS] < _MOST_THINNINGS)
    trail[end] = x
    trail[end + 1] = y
    trail[_POINTS] = ((end - _TRAIL) >> 1) + 1
    return 1


@micropython.viper
def length_mm(trail: ptr32) -> int:
    """Along the trail and on to the goal, within 1%."""
    total = 0
    x = 0
    y = 0
    at = _TRAIL + 2 * trail[_POINTS]
    while at > _TRAIL:
        at -= 2
        dx = trail[at] - x
        dy = trail[at + 1] - y
        x += dx
        y += dy
        dx = magnitude(dx)
        dy = magnitude(dy)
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
        dx = magnitude(dx)
        dy = magnitude(dy)
        gap = 5 * dx + 2 * dy if dx > dy else 5 * dy + 2 * dx
        if gap <= least:
            least = gap
            nearest = at
        at += 2
    nearest += 2 * _LEAD_POINTS
    return nearest if nearest < end else 0
