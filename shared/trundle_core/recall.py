"""What the sensors have lately met, kept by odometry so that the reflex can act on it unseen.

A corner or a chair's leg slips out of every beam just as the rover draws level with it.
"""

from collections.abc import Sequence

from . import fixed, odometry, sensing
from .declare import Fields, Layout, const, ptr32
from .fixed import larger, magnitude, smaller, wrap
from .native import inline, jit, micropython, words
from .odometry import along

# A range below `kept_mm` marks the point so far along the beam, from the body's edge.
BEAM = Fields("ahead_mm left_mm cosine sine kept_mm kept_with_goal_mm")
_AHEAD_MM, _LEFT_MM, _COSINE, _SINE = const(range(BEAM.kept_mm))
_KEPT_MM = const(BEAM.kept_mm)
_FIELDS = const(BEAM.size)

_MARKS = const(64)
_BITS = const(12)  # of each coordinate, so that marks wrap round at 4 m
_HALF = const(1 << _BITS - 1)
_MASK = const((1 << _BITS) - 1)

_array = Layout()
_RADIUS_MM = _array.word()  # of a disc that must stay free of marks
_LEAD_MM = _array.word()  # of its centre
_BEAMS = _array.word(sensing.SENSORS * _FIELDS)
_NEXT = _array.word()
_X_MM = _array.word()  # where the disc was at the last search
_Y_MM = _array.word()
_FREE_MM = _array.word()  # no mark is so near to that, east or north
_RING = _array.word(_MARKS)  # 0 is a blank
_END = _array.size


def create(radius_mm: int, lead_mm: int, beams: Sequence[Sequence[int]]) -> ptr32:
    marks = words(_END)
    marks[_RADIUS_MM], marks[_LEAD_MM] = radius_mm, lead_mm
    for sensor, beam in enumerate(beams):
        for field, value in enumerate(beam):
            marks[_BEAMS + sensor * _FIELDS + field] = value
    return marks


@jit
def reset(marks: ptr32) -> None:
    fixed.zero(marks, _NEXT, _END)


@inline
def _offset(mark: int, from_mm: int) -> int:
    return wrap(mark - from_mm, _HALF)


@inline
def _apart(dx: int, dy: int) -> int:
    return larger(magnitude(dx), magnitude(dy))


@micropython.viper
def threat(marks: ptr32, senses: ptr32, pose: ptr32, aimed: int) -> int:
    """At a decision: 0 if no mark is in the way, or else the way to spin, 1 left or -1 right.

    Each call also wipes the oldest mark, so that what has gone away is soon forgotten.
    """
    cosine = odometry.cosine(pose, odometry.heading(pose))
    sine = odometry.sine(pose, odometry.heading(pose))
    at = marks[_NEXT]
    marks[_RING + at] = 0
    free_mm = marks[_FREE_MM]
    for sensor in range(sensing.SENSORS):
        beam = _BEAMS + sensor * _FIELDS
        range_mm = sensing.range_mm(senses, sensor)
        if range_mm < marks[beam + _KEPT_MM + aimed]:
            ahead = marks[beam + _AHEAD_MM] + along(range_mm, marks[beam + _COSINE])
            left = marks[beam + _LEFT_MM] + along(range_mm, marks[beam + _SINE])
            x = odometry.x_mm(pose) + along(ahead, cosine) - along(left, sine)
            y = odometry.y_mm(pose) + along(ahead, sine) + along(left, cosine)
            at = (at + 1) & (_MARKS - 1)
            marks[_RING + at] = (y & _MASK) << _BITS | x & _MASK
            dx = x - marks[_X_MM]
            dy = y - marks[_Y_MM]
            free_mm = smaller(free_mm, _apart(dx, dy))
    marks[_NEXT] = (at + 1) & (_MARKS - 1)
    marks[_FREE_MM] = free_mm

    x = odometry.x_mm(pose) + along(marks[_LEAD_MM], cosine)
    y = odometry.y_mm(pose) + along(marks[_LEAD_MM], sine)
    dx = x - marks[_X_MM]
    dy = y - marks[_Y_MM]
    if _apart(dx, dy) + marks[_RADIUS_MM] <= free_mm:
        return 0
    free_mm = _HALF
    least = marks[_RADIUS_MM] * marks[_RADIUS_MM]
    side = 0
    for at in range(_RING, _END):
        if marks[at]:
            dx = _offset(marks[at], x)
            dy = _offset(marks[at] >> _BITS, y)
            free_mm = smaller(free_mm, _apart(dx, dy))
            # It may always drive away from what is behind its axle.
            if (
                dx * dx + dy * dy < least
                and along(dx, cosine) + along(dy, sine) > 0 - marks[_LEAD_MM]
            ):
                least = dx * dx + dy * dy
                side = 1 if dx * sine > dy * cosine else -1
    marks[_X_MM] = x
    marks[_Y_MM] = y
    marks[_FREE_MM] = free_mm
    return side
