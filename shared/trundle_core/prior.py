"""The fixed fuzzy controller, the paper's prior experience: steer for a bearing, round obstacles.

Its inputs are five sectors and the turn still wanted. Once it has dodged to one side, it keeps to
that side until it has turned back about as far as it turned away, which is what gets it out of a
corner. Angles are odometry's, and truths are in 256ths. docs/routes.md lists the rules.
"""

from . import fixed, plane, sensing
from .actions import AHEAD, LEFT30, LEFT60, RIGHT30, RIGHT60
from .declare import Fields, Layout, const, ptr32
from .fixed import clamp
from .native import inline, jit, micropython, words
from .plane import DEGREE, HALF_TURN

SECTORS = const(5)

_CENTRE = const(2)
_CROSSING = const(0b11000)  # the centre's sensors
_FULL_BITS = const(8)
_FULL = const(1 << _FULL_BITS)

# A kind of sector's two trapezoids, and how many times faster than the rover moves a remembered
# range may grow. The kinds are the sides, the diagonals and the centre.
_SETS = Fields("all_near_mm not_near_mm not_far_mm all_far_mm growth")
_KINDS = const(
    _SETS(all_near_mm=40, not_near_mm=100, not_far_mm=185, all_far_mm=340, growth=6)
    + _SETS(all_near_mm=165, not_near_mm=215, not_far_mm=250, all_far_mm=600, growth=38)
    + _SETS(all_near_mm=200, not_near_mm=265, not_far_mm=304, all_far_mm=316, growth=250)
)
_ALL_NEAR, _NOT_NEAR, _NOT_FAR, _ALL_FAR, _GROWTH = const(range(_SETS.size))
_SET_FIELDS = const(_SETS.size)
_LEAST_TRAVEL_MM = const(4)  # so that remembered ranges grow in a spin too

# The rules' apexes, and their weights in 256ths.
_HARD_TURN = const(60 * DEGREE)
_SOFT_TURN = const(30 * DEGREE)
_SEEKING_TURN = const(20 * DEGREE)
_DIAGONAL_WEIGHT = const(550)
_SIDE_WEIGHT = const(53)
_HOLDING_WEIGHT = const(62)

_MM_A_DEGREE = const(22)  # choosing a side: how much room is worth a degree nearer the bearing
_RELEASE = const(54 * DEGREE)  # a dodge is over so near the bearing, with the way ahead clear
_RETREAT = const(155 * DEGREE)  # further off than this, it is driving away
_PATIENCE_MM = const(2200)  # of driving away, before it tries the other side with twice as much
_MAX_REVERSALS = const(8)

_array = Layout()
RANGES = _array.word(SECTORS)  # left, front left, centre, front right, right
_NEAR = _array.word(SECTORS)  # each sector's membership
_FAR = _array.word(SECTORS)
DODGE = _array.word()  # the way that it has turned from an obstacle: 1 left, -1 right, 0 none
_WANTED = _array.word()
_RETREAT_MM = _array.word()
_REVERSALS = _array.word()
_TABLE = _array.word(len(_KINDS))


@inline
def _both(truth: int, other: int) -> int:
    return truth * other >> _FULL_BITS


@inline
def _beside_centre(right: int, outward: int) -> int:
    """The diagonal sector (1) or the side one (2), on the left (0) or the right (1)."""
    return _CENTRE - outward + 2 * outward * right


def create() -> ptr32:
    steering = words(_array.size)
    for field, value in enumerate(_KINDS):
        steering[_TABLE + field] = value
    return steering


@jit
def reset(steering: ptr32) -> None:
    fixed.zero(steering, 0, _TABLE)


@jit
def sense(steering: ptr32, senses: ptr32, travel_mm: int) -> int:
    """Make five sectors of eight sensors, and return the nearest range of all.

    Each outer sector has one sensor, and each of the others the nearer of two. On a rover with
    neither of the centre's, their neighbours serve. The way ahead is never clear while the reflex
    is alarmed, or the two would pull against each other.
    """
    nearest_mm = sensing.FAR_MM
    sensor = 0
    for sector in range(SECTORS):
        range_mm = sensing.range_mm(senses, sensor)
        sensor += 1
        if 0 < sector < SECTORS - 1:
            range_mm = min(range_mm, sensing.range_mm(senses, sensor))
            sensor += 1
        if sector == _CENTRE and not senses[sensing.FITTED] & _CROSSING:
            range_mm = min(sensing.range_mm(senses, sensor - 3), sensing.range_mm(senses, sensor))
        if sector == _CENTRE and senses[sensing.ALARMS]:
            range_mm = min(range_mm, steering[_TABLE + _CENTRE * _SET_FIELDS + _ALL_NEAR])
        fuzzify(steering, sector, range_mm, travel_mm)
        nearest_mm = min(nearest_mm, range_mm)
    return nearest_mm


@micropython.viper
def fuzzify(steering: ptr32, sector: int, range_mm: int, travel_mm: int) -> int:
    """A range may grow only gradually, since a chair leg that slips between beams is not gone."""
    at = _TABLE + _SET_FIELDS * (sector if sector <= _CENTRE else SECTORS - 1 - sector)
    remembered_mm = (
        steering[RANGES + sector] + (travel_mm + _LEAST_TRAVEL_MM) * steering[at + _GROWTH]
    )
    if steering[RANGES + sector] > 0 and remembered_mm < range_mm:
        range_mm = remembered_mm
    steering[RANGES + sector] = range_mm
    edge_mm = steering[at + _NOT_NEAR]
    near = (edge_mm - range_mm) * _FULL // (edge_mm - steering[at + _ALL_NEAR])
    edge_mm = steering[at + _NOT_FAR]
    far = (range_mm - edge_mm) * _FULL // (steering[at + _ALL_FAR] - edge_mm)
    steering[_NEAR + sector] = clamp(near, 0, _FULL)
    steering[_FAR + sector] = clamp(far, 0, _FULL)
    return 0


@micropython.viper
def commit(steering: ptr32, wanted: int, travel_mm: int, leftward_mm: int) -> int:
    """Take or give up a side. Return the turn wanted, the long way round if need be."""
    dodge = steering[DODGE]
    clear = steering[_FAR + _CENTRE] > _FULL // 2
    if dodge:
        wound = steering[_WANTED] + plane.turn(steering[_WANTED], wanted)
        away = 0 - dodge * wound
        if away > _RETREAT:
            steering[_RETREAT_MM] = steering[_RETREAT_MM] + travel_mm
        if away > 3 * HALF_TURN or away < (_RELEASE if clear else -HALF_TURN // 2):
            dodge = 0
        elif steering[_RETREAT_MM] > _PATIENCE_MM << steering[_REVERSALS]:
            steering[_RETREAT_MM] = 0
            steering[_REVERSALS] = steering[_REVERSALS] + int(steering[_REVERSALS] < _MAX_REVERSALS)
            dodge = 0 - dodge
            wanted = wound - 2 * HALF_TURN if wound > 0 else wound + 2 * HALF_TURN
        else:
            wanted = wound
    if not dodge and not clear:
        dodge = 1 if leftward_mm + wanted * _MM_A_DEGREE // DEGREE >= 0 else -1
        steering[_RETREAT_MM] = 0
    steering[DODGE] = dodge
    steering[_WANTED] = wanted
    return wanted


@micropython.viper
def infer(steering: ptr32, wanted: int) -> int:
    """The turn to make: each rule's apex, weighed by its truth (height defuzzification)."""
    dodge = steering[DODGE]
    near = steering[_NEAR + _CENTRE]
    far = steering[_FAR + _CENTRE]
    truths = _FULL - far + 1
    turn = dodge * (near * _HARD_TURN + (_FULL - near - far) * _SOFT_TURN)
    for right in range(2):
        away = 2 * right - 1
        truth = _both(steering[_NEAR + _beside_centre(right, 1)], _DIAGONAL_WEIGHT)
        if away == 0 - dodge:
            truth = _both(truth, far)
        truth += _both(_both(steering[_NEAR + _beside_centre(right, 2)], _SIDE_WEIGHT), far)
        truths += truth
        turn += truth * away * _SOFT_TURN
    right = 0 if wanted > 0 else 1
    truth = steering[_FAR + _beside_centre(right, 1)]
    truth = _both(far, _both(truth, steering[_FAR + _beside_centre(right, 2)]))
    truths += truth + _both(far - truth, _HOLDING_WEIGHT)
    return (turn + truth * clamp(wanted, -_SEEKING_TURN, _SEEKING_TURN)) // truths


@jit
def nearest_action(turn: int) -> int:
    if abs(turn) <= _SOFT_TURN // 2:
        return AHEAD
    hard = abs(turn) > (_SOFT_TURN + _HARD_TURN) // 2
    return (LEFT60 if hard else LEFT30) if turn > 0 else (RIGHT60 if hard else RIGHT30)
