"""The fixed fuzzy controller, the paper's prior experience: steer for a bearing, round obstacles.

Its inputs are five sectors and the turn still wanted. Once it has dodged to one side, it keeps to
that side until it has turned back about as far as it turned away, which is what gets it out of a
corner. Angles are odometry's, and truths are in 256ths. docs/routes.md lists the rules.
"""

from . import sensing
from .actions import AHEAD, LEFT30, LEFT60, RIGHT30, RIGHT60
from .native import const, jit, micropython, ptr32, words

SECTORS = const(5)

_DEGREE = const(182)
_HALF_TURN = const(32768)
_ZERO = const(1 << 20)
_FULL = const(256)

# Trapezoids for the side, diagonal and centre sectors, in mm: near falls between the first two,
# and far rises between the last two. Then how fast a remembered range may grow as the rover moves.
_SETS = ((40, 100, 185, 340, 6), (165, 215, 250, 600, 38), (200, 265, 304, 316, 250))
_SET_FIELDS = const(5)

# The rules' apexes, and their weights in 256ths.
_HARD_TURN = const(60 * _DEGREE)
_SOFT_TURN = const(30 * _DEGREE)
_SEEKING_TURN = const(20 * _DEGREE)
_DIAGONAL_WEIGHT = const(550)
_SIDE_WEIGHT = const(53)
_HOLDING_WEIGHT = const(62)

_MM_A_DEGREE = const(22)  # choosing a side: how much room is worth a degree nearer the bearing
_RELEASE = const(54 * _DEGREE)  # a dodge is over so near the bearing, with the way ahead clear
_RETREAT = const(155 * _DEGREE)  # further off than this, it is driving away
_PATIENCE_MM = const(2200)  # of driving away, before it tries the other side with twice as much
_MAX_REVERSALS = const(8)

RANGES = const(0)  # left, front left, centre, front right, right
_NEAR = const(5)  # each sector's membership
_FAR = const(10)
_CENTRE = const(2)
_DODGE = const(15)  # 0 in the open, or the way that it has turned from an obstacle
_WANTED = const(16)
_RETREAT_MM = const(17)
_REVERSALS = const(18)
_TABLE = const(19)

_LEFT = const(1)
_RIGHT = const(2)


def create() -> ptr32:
    steering = words(_TABLE + len(_SETS) * _SET_FIELDS)
    for kind, fields in enumerate(_SETS):
        for field, value in enumerate(fields):
            steering[_TABLE + kind * _SET_FIELDS + field] = value
    return steering


@micropython.viper
def reset(steering: ptr32) -> int:
    for at in range(_TABLE):
        steering[at] = 0
    return 0


@jit
def sense(steering: ptr32, senses: ptr32, travel_mm: int) -> int:
    """Make five sectors of eight sensors, and return the nearest range of all.

    Each outer sector has one sensor, and each of the others the nearer of two.
    """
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
    """A range may grow only gradually, since a chair leg that slips between beams is not gone."""
    at = _TABLE + _SET_FIELDS * (sector if sector <= _CENTRE else SECTORS - 1 - sector)
    remembered_mm = steering[RANGES + sector] + (travel_mm + 4) * steering[at + 4]
    if steering[RANGES + sector] > 0 and remembered_mm < range_mm:
        range_mm = remembered_mm
    steering[RANGES + sector] = range_mm
    near = (steering[at + 1] - range_mm) * _FULL // (steering[at + 1] - steering[at])
    far = (range_mm - steering[at + 2]) * _FULL // (steering[at + 3] - steering[at + 2])
    steering[_NEAR + sector] = 0 if near < 0 else near if near < _FULL else _FULL
    steering[_FAR + sector] = 0 if far < 0 else far if far < _FULL else _FULL
    return 0


@micropython.viper
def commit(steering: ptr32, wanted: int, travel_mm: int, leftward_mm: int) -> int:
    """Take or give up a side. Return the turn wanted, the long way round if need be."""
    dodge = steering[_DODGE]
    clear = steering[_FAR + _CENTRE] > _FULL // 2
    if dodge:
        last = steering[_WANTED] - _ZERO
        wound = last + ((wanted - last + _HALF_TURN) & (2 * _HALF_TURN - 1)) - _HALF_TURN
        away = 0 - wound if dodge == _LEFT else wound
        if away > _RETREAT:
            steering[_RETREAT_MM] = steering[_RETREAT_MM] + travel_mm
        if away > 3 * _HALF_TURN or away < (_RELEASE if clear else -_HALF_TURN // 2):
            dodge = 0
        elif steering[_RETREAT_MM] > _PATIENCE_MM << steering[_REVERSALS]:
            steering[_RETREAT_MM] = 0
            steering[_REVERSALS] = steering[_REVERSALS] + int(steering[_REVERSALS] < _MAX_REVERSALS)
            dodge = _LEFT + _RIGHT - dodge
            wanted = wound - 2 * _HALF_TURN if wound > 0 else wound + 2 * _HALF_TURN
        else:
            wanted = wound
    if not dodge and not clear:
        dodge = _LEFT if leftward_mm + wanted * _MM_A_DEGREE // _DEGREE >= 0 else _RIGHT
        steering[_RETREAT_MM] = 0
    steering[_DODGE] = dodge
    steering[_WANTED] = _ZERO + wanted
    return wanted


@micropython.viper
def infer(steering: ptr32, wanted: int) -> int:
    """The turn to make: each rule's apex, weighed by its truth (height defuzzification)."""
    dodge = int(steering[_DODGE] == _LEFT) - int(steering[_DODGE] == _RIGHT)
    near = steering[_NEAR + _CENTRE]
    far = steering[_FAR + _CENTRE]
    truths = _FULL - far + 1
    turn = dodge * (near * _HARD_TURN + (_FULL - near - far) * _SOFT_TURN)
    for right in range(2):
        away = 2 * right - 1
        truth = steering[_NEAR + 1 + 2 * right] * _DIAGONAL_WEIGHT >> 8
        if away == 0 - dodge:
            truth = truth * far >> 8
        truths += truth
        turn += truth * away * _SOFT_TURN
        truth = (steering[_NEAR + 4 * right] * _SIDE_WEIGHT >> 8) * far >> 8
        truths += truth
        turn += truth * away * _SOFT_TURN
    right = 0 if wanted > 0 else 1
    truth = far * (steering[_FAR + 1 + 2 * right] * steering[_FAR + 4 * right] >> 8) >> 8
    if wanted > _SEEKING_TURN:
        wanted = _SEEKING_TURN
    if wanted < -_SEEKING_TURN:
        wanted = -_SEEKING_TURN
    truths += truth + ((far - truth) * _HOLDING_WEIGHT >> 8)
    return (turn + truth * wanted) // truths


@jit
def nearest_action(turn: int) -> int:
    if turn > 15 * _DEGREE:
        return LEFT60 if turn > 45 * _DEGREE else LEFT30
    if turn < -15 * _DEGREE:
        return RIGHT60 if turn < -45 * _DEGREE else RIGHT30
    return AHEAD


@micropython.viper
def side(steering: ptr32) -> int:
    """The way that it has dodged: 1 for left, -1 for right, and 0 in the open."""
    return int(steering[_DODGE] == _LEFT) - int(steering[_DODGE] == _RIGHT)
