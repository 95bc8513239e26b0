"""Distances and bearings without a square root or a table. Angles are odometry's.

Each coordinate may be up to a million, of either sign.
"""

from .native import const, micropython

HALF_TURN = const(32768)


@micropython.viper
def distance(dx: int, dy: int) -> int:
    """Within 0.3%, and one unit."""
    long = dx if dx > 0 else 0 - dx
    short = dy if dy > 0 else 0 - dy
    if short > long:
        long, short = short, long
    if long == 0:
        return 0
    slope = (short << 10) // long
    # sqrt(1 + z^2) is nearly 1 + z^2 (0.497 - 0.084 z^2) for z up to 1.
    return long + ((short * (slope * (509 - (slope * slope * 86 >> 20)) >> 10) + 512) >> 10)


@micropython.viper
def bearing(dx: int, dy: int) -> int:
    """From 0 to a turn, within 0.3 degrees. The origin's is 0."""
    across = dx if dx > 0 else 0 - dx
    up = dy if dy > 0 else 0 - dy
    if across + up == 0:
        return 0
    slope = (up << 10) // across if across > up else (across << 10) // up
    # atan(z) is nearly z (pi / 4 + 0.273 (1 - z)).
    angle = slope * (HALF_TURN // 4 + (2847 * (1024 - slope) >> 10)) >> 10
    if across <= up:
        angle = HALF_TURN // 2 - angle
    if dx < 0:
        angle = HALF_TURN - angle
    return (angle if dy >= 0 else 0 - angle) & (2 * HALF_TURN - 1)


@micropython.viper
def turn(heading: int, wanted: int) -> int:
    """The shorter way round from one angle to the other, positive to the left."""
    return ((wanted - heading + HALF_TURN) & (2 * HALF_TURN - 1)) - HALF_TURN
