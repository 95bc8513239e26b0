"""Eight readings to ranges from the body, the 16-bit state, alarms and the reinforcement.

Sensors are numbered by where they look, from left to right. Each has two bits of the state,
sensor 0 the highest: 0 very close, 1 close, 2 far, 3 very far.
"""

from collections.abc import Sequence

from .declare import Fields, Layout, const, ptr32
from .fixed import clamp
from .native import inline, jit, micropython, words
from .settings import ONE

SENSORS = const(8)
THRESHOLDS = const(3)  # between one sensor's four levels
FAR_MM = const(1000)  # ranges are capped here, so no sensor need listen for longer
NOTHING = const(0x3FFF)  # the reading when nothing is in reach
DEAD = const(-1)  # the reading of a sensor that does not work
SLOT_MS = const(30)  # one ping a slot: any sooner, and a sonar hears the one before

LEFT_CLIFF = const(1)
RIGHT_CLIFF = const(2)
BOTH_CLIFFS = const(LEFT_CLIFF | RIGHT_CLIFF)

_FIRST_FRONT = const(2)
_FRONT_SENSORS = const(4)
_GRADES = const(27)  # the paper's m
_MAX_SWEEP_SLOTS = const(16)
_EVERY_SENSOR = const((1 << SENSORS) - 1)
ALL_VERY_FAR = const((1 << 2 * SENSORS) - 1)

# Up to `sure_mm`, a sensor seldom misses what is there. Its side is 1 for left, -1 or 0.
SENSOR = Fields("recess_mm filtered reflex_mm sure_mm side")
_RECESS, _FILTERED, _REFLEX, _SURE, _SIDE = const(range(SENSOR.size))

_sensor = Layout(SENSOR.size)
_RANGE = _sensor.word()
_LAST = _sensor.word()
_LEVELS = _sensor.word(THRESHOLDS)
_FRESH = _sensor.word()  # the reading as it came, until `beams` has taken it
_QUIET = _sensor.word()  # it has been read, and saw nothing
_FIELDS = _sensor.size

_array = Layout()
STATE = _array.word()
ALARMS = _array.word()  # a bit for each sensor nearer than its reflex range
BLIND = _array.word()  # a bit for each sensor that is dead or still unread
CLIFFS = _array.word()  # a bit for each side that has no floor or is bumped; the caller sets it
FITTED = _array.word()  # a bit for each sensor that the rover has; the others stay very far
TESTABLE = _array.word()  # and their bits of the state
WAYS = _array.word(2)  # the state's bits for the sensors that look half right, and half left
_BUMPERS = _array.word(2)  # a bit for each on the left, and for each on the right
SWEEP_SLOTS = _array.word()
_SLOT = _array.word()
_SCHEDULE = _array.word(_MAX_SWEEP_SLOTS)  # for each slot of a sweep, a bit for each sensor to read
_TABLE = _array.word(SENSORS * _FIELDS)


@inline
def _row(sensor: int) -> int:
    return _TABLE + sensor * _FIELDS


def create(
    schedule: list[int], sensors: list[list[int]], ways: list[int], bumpers: list[int]
) -> ptr32:
    """`sensors` has a SENSOR for each of the eight. The rover lacks any that is never due."""
    senses = words(_array.size)
    senses[SWEEP_SLOTS] = len(schedule)
    for slot, due_bits in enumerate(schedule):
        senses[_SCHEDULE + slot] = due_bits
        senses[FITTED] |= due_bits
    for at, bits in enumerate(ways + bumpers):
        senses[WAYS + at] = bits
    for sensor, fields in enumerate(sensors):
        senses[TESTABLE] |= very_far(sensor) * (senses[FITTED] >> sensor & 1)
        for field, value in enumerate(fields):
            senses[_row(sensor) + field] = value
    return senses


@inline
def threshold_index(sensor: int, level: int) -> int:
    """Where the range (mm) is kept below which `sensor` is at `level` or a nearer one."""
    return _row(sensor) + _LEVELS + level


def set_levels(senses: ptr32, levels_mm: Sequence[int]) -> None:
    """Take all the thresholds, a sensor's three together."""
    for number, threshold_mm in enumerate(levels_mm):
        senses[threshold_index(number // THRESHOLDS, number % THRESHOLDS)] = threshold_mm


def levels(senses: ptr32) -> list[int]:
    return [
        int(senses[threshold_index(sensor, level)])
        for sensor in range(SENSORS)
        for level in range(THRESHOLDS)
    ]


@micropython.viper
def forget(senses: ptr32) -> int:
    senses[STATE] = ALL_VERY_FAR
    senses[ALARMS] = 0
    senses[CLIFFS] = 0
    senses[BLIND] = senses[FITTED]
    senses[_SLOT] = 0
    for sensor in range(SENSORS):
        senses[_row(sensor) + _RANGE] = FAR_MM
        senses[_row(sensor) + _LAST] = FAR_MM
        senses[_row(sensor) + _QUIET] = 0
        senses[_row(sensor) + _FRESH] = DEAD
    return 0


@micropython.viper
def due(senses: ptr32) -> int:
    """Begin the next slot, and return a bit for each sensor to read in it: one sonar at most."""
    slot = senses[_SLOT]
    senses[_SLOT] = slot + 1 if slot + 1 < senses[SWEEP_SLOTS] else 0
    return senses[_SCHEDULE + slot]


@micropython.viper
def record(senses: ptr32, sensor: int, reading_mm: int) -> int:
    """Take a reading from the sensor's face, or NOTHING or DEAD. Return the filtered range."""
    at = _row(sensor)
    others = _EVERY_SENSOR ^ (1 << sensor)
    senses[at + _FRESH] = reading_mm
    if reading_mm == NOTHING and senses[at + _QUIET]:
        return FAR_MM  # the commonest case, in which nothing changes
    senses[BLIND] = senses[BLIND] & others | int(reading_mm < 0) << sensor

    nearest_mm = reading_mm - senses[at + _RECESS]
    nearest_mm = clamp(nearest_mm, 0, FAR_MM)
    last_mm = senses[at + _LAST]
    if senses[at + _FILTERED]:
        # The nearer of two readings, so that one lost echo does not open a wall.
        senses[at + _LAST] = nearest_mm
    if last_mm < nearest_mm:
        nearest_mm = last_mm
    senses[at + _RANGE] = nearest_mm
    senses[at + _QUIET] = int(nearest_mm == FAR_MM)

    level = (
        int(nearest_mm >= senses[at + _LEVELS])
        + int(nearest_mm >= senses[at + _LEVELS + 1])
        + int(nearest_mm >= senses[at + _LEVELS + 2])
    )
    shift = 2 * (SENSORS - 1 - sensor)
    senses[STATE] = senses[STATE] & (ALL_VERY_FAR ^ very_far(sensor)) | level << shift
    senses[ALARMS] = senses[ALARMS] & others | int(nearest_mm < senses[at + _REFLEX]) << sensor
    return nearest_mm


@jit
def impose(senses: ptr32, sensor: int, from_body_mm: int) -> None:
    """Take a range as a log holds it: from the body, and already filtered."""
    at = _row(sensor)
    if senses[FITTED] >> sensor & 1:
        senses[at + _LAST] = FAR_MM
        record(senses, sensor, from_body_mm + senses[at + _RECESS])


@inline
def range_mm(senses: ptr32, sensor: int) -> int:
    return senses[_row(sensor) + _RANGE]


@inline
def very_far(sensor: int) -> int:
    """Its bits of the state."""
    return THRESHOLDS << 2 * (SENSORS - 1 - sensor)


@inline
def fresh_index(sensor: int) -> int:
    return _row(sensor) + _FRESH


@inline
def reach_mm(senses: ptr32, sensor: int) -> int:
    return senses[_row(sensor) + _SURE]


@inline
def bumps(senses: ptr32) -> int:
    """As CLIFFS: both call for backing off before it turns."""
    return (LEFT_CLIFF if senses[ALARMS] & senses[_BUMPERS] else 0) | (
        RIGHT_CLIFF if senses[ALARMS] & senses[_BUMPERS + 1] else 0
    )


@micropython.viper
def leftward_mm(senses: ptr32) -> int:
    """How much more room the left-looking sensors see than the right-looking ones."""
    balance = 0
    for sensor in range(SENSORS):
        balance += senses[_row(sensor) + _SIDE] * (range_mm(senses, sensor) - FAR_MM)
    return balance


@micropython.viper
def reinforcement(senses: ptr32) -> int:
    """The paper's r, in 1024ths: the front sensors' mean grade, or 0 if any sensor grades 0.

    A grade is the range in 27ths of the sensor's outermost threshold, rounded down.
    """
    total = 0
    for sensor in range(SENSORS):
        at = _row(sensor)
        scaled = senses[at + _RANGE] * _GRADES
        top_mm = senses[at + _LEVELS + 2]
        if scaled < top_mm:
            return 0
        if sensor >= _FIRST_FRONT and sensor < _FIRST_FRONT + _FRONT_SENSORS:
            total += _GRADES if scaled >= top_mm * _GRADES else scaled // top_mm
    return total * ONE // (_GRADES * _FRONT_SENSORS)
