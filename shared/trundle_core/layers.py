"""Letting a layer act: the reflex if it must, the LCS, or one whose choice is already made."""

from . import (
    actions,
    footprints,
    lcs,
    lcs_credit,
    lcs_learning,
    motion,
    plane,
    reflex,
    retrace,
    sensing,
    stuck,
    tow,
)
from .declare import Brain, const
from .native import jit
from .parts import (
    ACTION,
    AIMED,
    DECISIONS,
    ENDED,
    FAILURES,
    FOOTPRINTS,
    LAYER,
    LEARN_LCS,
    LEARNING,
    MOTION,
    POSE,
    RANDOM,
    REFLEX,
    RULES,
    SENSES,
    STALLED,
    STATUS,
    TOW,
    WATCH,
    WAY_BACK,
)

LCS_BELOW_MM = const(70)  # with a goal, the LCS drives only while something is as near as this

_COUNTER_MASK = const((1 << 29) - 1)


@jit
def reflex_acts(brain: Brain, side: int) -> bool:
    status, senses = brain[STATUS], brain[SENSES]
    driven = 0 if status[ACTION] == actions.STOP else brain[MOTION][motion.SLOTS]
    verdict = stuck.judge(brain[WATCH], senses, driven, status[STALLED], status[AIMED])
    status[STALLED] = 0
    if verdict > 0:
        status[ENDED] = verdict
    can_back = retrace.possible(brain[WAY_BACK])
    action = reflex.act(brain[REFLEX], senses, side, verdict, can_back)
    if status[ENDED]:
        action = actions.STOP
    elif action == reflex.QUIET:
        return False
    elif action == actions.BACK:
        retrace.begin(brain[WAY_BACK])
    # No rule is at fault for a dead sensor, or for what the rules cannot see.
    if status[LAYER] != actions.REFLEX and senses[sensing.ALARMS] and not senses[sensing.BLIND]:
        status[FAILURES] = (status[FAILURES] + 1) & _COUNTER_MASK
        lcs_learning.fail(brain[RULES], brain[RANDOM])
    overrule(brain, action, actions.REFLEX)
    return True


@jit
def lcs_acts(brain: Brain) -> None:
    if not brain[STATUS][LEARNING] & LEARN_LCS:
        lcs_votes(brain)
        return
    state, r = brain[SENSES][sensing.STATE], sensing.reinforcement(brain[SENSES])
    testable = brain[SENSES][sensing.TESTABLE]
    _follow_rules(brain, lcs_learning.explore(brain[RULES], brain[RANDOM], state, r, testable))


@jit
def lcs_votes(brain: Brain) -> None:
    """Without learning."""
    _follow_rules(brain, lcs.choose(brain[RULES], brain[SENSES][sensing.STATE]))


@jit
def _follow_rules(brain: Brain, action: int) -> None:
    prints, pose = brain[FOOTPRINTS], brain[POSE]
    if prints[footprints.CURIOUS] and not brain[STATUS][AIMED]:
        footprints.tread(prints, pose, action)
        towed = brain[TOW]
        length_mm = plane.hypotenuse(tow.east_mm(towed, pose), tow.north_mm(towed, pose))
        side = tow.turn(towed, pose, length_mm, sensing.leftward_mm(brain[SENSES]))
        if side:
            action = actions.LEFT60 if side > 0 else actions.RIGHT60
        elif not brain[RULES][lcs.MATCHED]:
            action = footprints.freshest(prints, pose, brain[SENSES])
    steer(brain, action, actions.LCS)


@jit
def steer(brain: Brain, action: int, layer: int) -> None:
    if reflex.forbids(brain[REFLEX], action):
        overrule(brain, brain[REFLEX][reflex.SPIN], actions.REFLEX)
    else:
        _begin(brain, action, layer)


@jit
def fsl_acts(brain: Brain, action: int) -> None:
    """The rules that last acted are paid for where they have left the rover."""
    lcs_credit.reinforce(brain[RULES], sensing.reinforcement(brain[SENSES]))
    overrule(brain, action, actions.FSL)


@jit
def overrule(brain: Brain, action: int, layer: int) -> None:
    lcs.end_cycle(brain[RULES])
    _begin(brain, action, layer)


@jit
def _begin(brain: Brain, action: int, layer: int) -> None:
    status = brain[STATUS]
    status[ACTION] = action
    status[LAYER] = layer
    status[DECISIONS] = (status[DECISIONS] + 1) & _COUNTER_MASK
    motion.begin(brain[MOTION], action)
