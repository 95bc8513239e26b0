"""The pose by dead reckoning, from the encoders' counts.

Angles are in 65536ths of a turn, anticlockwise. Inside, the heading has 10 more bits and lengths
are in 64ths of a millimetre; positions wrap at 4 km from the origin.
"""

from .native import const, micropython, ptr32, words

TURN = const(65536)
UNIT = const(16384)  # a sine of 1

_FINE = const(10)
_HEADING_MASK = const((TURN << _FINE) - 1)
_PER_MM = const(6)  # as a shift
_ORIGIN = const(1 << 28)
_POSITION_MASK = const((1 << 29) - 1)
_COUNT_FINE = const(8)  # extra bits in a count's length
_MAX_STEP_MM = const(200)  # a wheel's travel in one update; keeps the products below 2^30

_X = const(0)
_Y = const(1)
_HEADING = const(2)
_PATH = const(3)
_LEFT_LENGTH = const(4)  # of one count
_RIGHT_LENGTH = const(5)
_LEFT_ANGLE = const(6)  # the turn made by one count
_RIGHT_ANGLE = const(7)
_MAX_COUNTS = const(8)
_SINES = const(9)  # plus UNIT, for a turn and a quarter, so that cosines are there too
_STEPS = const(128)
_STEP_BITS = const(9)
_SINE_COUNT = const(_STEPS + _STEPS // 4 + 1)


def create(left_count_nm: int, right_count_nm: int, track_um: int) -> ptr32:
    """Each wheel travels so many nanometres a count; the wheels are `track_um` apart."""
    pose = words(_SINES + _SINE_COUNT)
    spin_nm = track_um * 6283185 // 1000  # one wheel's lead over the other in a whole turn
    for wheel, count_nm in enumerate((left_count_nm, right_count_nm)):
        pose[_LEFT_LENGTH + wheel] = ((count_nm << _PER_MM + _COUNT_FINE) + 500000) // 1000000
        pose[_LEFT_ANGLE + wheel] = (count_nm * (TURN << _FINE) + spin_nm // 2) // spin_nm
    pose[_MAX_COUNTS] = _MAX_STEP_MM * 1000000 // max(left_count_nm, right_count_nm)
    # sin(a + d) = 2 cos(d) sin(a) - sin(a - d), in billionths: floats differ between the two sides.
    now, then = 0, 49067674
    for step in range(_SINE_COUNT):
        pose[_SINES + step] = UNIT + (now * UNIT + 500000000) // 1000000000
        now, then = then, 1997590912 * then // 1000000000 - now
    return pose


@micropython.viper
def place(pose: ptr32, x_mm: int, y_mm: int, heading: int) -> int:
    pose[_X] = _ORIGIN + (x_mm << _PER_MM)
    pose[_Y] = _ORIGIN + (y_mm << _PER_MM)
    pose[_HEADING] = (heading & (TURN - 1)) << _FINE
    pose[_PATH] = 0
    return 0


@micropython.viper
def update(pose: ptr32, left_counts: int, right_counts: int) -> int:
    """Add the counts since the last update, and return the angle turned in them."""
    most = pose[_MAX_COUNTS]
    if left_counts > most or left_counts < 0 - most:
        return 0  # no wheel moves so far in a slot: the counter glitched
    if right_counts > most or right_counts < 0 - most:
        return 0
    turned = right_counts * pose[_RIGHT_ANGLE] - left_counts * pose[_LEFT_ANGLE]
    both = left_counts * pose[_LEFT_LENGTH] + right_counts * pose[_RIGHT_LENGTH]
    travel = (both + (1 << _COUNT_FINE)) >> (_COUNT_FINE + 1)

    midway = ((pose[_HEADING] + (turned >> 1)) & _HEADING_MASK) >> _FINE
    at = _SINES + (midway >> _STEP_BITS)
    part = midway & ((1 << _STEP_BITS) - 1)
    sine = pose[at] - UNIT + ((pose[at + 1] - pose[at]) * part >> _STEP_BITS)
    at += _STEPS // 4
    cosine = pose[at] - UNIT + ((pose[at + 1] - pose[at]) * part >> _STEP_BITS)

    pose[_X] = (pose[_X] + ((travel * cosine + UNIT // 2) >> 14)) & _POSITION_MASK
    pose[_Y] = (pose[_Y] + ((travel * sine + UNIT // 2) >> 14)) & _POSITION_MASK
    pose[_HEADING] = (pose[_HEADING] + turned) & _HEADING_MASK
    pose[_PATH] = (pose[_PATH] + travel) & _POSITION_MASK
    return (turned + (1 << (_FINE - 1))) >> _FINE


@micropython.viper
def x_mm(pose: ptr32) -> int:
    return (pose[_X] - _ORIGIN) >> _PER_MM


@micropython.viper
def y_mm(pose: ptr32) -> int:
    return (pose[_Y] - _ORIGIN) >> _PER_MM


@micropython.viper
def heading(pose: ptr32) -> int:
    return pose[_HEADING] >> _FINE


@micropython.viper
def path_mm(pose: ptr32) -> int:
    """The distance driven forward since `place`. It wraps at 2^23 mm, either way."""
    return pose[_PATH] >> _PER_MM
