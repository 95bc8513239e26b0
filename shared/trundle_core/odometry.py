"""The pose by dead reckoning, from the encoders' counts.

Angles are in 65536ths of a turn, anticlockwise. Inside, the heading has 10 more bits and lengths
are in 64ths of a millimetre; positions wrap at 4 km from the origin.
"""

from .declare import Layout, const, ptr32
from .fixed import magnitude, rounded_shift, wrap
from .native import inline, micropython, words

TURN = const(65536)
PATH_WRAP_MM = const(1 << 23)

SINE_BITS = const(14)
_FINE = const(10)
FINE_TURN = const(TURN << _FINE)
_HEADING_MASK = const(FINE_TURN - 1)
_PER_MM = const(6)  # as a shift
_FARTHEST = const(1 << 28)
_COUNT_FINE = const(8)  # extra bits in a count's length
_MAX_STEP_MM = const(200)  # a wheel's travel in one update; keeps the products below 2^30
_NM_PER_MM = const(1000000)
_MICRORADIANS = const(6283185)  # in a turn

# The table of sines runs for a turn and a quarter, so that cosines are there too.
_STEPS = const(128)
_STEP_BITS = const(9)
_BILLION = const(1000000000)
_STEP_SINE = const(49067674)  # in billionths
_STEP_COSINE = const(998795456)

_array = Layout()
_X = _array.word()
_Y = _array.word()
_HEADING = _array.word()
_PATH = _array.word()
TURNED = _array.word()  # in the last update, as a fine angle
_LENGTHS = _array.word(2)  # of one count of the left wheel, and of the right
_ANGLES = _array.word(2)  # the turn that one count makes
_MAX_COUNTS = _array.word()
_SINES = _array.word(_STEPS + _STEPS // 4 + 1)


def create(left_count_nm: int, right_count_nm: int, track_um: int) -> ptr32:
    """Each wheel travels so many nanometres a count; the wheels are `track_um` apart."""
    pose = words(_array.size)
    spin_nm = track_um * _MICRORADIANS // 1000  # one wheel's lead over the other in a whole turn
    for wheel, count_nm in enumerate((left_count_nm, right_count_nm)):
        pose[_LENGTHS + wheel] = _nearest(count_nm << _PER_MM + _COUNT_FINE, _NM_PER_MM)
        pose[_ANGLES + wheel] = _nearest(count_nm * FINE_TURN, spin_nm)
    pose[_MAX_COUNTS] = _MAX_STEP_MM * _NM_PER_MM // max(left_count_nm, right_count_nm)
    # sin(a + d) = 2 cos(d) sin(a) - sin(a - d), in integers: floats differ between the two sides.
    now, then = 0, _STEP_SINE
    for at in range(_SINES, _array.size):
        pose[at] = _nearest(now << SINE_BITS, _BILLION)
        now, then = then, 2 * _STEP_COSINE * then // _BILLION - now
    return pose


def _nearest(dividend: int, divisor: int) -> int:
    return (dividend + divisor // 2) // divisor


@inline
def sine(pose: ptr32, angle: int) -> int:
    """Of an angle from 0 to a turn and a quarter."""
    return _between(pose, _SINES + (angle >> _STEP_BITS), angle & ((1 << _STEP_BITS) - 1))


@inline
def cosine(pose: ptr32, angle: int) -> int:
    return sine(pose, angle + TURN // 4)


@inline
def along(length_mm: int, ratio: int) -> int:
    """A length times a sine or a cosine."""
    return length_mm * ratio >> SINE_BITS


@inline
def _between(pose: ptr32, at: int, part: int) -> int:
    return pose[at] + ((pose[at + 1] - pose[at]) * part >> _STEP_BITS)


@micropython.viper
def place(pose: ptr32, east_mm: int, north_mm: int, angle: int) -> int:
    pose[_X] = east_mm << _PER_MM
    pose[_Y] = north_mm << _PER_MM
    pose[_HEADING] = (angle & (TURN - 1)) << _FINE
    pose[_PATH] = 0
    pose[TURNED] = 0
    return 0


@micropython.viper
def update(pose: ptr32, left: int, right: int) -> int:
    """Add the counts since the last update, and return the angle turned in them."""
    if magnitude(left) > pose[_MAX_COUNTS] or magnitude(right) > pose[_MAX_COUNTS]:
        left = right = 0  # no wheel moves so far in a slot: the counter glitched
    turned = right * pose[_ANGLES + 1] - left * pose[_ANGLES]
    pose[TURNED] = turned
    travel = rounded_shift(left * pose[_LENGTHS] + right * pose[_LENGTHS + 1], _COUNT_FINE + 1)
    midway = ((pose[_HEADING] + (turned >> 1)) & _HEADING_MASK) >> _FINE
    pose[_X] = wrap(pose[_X] + rounded_shift(travel * cosine(pose, midway), SINE_BITS), _FARTHEST)
    pose[_Y] = wrap(pose[_Y] + rounded_shift(travel * sine(pose, midway), SINE_BITS), _FARTHEST)
    pose[_HEADING] = (pose[_HEADING] + turned) & _HEADING_MASK
    pose[_PATH] = (pose[_PATH] + travel) & ((PATH_WRAP_MM << _PER_MM) - 1)
    return rounded_shift(turned, _FINE)


@micropython.viper
def correct(pose: ptr32, fine_angle: int) -> int:
    """After `update`. Return the angle turned in it, with this added."""
    pose[_HEADING] = (pose[_HEADING] + fine_angle) & _HEADING_MASK
    return rounded_shift(pose[TURNED] + fine_angle, _FINE)


@micropython.viper
def shift(pose: ptr32, east_mm: int, north_mm: int, angle: int) -> int:
    pose[_X] = wrap(pose[_X] + (east_mm << _PER_MM), _FARTHEST)
    pose[_Y] = wrap(pose[_Y] + (north_mm << _PER_MM), _FARTHEST)
    pose[_HEADING] = (pose[_HEADING] + (angle << _FINE)) & _HEADING_MASK
    return 0


@inline
def x_mm(pose: ptr32) -> int:
    return pose[_X] >> _PER_MM


@inline
def y_mm(pose: ptr32) -> int:
    return pose[_Y] >> _PER_MM


@inline
def heading(pose: ptr32) -> int:
    return pose[_HEADING] >> _FINE


@inline
def path_mm(pose: ptr32) -> int:
    """The distance driven forward since `place`, modulo PATH_WRAP_MM."""
    return pose[_PATH] >> _PER_MM
