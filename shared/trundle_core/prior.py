"""The fixed fuzzy controller, the paper's prior experience: steer for a bearing, round obstacles.

Its inputs are five sectors and the turn still wanted. Once it has dodged to one side, it keeps the
obstacle on the other until it has turned back as far as it turned away, which is what gets it out
of a corner. Angles are odometry's, and truths are in 256ths.
"""

from . import sensing
from .actions import AHEAD, LEFT30, LEFT60, RIGHT30, RIGHT60
from .native import const, jit, micropython, ptr32, words

SECTORS = const(5)

_DEGREE = const(182)
_HALF_TURN = const(32768)
_ZERO = const(1 << 20)
_FULL = const(256)

RANGES = const(0)  # left, front left, centre, front right, right
_NEAR = const(5)  # each sector's membership
_FAR = const(10)
DODGE = const(15)  # 0 in the open, or the way that it has turned from an obstacle
_WANTED = const(16)
_DODGED_MM = const(17)
_REVERSALS = const(18)
_STATE_WORDS = const(19)

_LEFT = const(1)
_RIGHT = const(2)

P = const(19)
_TUNING = (
    60,
    80,
    60,
    120,  # side
    130,
    90,
    60,
    120,  # diagonal
    200,
    80,
    20,
    120,  # centre
    30,
    40,
    20,
    256,
    128,
    128,  # 12 medium apex, diag apex, side apex, diag weight, side weight, hold weight
    128,
    4,
    120,
    1500,
    512,
    1024,
    15,
    100,  # 18 trigger, bias, reverse angle, patience, side memory, diag memory, release, seek cap
)


def create() -> ptr32:
    steering = words(P + len(_TUNING))
    for number, value in enumerate(_TUNING):
        steering[P + number] = value
    return steering


@micropython.viper
def reset(steering: ptr32) -> int:
    for at in range(_STATE_WORDS):
        steering[at] = 0
    return 0


@jit
def sense(steering: ptr32, senses: ptr32, travel_mm: int) -> int:
    """Make five sectors of eight sensors, and return the nearest range of all."""
    nearest_mm = sensing.FAR_MM
    sensor = 0
    for sector in range(SECTORS):
        range_mm = sensing.range_mm(senses, sensor)
        sensor += 1
        if 0 < sector < SECTORS - 1:
            range_mm = min(range_mm, sensing.range_mm(senses, sensor))
            sensor += 1
        fuzzify(steering, sector, range_mm, travel_mm)
        nearest_mm = min(nearest_mm, range_mm)
    return nearest_mm


@micropython.viper
def fuzzify(steering: ptr32, sector: int, range_mm: int, travel_mm: int) -> int:
    kind = sector if sector < 3 else 4 - sector
    if kind < 2 and steering[RANGES + sector]:
        remembered_mm = steering[RANGES + sector] + ((travel_mm + 4) * steering[P + 22 + kind] >> 7)
        if remembered_mm < range_mm:
            range_mm = remembered_mm
    steering[RANGES + sector] = range_mm
    at = P + 4 * kind
    range_mm -= steering[at]
    near = _FULL - range_mm * _FULL // steering[at + 1]
    range_mm -= steering[at + 1] + steering[at + 2]
    far = range_mm * _FULL // steering[at + 3]
    steering[_NEAR + sector] = 0 if near < 0 else near if near < _FULL else _FULL
    steering[_FAR + sector] = 0 if far < 0 else far if far < _FULL else _FULL
    return 0


@micropython.viper
def commit(steering: ptr32, wanted: int, travel_mm: int, leftward_mm: int) -> int:
    """Take or give up a side. Return the turn wanted, the long way round if need be."""
    dodge = steering[DODGE]
    clear = steering[_FAR + 2] > steering[P + 18]
    if dodge:
        last = steering[_WANTED] - _ZERO
        wound = last + ((wanted - last + _HALF_TURN) & (2 * _HALF_TURN - 1)) - _HALF_TURN
        away = 0 - wound if dodge == _LEFT else wound
        if away > steering[P + 20] * _DEGREE:
            steering[_DODGED_MM] = steering[_DODGED_MM] + travel_mm
        if steering[_DODGED_MM] > steering[P + 21] << steering[_REVERSALS]:
            steering[_DODGED_MM] = 0
            steering[_REVERSALS] = steering[_REVERSALS] + int(steering[_REVERSALS] < 8)
            dodge = _LEFT + _RIGHT - dodge
            wanted = wound - 2 * _HALF_TURN if wound > 0 else wound + 2 * _HALF_TURN
        elif away > 3 * _HALF_TURN or away < (steering[P + 24] if clear else -90) * _DEGREE:
            dodge = 0
        else:
            wanted = wound
    if not dodge and not clear:
        dodge = _LEFT if leftward_mm + wanted * steering[P + 19] // _DEGREE >= 0 else _RIGHT
        steering[_DODGED_MM] = 0
    steering[DODGE] = dodge
    steering[_WANTED] = _ZERO + wanted
    return wanted


@micropython.viper
def infer(steering: ptr32, wanted: int) -> int:
    """The turn to make: each rule's apex, weighed by its truth (height defuzzification)."""
    away = 1 if steering[DODGE] == _LEFT else -1 if steering[DODGE] == _RIGHT else 0
    near = steering[_NEAR + 2]
    far = steering[_FAR + 2]
    truths = _FULL - far + 1
    turn = away * (near * 60 + (_FULL - near - far) * steering[P + 12]) * _DEGREE
    for side in range(2):
        sign = 2 * side - 1
        truth = steering[_NEAR + 1 + 2 * side] * steering[P + 15] >> 8
        if sign == 0 - away:
            truth = truth * far >> 8
        truths += truth
        turn += truth * sign * steering[P + 13] * _DEGREE
        truth = (steering[_NEAR + 4 * side] * steering[P + 16] >> 8) * far >> 8
        truths += truth
        turn += truth * sign * steering[P + 14] * _DEGREE
    side = 0 if wanted > 0 else 1
    clear = steering[_FAR + 1 + 2 * side] * steering[_FAR + 4 * side] >> 8
    most = steering[P + 25] * _DEGREE
    if wanted > most:
        wanted = most
    if wanted < 0 - most:
        wanted = 0 - most
    truth = far * clear >> 8
    truths += truth + ((far - truth) * steering[P + 17] >> 8)
    turn += truth * wanted
    return turn // truths


@jit
def nearest_action(turn: int) -> int:
    if turn > 15 * _DEGREE:
        return LEFT60 if turn > 45 * _DEGREE else LEFT30
    if turn < -15 * _DEGREE:
        return RIGHT60 if turn < -45 * _DEGREE else RIGHT30
    return AHEAD


@micropython.viper
def leftward(steering: ptr32, otherwise: int) -> int:
    """Positive if the reflex should spin left to keep to the side taken, negative if right."""
    return 1 if steering[DODGE] == _LEFT else -1 if steering[DODGE] == _RIGHT else otherwise
