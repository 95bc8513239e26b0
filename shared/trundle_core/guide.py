"""On a plan, each decision's action: for the rules' bearing, round what is near, and never into a
forbidden place. Angles are odometry's."""

from . import actions, layers, lcs, motion, particles, pilot, plan, prior, seeking, sensing
from .actions import SPIN_LEFT, SPIN_RIGHT
from .declare import Brain, Layout, const, ptr32
from .native import inline, jit, words
from .parts import (
    ACTION,
    AIMED,
    CHART,
    CLOUD,
    EPISODE,
    FRAME,
    GUIDE,
    LAYER,
    MOTION,
    POSE,
    REASON,
    RULES,
    SENSES,
    STATUS,
    STEERING,
)
from .plane import DEGREE, HALF_TURN

_LOOK_DECISIONS = const(18)  # of spinning; the sensors' own spread makes up the whole turn
# A turn of more degrees than these is made on the spot: in the open, near things, and once begun.
_OPEN_DEGREES = const(90)
_NEAR_DEGREES = const(50)
_BEGUN_DEGREES = const(28)
_NEAR_MM = const(270)
_MM_A_DEGREE = const(20)  # choosing a side: how much room is worth a degree nearer the bearing
_STRAIGHT_A_BUMP = const(4)  # decisions for which it keeps the way out that the reflex has found
_MOST_STRAIGHT = const(12)
_FENCE_MM = const(170)  # it looks so far ahead for a forbidden place
_ASIDE = const(60 * DEGREE)
_TRESPASSERS = const(10)  # so few particles may be there

_array = Layout()
LOOKING = _array.word()  # decisions still to spin for
_STRAIGHT = _array.word()
_AWAY = _array.word()  # the spin that takes it from the fence in hand
_END = _array.size


def create() -> ptr32:
    return words(_END)


@jit
def reset(guide: ptr32) -> None:
    guide[LOOKING] = guide[_STRAIGHT] = guide[_AWAY] = 0


@jit
def look(guide: ptr32) -> None:
    guide[LOOKING] = _LOOK_DECISIONS


@jit
def act(brain: Brain, wanted: int, ready: bool) -> None:
    """`wanted` is the turn to the rules' bearing. Until they are `ready`, it waits."""
    status, guide = brain[STATUS], brain[GUIDE]
    senses, steering = brain[SENSES], brain[STEERING]
    was_reason, status[REASON] = status[REASON], actions.FOLLOWING
    nearest_mm = prior.sense(steering, senses, brain[EPISODE][pilot.TRAVEL_MM])
    side = 1 if sensing.leftward_mm(senses) + wanted * _MM_A_DEGREE // DEGREE >= 0 else -1
    steering[prior.DODGE] = side
    if seeking.reflex_acts(brain, side):
        guide[_STRAIGHT] = min(_STRAIGHT_A_BUMP * brain[EPISODE][pilot.BUMPS], _MOST_STRAIGHT)
        return
    if guide[_STRAIGHT]:
        status[REASON], wanted = actions.DODGING, 0
    spin = SPIN_LEFT if (wanted or side) > 0 else SPIN_RIGHT
    if guide[LOOKING]:
        guide[LOOKING] -= 1
        status[REASON] = actions.LOOKING
        layers.fsl_acts(brain, status[ACTION] if _spinning(status) else spin)
    elif not ready:
        layers.fsl_acts(brain, actions.STOP)
    elif abs(wanted) > _widest_arc(status, nearest_mm):
        layers.fsl_acts(brain, spin)
    elif _barred(brain):
        if was_reason != actions.KEEPING_OUT:
            guide[_AWAY] = _way_from_fence(brain)
        guide[_STRAIGHT], status[REASON] = _STRAIGHT_A_BUMP, actions.KEEPING_OUT
        layers.fsl_acts(brain, guide[_AWAY])
    else:
        guide[_STRAIGHT] = max(guide[_STRAIGHT] - 1, 0)
        if not status[AIMED] or (nearest_mm < layers.LCS_BELOW_MM and brain[RULES][lcs.COUNT]):
            layers.lcs_acts(brain)
        else:
            _steer(brain, wanted)


@inline
def _spinning(status: ptr32) -> bool:
    return status[ACTION] == SPIN_LEFT or status[ACTION] == SPIN_RIGHT


@jit
def _widest_arc(status: ptr32, nearest_mm: int) -> int:
    """A larger turn is made on the spot."""
    if _spinning(status):
        return _BEGUN_DEGREES * DEGREE if status[LAYER] == actions.FSL else HALF_TURN
    return (_NEAR_DEGREES if nearest_mm < _NEAR_MM else _OPEN_DEGREES) * DEGREE


@jit
def _steer(brain: Brain, wanted: int) -> None:
    turn = prior.infer(brain[STEERING], wanted)
    action = prior.nearest_action(turn)
    layers.fsl_acts(brain, action)
    if action == actions.AHEAD:
        motion.trim(brain[MOTION], turn)
    elif turn * (wanted >> 4) <= 0 or abs(turn) > abs(wanted):
        brain[STATUS][REASON] = actions.DODGING


@jit
def _barred(brain: Brain) -> bool:
    """A rover that may be in a forbidden place already is free to leave it."""
    if not brain[FRAME][plan.FENCED]:
        return False
    ahead = _trespassers(brain, 0, _FENCE_MM)
    return ahead > _TRESPASSERS and ahead >= _trespassers(brain, 0, 0)


@jit
def _way_from_fence(brain: Brain) -> int:
    """The spin to the clearer side, so that it does not wind round and round, losing its heading.

    One that the reflex has begun goes on, or in a corner the two would undo each other.
    """
    status = brain[STATUS]
    if _spinning(status) and status[LAYER] == actions.REFLEX:
        return status[ACTION]
    left = _trespassers(brain, _ASIDE, _FENCE_MM)
    return SPIN_LEFT if left < _trespassers(brain, -_ASIDE, _FENCE_MM) else SPIN_RIGHT


@jit
def _trespassers(brain: Brain, turn: int, ahead_mm: int) -> int:
    return particles.trespassers(
        brain[CLOUD], brain[POSE], brain[FRAME], brain[CHART], turn, ahead_mm
    )
