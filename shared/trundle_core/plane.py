"""Distances and bearings without a square root or a table. Angles are odometry's.

Each coordinate may be up to a million, of either sign.
"""

from .declare import const
from .fixed import magnitude, scale, scale_down, wrap
from .native import inline, micropython
from .odometry import TURN
from .settings import ONE

HALF_TURN = const(TURN // 2)
DEGREE = const(TURN // 360)

# For z up to 1, sqrt(1 + z^2) is nearly 1 + z^2 (0.497 - 0.084 z^2).
_RISE = const(509)
_RISE_FALLS = const(86)
# And atan(z) is nearly z (pi / 4 + 0.273 (1 - z)).
_BULGE = const(2847)


@micropython.viper
def hypotenuse(dx: int, dy: int) -> int:
    """Within 0.3%, and one unit."""
    long = magnitude(dx)
    short = magnitude(dy)
    if short > long:
        long, short = short, long
    if long == 0:
        return 0
    slope = short * ONE // long
    fall = scale_down(scale_down(slope * slope, _RISE_FALLS), 1)
    return long + scale(short, scale_down(slope, _RISE - fall))


@micropython.viper
def bearing(dx: int, dy: int) -> int:
    """From 0 to a turn, within 0.3 degrees. The origin's is 0."""
    across = magnitude(dx)
    up = magnitude(dy)
    if across + up == 0:
        return 0
    slope = up * ONE // across if across > up else across * ONE // up
    angle = scale_down(HALF_TURN // 4 + scale_down(_BULGE, ONE - slope), slope)
    if across <= up:
        angle = HALF_TURN // 2 - angle
    if dx < 0:
        angle = HALF_TURN - angle
    return (angle if dy >= 0 else 0 - angle) & (TURN - 1)


@inline
def turn(heading: int, wanted: int) -> int:
    """The shorter way round from one angle to the other, positive to the left."""
    return wrap(wanted - heading, HALF_TURN)
