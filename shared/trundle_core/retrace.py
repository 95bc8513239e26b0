"""The last few centimetres driven, which is the only floor behind the rover that it can trust.

The way is cut into short stretches, and the heading in each is kept. Angles are odometry's.
"""

from . import fixed, odometry, plane
from .declare import Layout, const, ptr32
from .fixed import wrap
from .native import inline, jit, micropython, words

_STRETCH_BITS = const(3)  # 8 mm
_KEPT = const(16)
_BACKED = const(10)  # stretches, at most, in one go
_HALF_WRAP = const(odometry.PATH_WRAP_MM >> _STRETCH_BITS + 1)

_array = Layout()
_STRETCH = _array.word()
_BEHIND = _array.word()  # how many are known
_TO_GO = _array.word()
_HEADINGS = _array.word(_KEPT)
_END = _array.size


@inline
def possible(way: ptr32) -> bool:
    return way[_BEHIND] > 0


@inline
def done(way: ptr32) -> bool:
    return way[_TO_GO] <= 0 or way[_BEHIND] == 0


def create() -> ptr32:
    return words(_END)


@jit
def reset(way: ptr32) -> None:
    fixed.zero(way, 0, _END)


@micropython.viper
def begin(way: ptr32) -> int:
    way[_TO_GO] = _BACKED
    return 0


@micropython.viper
def note(way: ptr32, pose: ptr32) -> int:
    """Call it each slot. Return the turn that would put the rover as it was in this stretch."""
    stretch = odometry.path_mm(pose) >> _STRETCH_BITS
    gone = wrap(stretch - way[_STRETCH], _HALF_WRAP)
    way[_STRETCH] = stretch
    behind = way[_BEHIND] + gone
    way[_BEHIND] = 0 if behind < 0 else behind if behind < _KEPT else _KEPT - 1
    if way[_TO_GO] > 0:
        way[_TO_GO] = way[_TO_GO] + gone if way[_TO_GO] < _KEPT else _KEPT - 1
    while gone > 0:
        gone -= 1
        way[_HEADINGS + ((stretch - gone) & (_KEPT - 1))] = odometry.heading(pose)
    return plane.turn(odometry.heading(pose), way[_HEADINGS + (stretch & (_KEPT - 1))])
