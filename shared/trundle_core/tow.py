"""Noticing that the rover has turned back, so that a curious one can look a second time.

A sharp corner looks much like a dead end. The rover tows a point behind it, by odometry, as on a
string. It comes near that point again only by going back the way that it came.
"""

from . import odometry
from .declare import Layout, const, ptr32
from .fixed import clamp
from .native import inline, micropython, words

_STRING_MM = const(1200)
_NEAR_MM = const(550)
_AWAY_MM = const(900)
# A second look is earned by so many decisions, about 12 m, without turning back. So among
# furniture, where most dead ends are real, it seldom takes one.
_PRICE = const(400)
_MOST_SAVED = const(2 * _PRICE)
_TURNS = const(3)  # of 60 degrees

_array = Layout()
_X_MM = _array.word()  # of the point
_Y_MM = _array.word()
_AWAY = _array.word()  # it has drawn away, since it last came near
_SAVED = _array.word()
_OWED = _array.word()  # turns to the left, or if negative, to the right
_END = _array.size


def create() -> ptr32:
    return words(_END)


@micropython.viper
def reset(tow: ptr32, pose: ptr32) -> int:
    tow[_X_MM] = odometry.x_mm(pose)
    tow[_Y_MM] = odometry.y_mm(pose)
    for at in range(_AWAY, _END):
        tow[at] = 0
    return 0


@inline
def east_mm(tow: ptr32, pose: ptr32) -> int:
    """From the rover to the point."""
    return tow[_X_MM] - odometry.x_mm(pose)


@inline
def north_mm(tow: ptr32, pose: ptr32) -> int:
    return tow[_Y_MM] - odometry.y_mm(pose)


@micropython.viper
def turn(tow: ptr32, pose: ptr32, length_mm: int, leftward_mm: int) -> int:
    """At a decision, given the distance to the point: 0, or while it turns round again, 1 for
    left or -1 for right."""
    if length_mm > _STRING_MM:
        tow[_X_MM] = odometry.x_mm(pose) + east_mm(tow, pose) * _STRING_MM // length_mm
        tow[_Y_MM] = odometry.y_mm(pose) + north_mm(tow, pose) * _STRING_MM // length_mm
    if length_mm > _AWAY_MM:
        tow[_AWAY] = 1
    saved = tow[_SAVED] + 1
    if length_mm < _NEAR_MM and tow[_AWAY]:
        tow[_AWAY] = 0
        saved -= _PRICE
        if saved >= 0:
            tow[_OWED] = _TURNS if leftward_mm > 0 else -_TURNS
    tow[_SAVED] = clamp(saved, 0, _MOST_SAVED)
    side = int(tow[_OWED] > 0) - int(tow[_OWED] < 0)
    tow[_OWED] = tow[_OWED] - side
    return side
