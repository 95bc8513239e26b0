"""Actions as wheel speeds: arcs that end when the encoders have seen the turn.

Angles are odometry's, and speeds are in mm/s.
"""

from .actions import ACTIONS, AHEAD, BACK
from .declare import Fields, Layout, const, ptr32
from .fixed import clamp, magnitude
from .native import inline, micropython, words

DECISION_SLOTS = const(4)  # the shortest action: a sweep of four sonars

_LONGEST_SLOTS = const(32)  # a turn that the encoders never see still ends
_LONGEST_BACK_SLOTS = const(64)
_ASKEW = const(3600)  # 20 degrees off the way that it came, it spins before it backs
_HOLD_SHIFT = const(4)  # holding a heading: 11 mm/s on each wheel for a degree off
_MAX_HOLD = const(1800)  # 10 degrees; an error beyond it is forgotten

# The swing is the right wheel's speed above the forward one, and the left's below. An arc ends at
# its angle, which is short of its name by what the rover will coast.
ARC = Fields("forward_mm_s swing_mm_s angle")
_FORWARD = const(ARC.forward_mm_s)
_SWING = const(ARC.swing_mm_s)
_ANGLE = const(ARC.angle)
_FIELDS = const(ARC.size)

_array = Layout()
_ACTION = _array.word()
SLOTS = _array.word()  # that the action has lasted
_TURNED = _array.word()
_HOLDING = _array.word()
_ARCS = _array.word(ACTIONS * _FIELDS)


@inline
def _arc(motion: ptr32) -> int:
    return _ARCS + motion[_ACTION] * _FIELDS


def create(arcs: list[list[int]]) -> ptr32:
    """`arcs` has an ARC for each action."""
    motion = words(_array.size)
    for action, arc in enumerate(arcs):
        for field, value in enumerate(arc):
            motion[_ARCS + action * _FIELDS + field] = value
    return motion


@micropython.viper
def begin(motion: ptr32, action: int) -> int:
    # The first stretch ahead lets a turn coast out. Those after it hold one heading,
    # so that unequal motors still drive straight.
    holding = int(action == AHEAD) & int(motion[_ACTION] == AHEAD)
    if not holding & motion[_HOLDING]:
        motion[_TURNED] = 0
    motion[_HOLDING] = holding
    motion[_ACTION] = action
    motion[SLOTS] = 0
    return 0


@micropython.viper
def trim(motion: ptr32, turn: int) -> int:
    """After `begin`, going ahead: hold a heading that is a little to one side."""
    motion[_HOLDING] = 1
    motion[_TURNED] = clamp(0 - turn, -_MAX_HOLD, _MAX_HOLD)
    return 0


@micropython.viper
def advance(motion: ptr32, turned: int) -> bool:
    """Count a slot in which the rover `turned`. Return whether the action is complete."""
    turned += motion[_TURNED]
    if motion[_HOLDING]:
        turned = clamp(turned, -_MAX_HOLD, _MAX_HOLD)
    motion[_TURNED] = turned
    slots = motion[SLOTS] + 1
    motion[SLOTS] = slots
    if slots < DECISION_SLOTS:
        return False
    at = _arc(motion)
    if motion[at + _SWING] < 0:
        turned = 0 - turned
    return motion[at + _ANGLE] == 0 or turned >= motion[at + _ANGLE] or slots >= _LONGEST_SLOTS


@micropython.viper
def back(motion: ptr32, askew: int) -> bool:
    """In place of `advance`, while backing. `askew` is the turn that `retrace` asks for."""
    motion[_TURNED] = askew
    motion[SLOTS] = motion[SLOTS] + 1
    return motion[SLOTS] >= _LONGEST_BACK_SLOTS


@micropython.viper
def forward_mm_s(motion: ptr32) -> int:
    if motion[_ACTION] == BACK and magnitude(motion[_TURNED]) > _ASKEW:
        return 0
    return motion[_arc(motion) + _FORWARD]


@micropython.viper
def swing_mm_s(motion: ptr32) -> int:
    if motion[_HOLDING]:
        return (0 - motion[_TURNED]) >> _HOLD_SHIFT
    swing = motion[_arc(motion) + _SWING]
    if motion[_ACTION] == BACK:
        return clamp(motion[_TURNED] >> _HOLD_SHIFT, 0 - swing, swing)
    return swing
