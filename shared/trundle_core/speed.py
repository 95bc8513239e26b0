"""A speed loop for each wheel, so that the pace depends on neither the battery nor the floor.

The power is a guess from the rover file, plus a share of the error, plus a boost that grows while
the wheel is slow. The boost acts in the direction of travel, as friction does. Speeds are in mm/s,
and powers in thousandths.
"""

from .declare import Fields, Layout, const, ptr32
from .fixed import clamp, magnitude, rounded_shift, scale
from .native import inline, micropython, words
from .protocol import FULL_POWER

LEFT = const(0)
RIGHT = const(1)
COUNT_BITS = const(8)  # extra ones, in the speed of a count a slot

_LEAD = const(1536)  # as a rate: a motor lags by some two slots, so a change needs more at first
_INTEGRAL = const(260)
_MOST_COUNTS = const(4000)  # in a slot; more is a glitch
_HEAT_BITS = const(5)  # the mean power is over about 32 slots
_SLOWEST_JUDGED_MM_S = const(40)

# `moving` is the sum of a wheel's speeds, slot by slot, that shows it not to be stalled.
MOTOR = Fields("count_mm_s proportional dead_band top_mm_s step_mm_s moving stall_slots")
_COUNT_MM_S, _PROPORTIONAL, _DEAD_BAND, _TOP_MM_S, _STEP_MM_S, _MOVING, _STALL_SLOTS = const(
    range(MOTOR.size)
)

_wheel = Layout(MOTOR.size)
_POWER = _wheel.word()
_AIM = _wheel.word()  # the speed wanted, as nearly as the wheel can accelerate
_EXPECTED = _wheel.word()  # over the slot that has begun
_COUNTS = _wheel.word()  # in the last slot, with their direction
_OWED = _wheel.word()  # part of a count, where they are imagined
_BACKWARD = _wheel.word()
_BOOST = _wheel.word()
_HEAT = _wheel.word()
_PROGRESS = _wheel.word()
_IDLE_SLOTS = _wheel.word()
_FIELDS = _wheel.size

_array = Layout(2 * _FIELDS)
CHANNELS = _array.word()  # of each encoder
_NOMINAL = _array.word(2)  # the next two, as the rover file has them
RATED = _array.word()  # the power that gives a motor its rated voltage
MOST = _array.word()  # the same if the battery is full, where that is not measured


@inline
def power(wheels: ptr32, wheel: int) -> int:
    return wheels[wheel * _FIELDS + _POWER]


def create(motors: list[list[int]], channels: int, rated: int, most: int) -> ptr32:
    """`motors` has a MOTOR for each wheel."""
    wheels = words(_array.size)
    for wheel, motor in enumerate(motors):
        for field, value in enumerate(motor):
            wheels[wheel * _FIELDS + field] = value
    wheels[CHANNELS] = channels
    wheels[_NOMINAL], wheels[_NOMINAL + 1] = rated, most
    wheels[RATED], wheels[MOST] = rated, most
    return wheels


@micropython.viper
def reset(wheels: ptr32) -> int:
    for field in range(_POWER, _FIELDS):
        wheels[field] = 0
        wheels[_FIELDS + field] = 0
    wheels[RATED] = wheels[_NOMINAL]
    wheels[MOST] = wheels[_NOMINAL + 1]
    return 0


@micropython.viper
def count(wheels: ptr32, wheel: int, counts: int) -> int:
    """Take a slot's counts from an encoder, and return them with their direction.

    One channel gives no direction, so the wheel is taken to turn as it was told to. With no
    encoder, it is taken to turn just as far, too.
    """
    at = wheel * _FIELDS
    if wheels[CHANNELS] < 2:
        expected = wheels[at + _EXPECTED]
        if expected:
            wheels[at + _BACKWARD] = int(expected < 0)
        counts = magnitude(counts)
        if wheels[CHANNELS] == 0:
            owed = wheels[at + _OWED] + (magnitude(expected) << COUNT_BITS)
            counts = owed // wheels[at + _COUNT_MM_S]
            wheels[at + _OWED] = owed - counts * wheels[at + _COUNT_MM_S]
        if wheels[at + _BACKWARD]:
            counts = 0 - counts
    wheels[at + _COUNTS] = counts
    return counts


@micropython.viper
def regulate(wheels: ptr32, wheel: int, wanted: int) -> bool:
    """Set the next slot's power, from the last one's `count`. Return whether it has stalled.

    A wheel that turns the wrong way, or whose encoder is loose, has stalled too.
    """
    at = wheel * _FIELDS
    counts = clamp(wheels[at + _COUNTS], -_MOST_COUNTS, _MOST_COUNTS)
    measured = rounded_shift(counts * wheels[at + _COUNT_MM_S], COUNT_BITS)
    top = wheels[at + _TOP_MM_S]
    error = clamp(wheels[at + _EXPECTED] - measured, 0 - top, top)
    last = wheels[at + _AIM]
    step = wheels[at + _STEP_MM_S]
    aim = clamp(wanted, last - step, last + step)
    wheels[at + _AIM] = aim
    wheels[at + _EXPECTED] = (last + aim) >> 1
    way = int(aim > 0) - int(aim < 0)

    most = FULL_POWER if wheels[at + _HEAT] >> _HEAT_BITS < wheels[MOST] else wheels[MOST]
    boost = wheels[at + _BOOST]
    if way * error < 0 or magnitude(wheels[at + _POWER]) < most:
        boost = clamp(boost + way * scale(error, _INTEGRAL), 0 - top // 2, top // 2)
        wheels[at + _BOOST] = boost
    drive = aim + scale(aim - last, _LEAD) + scale(error, wheels[at + _PROPORTIONAL]) + way * boost
    dead_band = wheels[at + _DEAD_BAND]
    share = way * dead_band + drive * (FULL_POWER - dead_band) // top
    share = share * wheels[RATED] // FULL_POWER if aim or last else 0
    share = clamp(share, 0 - most, most)
    wheels[at + _POWER] = share
    wheels[at + _HEAT] = wheels[at + _HEAT] - (wheels[at + _HEAT] >> _HEAT_BITS) + magnitude(share)

    if magnitude(last) < _SLOWEST_JUDGED_MM_S:
        return False
    progress = wheels[at + _PROGRESS] + (measured if last > 0 else 0 - measured)
    wheels[at + _IDLE_SLOTS] = wheels[at + _IDLE_SLOTS] + 1
    stalled = wheels[at + _IDLE_SLOTS] >= wheels[at + _STALL_SLOTS]
    if stalled or progress >= wheels[at + _MOVING]:
        wheels[at + _IDLE_SLOTS] = 0
        progress = 0
    wheels[at + _PROGRESS] = progress if progress > 0 else 0
    return stalled
