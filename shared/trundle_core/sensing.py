"""Eight readings to ranges from the body, the 16-bit state, alarms and the reinforcement.

Sensors are numbered by where they look, from left to right. Each has two bits of the state,
sensor 0 the highest: 0 very close, 1 close, 2 far, 3 very far.
"""

from .native import const, jit, micropython, ptr32, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

SENSORS = const(8)
THRESHOLDS = const(3)  # between one sensor's four levels
FAR_MM = const(1000)  # ranges are capped here, so no sensor need listen for longer
NOTHING = const(0x3FFF)  # the reading when nothing is in reach
DEAD = const(-1)  # the reading of a sensor that does not work
SLOT_MS = const(30)  # one ping a slot: any sooner, and a sonar hears the one before

_FIRST_FRONT = const(2)
_FRONT_SENSORS = const(4)
_GRADES = const(27)  # the paper's m
_ONE = const(1024)

STATE = const(0)
ALARMS = const(1)  # a bit for each sensor nearer than its reflex range
BLIND = const(2)  # a bit for each sensor that is dead or still unread
SWEEP_SLOTS = const(3)
_SLOT = const(4)
_SCHEDULE = const(5)  # for each slot of a sweep, a bit for each sensor to read
_MAX_SWEEP_SLOTS = const(16)
_TABLE = const(_SCHEDULE + _MAX_SWEEP_SLOTS)

_RANGE = const(0)
_LAST = const(1)
_RECESS = const(2)
_FILTERED = const(3)
_REFLEX = const(4)
_LEVELS = const(5)
_QUIET = const(8)  # it has been read, and saw nothing
_FIELDS = const(9)


def create(
    schedule: "list[int]", recess_mm: "list[int]", filtered: "list[int]", reflex_mm: "list[int]"
) -> ptr32:
    senses = words(_TABLE + SENSORS * _FIELDS)
    senses[SWEEP_SLOTS] = len(schedule)
    for slot, due_bits in enumerate(schedule):
        senses[_SCHEDULE + slot] = due_bits
    for sensor in range(SENSORS):
        at = _TABLE + sensor * _FIELDS
        senses[at + _RECESS] = recess_mm[sensor]
        senses[at + _FILTERED] = filtered[sensor]
        senses[at + _REFLEX] = reflex_mm[sensor]
    return senses


def threshold_index(sensor: int, level: int) -> int:
    """Where the range (mm) is kept below which `sensor` is at `level` or a nearer one."""
    return _TABLE + sensor * _FIELDS + _LEVELS + level


def set_levels(senses: ptr32, levels_mm: "Sequence[int]") -> None:
    """Take all the thresholds, a sensor's three together."""
    for number, threshold_mm in enumerate(levels_mm):
        senses[threshold_index(number // THRESHOLDS, number % THRESHOLDS)] = threshold_mm


def levels(senses: ptr32) -> "list[int]":
    return [
        int(senses[threshold_index(sensor, level)])
        for sensor in range(SENSORS)
        for level in range(THRESHOLDS)
    ]


@micropython.viper
def forget(senses: ptr32) -> int:
    senses[STATE] = 0xFFFF
    senses[ALARMS] = 0
    senses[BLIND] = 0xFF
    senses[_SLOT] = 0
    for sensor in range(SENSORS):
        senses[_TABLE + sensor * _FIELDS + _RANGE] = FAR_MM
        senses[_TABLE + sensor * _FIELDS + _LAST] = FAR_MM
        senses[_TABLE + sensor * _FIELDS + _QUIET] = 0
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
    at = _TABLE + sensor * _FIELDS
    others = 0xFF ^ (1 << sensor)
    if reading_mm == NOTHING and senses[at + _QUIET]:
        return FAR_MM  # the commonest case, in which nothing changes
    senses[BLIND] = senses[BLIND] & others | int(reading_mm < 0) << sensor

    nearest_mm = reading_mm - senses[at + _RECESS]
    if nearest_mm < 0:
        nearest_mm = 0
    if nearest_mm > FAR_MM:
        nearest_mm = FAR_MM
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
    senses[STATE] = senses[STATE] & (0xFFFF ^ (3 << shift)) | level << shift
    senses[ALARMS] = senses[ALARMS] & others | int(nearest_mm < senses[at + _REFLEX]) << sensor
    return nearest_mm


@jit
def impose(senses: ptr32, sensor: int, from_body_mm: int) -> None:
    """Take a range as a log holds it: from the body, and already filtered."""
    at = _TABLE + sensor * _FIELDS
    senses[at + _LAST] = FAR_MM
    record(senses, sensor, from_body_mm + senses[at + _RECESS])


@micropython.viper
def range_mm(senses: ptr32, sensor: int) -> int:
    return senses[_TABLE + sensor * _FIELDS + _RANGE]


@micropython.viper
def leftward_mm(senses: ptr32) -> int:
    """How much more room the four left-looking sensors see than the four right-looking ones."""
    balance = 0
    for left in range(SENSORS // 2):
        balance += senses[_TABLE + left * _FIELDS + _RANGE]
        balance -= senses[_TABLE + (SENSORS - 1 - left) * _FIELDS + _RANGE]
    return balance


@micropython.viper
def reinforcement(senses: ptr32) -> int:
    """The paper's r, in 1024ths: the front sensors' mean grade, or 0 if any sensor grades 0.

    A grade is the range in 27ths of the sensor's outermost threshold, rounded down.
    """
    total = 0
    for sensor in range(SENSORS):
        at = _TABLE + sensor * _FIELDS
        scaled = senses[at + _RANGE] * _GRADES
        top_mm = senses[at + _LEVELS + 2]
        if scaled < top_mm:
            return 0
        if sensor >= _FIRST_FRONT and sensor < _FIRST_FRONT + _FRONT_SENSORS:
            total += _GRADES if scaled >= top_mm * _GRADES else scaled // top_mm
    return total * _ONE // (_GRADES * _FRONT_SENSORS)
