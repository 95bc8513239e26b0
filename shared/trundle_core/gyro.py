"""A gyro's rates as corrections to the encoders' heading. It is zeroed at every rest.

The encoders are right about short turns and drift in long drives, and a gyro is the other way
round. So the gyro gives the heading, for as long as the encoders find it plausible. Angles are
odometry's fine ones, and rates are the gyro's own counts.
"""

from . import fixed
from .declare import Layout, const, ptr32
from .fixed import clamp, magnitude
from .native import inline, jit, micropython, words
from .odometry import FINE_TURN

NO_RATE = const(1 << 16)  # in place of a reading
SCALE_BITS = const(6)  # extra ones, in the angle of a count

_states = Layout()
ABSENT = _states.named("absent")
ZEROING = _states.named("zeroing")
UNZEROED = _states.named("never still enough to be zeroed")
IN_USE = _states.named("in use")
DISAGREED = _states.named("at odds with the wheels")
STATES = _states.names

# Beside fine encoders, they end each turn. Beside others it does, and may differ from them more.
CHECKED, LEADING = const(range(2))

_REST_BITS = const(5)  # a zero is the mean of 32 readings
_REST_SLOTS = const(1 << _REST_BITS)
_STILL = const(64)  # those differ by less: about 1 degree a second
_PATIENCE_SLOTS = const(130)  # a run begins without a zero after so long
_FROZEN = const(2)  # a reading repeated so often is not believed
_DEAD = const(12)

# The two may differ by an eighth of a turn's angle, and by 3 degrees a second. The rest is doubt.
_SLIP_SHIFT = const(3)
_VEER = const(FINE_TURN // 4000)
_LOOSE_SLIP_SHIFT = const(2)  # if it leads: by a quarter, and 50 degrees a second
_LOOSE_VEER = const(FINE_TURN // 240)
_MOST_DOUBT = const(FINE_TURN // 30)
_MOST_UNDONE = const(FINE_TURN // 2)

_array = Layout()
_SCALE = _array.word()
TRUST = _array.word()
STATE = _array.word()
_ZERO = _array.word()  # the sum of a rest's readings
_WAITED = _array.word()
_LAST = _array.word()
_REPEATS = _array.word()
_RESTED = _array.word()
_SUM = _array.word()
_LOWEST = _array.word()
_HIGHEST = _array.word()
_DOUBT = _array.word()
_DOUBTED = _array.word()  # the corrections made since there was no doubt


def create(scale: int, trust: int) -> ptr32:
    """`scale` is the angle that a count turns in a slot, or 0 if there is no gyro."""
    gyro = words(_array.size)
    gyro[_SCALE], gyro[TRUST] = scale, trust
    return gyro


@inline
def failed(gyro: ptr32) -> bool:
    return gyro[STATE] == UNZEROED or gyro[_REPEATS] == _DEAD


@jit
def reset(gyro: ptr32) -> None:
    fixed.zero(gyro, STATE, _DOUBTED + 1)
    gyro[STATE] = ZEROING if gyro[_SCALE] else ABSENT


@micropython.viper
def zero(gyro: ptr32, rate: int, resting: int) -> int:
    """Take a slot's reading toward a new zero. Any movement begins the rest anew."""
    if gyro[STATE] == ZEROING:
        gyro[_WAITED] = gyro[_WAITED] + 1
        if gyro[_WAITED] == _PATIENCE_SLOTS:
            gyro[STATE] = UNZEROED
    if not resting or rate == NO_RATE or gyro[STATE] == DISAGREED:
        gyro[_RESTED] = 0
        return 0
    if gyro[_RESTED] == 0 or rate - gyro[_LOWEST] > _STILL or gyro[_HIGHEST] - rate > _STILL:
        gyro[_RESTED] = 0
        gyro[_SUM] = 0
        gyro[_LOWEST] = rate
        gyro[_HIGHEST] = rate
    gyro[_RESTED] = (gyro[_RESTED] + 1) & (_REST_SLOTS - 1)
    gyro[_SUM] = gyro[_SUM] + rate
    if rate < gyro[_LOWEST]:
        gyro[_LOWEST] = rate
    if rate > gyro[_HIGHEST]:
        gyro[_HIGHEST] = rate
    if gyro[_RESTED] == 0 and gyro[_LOWEST] < gyro[_HIGHEST]:  # a live gyro is never quite steady
        gyro[_ZERO] = gyro[_SUM]
        gyro[STATE] = IN_USE
    return 0


@micropython.viper
def correction(gyro: ptr32, rate: int, turned: int) -> int:
    """What to add to the heading, after a slot in which the encoders have `turned`."""
    repeats = gyro[_REPEATS] + int(gyro[_REPEATS] < _DEAD) if rate == gyro[_LAST] else 0
    gyro[_REPEATS] = repeats
    gyro[_LAST] = rate
    if gyro[STATE] != IN_USE or rate == NO_RATE or repeats >= _FROZEN:
        return 0
    rate = (rate << _REST_BITS) - gyro[_ZERO]
    swept = (rate >> _REST_BITS) * gyro[_SCALE]
    swept += (rate & (_REST_SLOTS - 1)) * gyro[_SCALE] >> _REST_BITS
    extra = (swept >> SCALE_BITS) - turned

    allowed = _VEER + (magnitude(turned) >> _SLIP_SHIFT)
    if gyro[TRUST] == LEADING:
        allowed = _LOOSE_VEER + (magnitude(turned) >> _LOOSE_SLIP_SHIFT)
    doubt = gyro[_DOUBT] + extra
    doubt -= clamp(doubt, 0 - allowed, allowed)
    gyro[_DOUBT] = doubt
    if magnitude(doubt) > _MOST_DOUBT:
        gyro[STATE] = DISAGREED
        return 0 - gyro[_DOUBTED]
    doubted = gyro[_DOUBTED] + extra if doubt else 0
    gyro[_DOUBTED] = clamp(doubted, -_MOST_UNDONE, _MOST_UNDONE)
    return extra
