"""Actions as wheel speeds: arcs that end when the encoders have seen the turn.

Angles are odometry's, and speeds are in mm/s. Signed words are stored with _ZERO added.
"""

from .native import const, micropython, ptr32, words

DECISION_SLOTS = const(4)  # the shortest action: a sweep of four sonars

_LONGEST_SLOTS = const(32)  # a turn that the encoders never see still ends
_ACTIONS = const(8)
_ZERO = const(1 << 20)
_HOLD_SHIFT = const(4)  # holding a heading: 11 mm/s on each wheel for a degree off
_MAX_HOLD = const(1800)  # 10 degrees; an error beyond it is forgotten

_ACTION = const(0)
_SLOTS = const(1)
_TURNED = const(2)
_HOLDING = const(3)
_TABLE = const(4)

_FORWARD = const(0)
_SWING = const(1)  # the right wheel's speed above _FORWARD, and the left's below
_ANGLE = const(2)  # where the arc ends, short of its name by what the rover will coast
_FIELDS = const(3)


def create(arcs: "list[list[int]]") -> ptr32:
    """`arcs` holds forward speed, swing and angle for each action."""
    motion = words(_TABLE + _ACTIONS * _FIELDS)
    for action, (forward, swing, angle) in enumerate(arcs):
        at = _TABLE + action * _FIELDS
        motion[at + _FORWARD] = forward
        motion[at + _SWING] = _ZERO + swing
        motion[at + _ANGLE] = angle
    return motion


@micropython.viper
def begin(motion: ptr32, action: int) -> int:
    # The first stretch ahead lets a turn coast out. Those after it hold one heading,
    # so that unequal motors still drive straight.
    holding = int(action == 0) & int(motion[_ACTION] == 0)
    if not holding & motion[_HOLDING]:
        motion[_TURNED] = _ZERO
    motion[_HOLDING] = holding
    motion[_ACTION] = action
    motion[_SLOTS] = 0
    return 0


@micropython.viper
def advance(motion: ptr32, turned: int) -> bool:
    """Count a slot in which the rover `turned`. Return whether the action is complete."""
    turned += motion[_TURNED] - _ZERO
    if motion[_HOLDING]:
        if turned > _MAX_HOLD:
            turned = _MAX_HOLD
        if turned < -_MAX_HOLD:
            turned = -_MAX_HOLD
    motion[_TURNED] = (_ZERO + turned) & (2 * _ZERO - 1)
    slots = motion[_SLOTS] + 1
    motion[_SLOTS] = slots
    if slots < DECISION_SLOTS:
        return False
    at = _TABLE + motion[_ACTION] * _FIELDS
    if motion[at + _SWING] < _ZERO:
        turned = 0 - turned
    return motion[at + _ANGLE] == 0 or turned >= motion[at + _ANGLE] or slots >= _LONGEST_SLOTS


@micropython.viper
def forward_mm_s(motion: ptr32) -> int:
    return motion[_TABLE + motion[_ACTION] * _FIELDS + _FORWARD]


@micropython.viper
def swing_mm_s(motion: ptr32) -> int:
    if motion[_HOLDING]:
        return (_ZERO - motion[_TURNED]) >> _HOLD_SHIFT
    return motion[_TABLE + motion[_ACTION] * _FIELDS + _SWING] - _ZERO
