"""On a plan, each decision's action: for the rules' bearing, round what is near, and never into a
forbidden place. Angles are odometry's."""

from . import actions, layers, lcs, motion, particles, pilot, plan, prior, seeking, sensing
from .actions import SPIN_LEFT, SPIN_RIGHT
from .declare import Brain, Layout, const, ptr32
from .native import jit, words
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
_TRESPASSERS = const(2)  # so few particles may be there

_array = Layout()
LOOKING = _array.word()  # decisions still to spin for
_STRAIGHT = _array.word()
_END = _array.size


def create() -> ptr32:
    return words(_END)


@jit
def reset(guide: ptr32) -> None:
    guide[LOOKING] = guide[_STRAIGHT] = 0


@jit
def look(guide: ptr32) -> None:
    guide[LOOKING] = _LOOK_DECISIONS


@jit
def act(brain: Brain, wanted: int, ready: bool) -> None:
    """`wanted` is the turn to the rules' bearing. Until they are `ready`, it waits."""
    status, guide = brain[STATUS], brain[GUIDE]
    senses, steering = brain[SENSES], brain[STEERING]
    was, spinning = status[ACTION], SPIN_LEFT <= status[ACTION] <= SPIN_RIGHT
    nearest_mm = prior.sense(steering, senses, brain[EPISODE][pilot.TRAVEL_MM])
    side = 1 if sensing.leftward_mm(senses) + wanted * _MM_A_DEGREE // DEGREE >= 0 else -1
    steering[prior.DODGE] = side
    if seeking.reflex_acts(brain, side):
        guide[_STRAIGHT] = min(_STRAIGHT_A_BUMP * brain[EPISODE][pilot.BUMPS], _MOST_STRAIGHT)
        return
    reason = actions.FOLLOWING
    most = (_NEAR_DEGREES if nearest_mm < _NEAR_MM else _OPEN_DEGREES) * DEGREE
    if spinning:
        most = _BEGUN_DEGREES * DEGREE if status[LAYER] == actions.FSL else HALF_TURN
    if guide[_STRAIGHT]:
        reason, wanted = actions.DODGING, 0
    action = SPIN_LEFT if (wanted or side) > 0 else SPIN_RIGHT
    turn = prior.infer(steering, wanted)
    if guide[LOOKING]:
        guide[LOOKING] -= 1
        reason, action = actions.LOOKING, was if spinning else action
    elif not ready:
        action = actions.STOP
    elif abs(wanted) <= most:
        if _barred(brain):
            guide[_STRAIGHT] = _STRAIGHT_A_BUMP
            reason, action = actions.KEEPING_OUT, was if spinning else action
        else:
            guide[_STRAIGHT] = max(guide[_STRAIGHT] - 1, 0)
            if not status[AIMED] or (nearest_mm < layers.LCS_BELOW_MM and brain[RULES][lcs.COUNT]):
                layers.lcs_acts(brain)
                return
            action = prior.nearest_action(turn)
            if action != actions.AHEAD and (turn * (wanted >> 4) <= 0 or abs(turn) > abs(wanted)):
                reason = actions.DODGING
    status[REASON] = reason
    layers.fsl_acts(brain, action)
    if action == actions.AHEAD:
        motion.trim(brain[MOTION], turn)


@jit
def _barred(brain: Brain) -> bool:
    """A rover that may be in a forbidden place already is free to leave it."""
    cloud, pose = brain[CLOUD], brain[POSE]
    frame, chart = brain[FRAME], brain[CHART]
    if not frame[plan.FENCED]:
        return False
    ahead = particles.trespassers(cloud, pose, frame, chart, _FENCE_MM)
    return ahead > _TRESPASSERS and ahead >= particles.trespassers(cloud, pose, frame, chart, 0)
