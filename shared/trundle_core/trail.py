"""The best route so far, and the trail of this episode that may replace it.

Both are lists of points, in centimetres from the goal. A trail drops each loop as
it closes, so what is kept is never longer than what was driven.
"""

from . import fixed, plane
from .declare import Layout, const, ptr32
from .fixed import clamp
from .native import inline, jit, micropython, words

MAX_POINTS = const(96)
MAX_MM = const(1 << 28)

_SPACING_CM = const(20)  # it doubles whenever the trail is full
_LOOP_CM = const(26)  # two poses so near cannot have a wall between them
_REJOIN_CM = const(30)  # a learner that has left the route takes it up again only so near
_LEAD_POINTS = const(4)  # aiming so far along a route cuts its corners a little each time
_FAR_CM = const(16000)  # no more counts along an axis, which keeps squares below 2^30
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
def _squared(dx: int, dy: int) -> int:
    return dx * dx + dy * dy


def create() -> ptr32:
    return words(_END)


@jit
def forget(trail: ptr32) -> None:
    fixed.zero(trail, 0, _POINTS)


@jit
def reset(trail: ptr32) -> None:
    fixed.zero(trail, _POINTS, _END)


@micropython.viper
def extend(trail: ptr32, x: int, y: int) -> int:
    """Add a point, if it is far enough from the last."""
    end = _TRAIL + 2 * trail[_POINTS]
    if end > _TRAIL:
        dx = clamp(x - trail[end - 2], -_FAR_CM, _FAR_CM)
        dy = clamp(y - trail[end - 1], -_FAR_CM, _FAR_CM)
        if _squared(dx, dy) < _squared(_SPACING_CM << trail[_THINNINGS], 0):
            return 0
    at = _TRAIL
    while at < end:
        dx = x - trail[at]
        at += 2
        if dx < _LOOP_CM and dx > -_LOOP_CM:  # most points fail this quick test
            dy = clamp(y - trail[at - 1], -_FAR_CM, _FAR_CM)
            if _squared(dx, dy) < _LOOP_CM * _LOOP_CM:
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


@jit
def length_mm(trail: ptr32) -> int:
    """Along the trail and on to the goal."""
    total = x = y = 0
    for at in range(_TRAIL + 2 * trail[_POINTS] - 2, _TRAIL - 2, -2):
        total += plane.hypotenuse(10 * (trail[at] - x), 10 * (trail[at + 1] - y))
        x, y = trail[at], trail[at + 1]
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
    least = _squared(_REJOIN_CM, 0) if strayed else _squared(_FAR_CM, _FAR_CM)
    at = BEST
    while at < end:
        dx = x - trail[at]
        dy = y - trail[at + 1]
        dx = clamp(dx, -_FAR_CM, _FAR_CM)
        dy = clamp(dy, -_FAR_CM, _FAR_CM)
        gap = _squared(dx, dy)
        if gap <= least:
            least = gap
            nearest = at
        at += 2
    nearest += 2 * _LEAD_POINTS
    return nearest if nearest < end else 0
