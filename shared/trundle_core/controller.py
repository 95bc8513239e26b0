"""The layers together, a slot at a time. Firmware and simulator both drive it like this:

    start(brain, seed, learning)
    every sensing.SLOT_MS:
        for each sensor in sensing.due(brain[SENSES]): sensing.record(brain[SENSES], ...)
        if observe(brain, left_counts, right_counts): decide(brain)
        set the wheels to left_mm_s(brain) and right_mm_s(brain)

Nothing allocates after `create`.
"""

from . import actions, lcs, motion, odometry, reflex, rng, sensing
from .native import const, jit, ptr32, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Brain = tuple[ptr32, ...]

# A brain is a tuple of arrays, each laid out by its own module.
STATUS = const(0)
SENSES = const(1)
POSE = const(2)
MOTION = const(3)
REFLEX = const(4)
RULES = const(5)
RANDOM = const(6)

# The status array.
ACTION = const(0)
LAYER = const(1)
DECISIONS = const(2)
FAILURES = const(3)  # times that the reflex has taken over
LEARNING = const(4)  # which layers learn, as bits
_WAITING = const(5)  # slots until every sensor has been read
_STATUS_WORDS = const(6)

LEARN_LCS = const(1)

_COUNTER_MASK = const((1 << 29) - 1)


def create(setup: "dict[str, Any]") -> "Brain":
    """A brain without a policy, for the rover that `setup` describes in integers."""
    return (
        words(_STATUS_WORDS),
        sensing.create(**setup["sensing"]),
        odometry.create(**setup["odometry"]),
        motion.create(**setup["motion"]),
        reflex.create(),
        lcs.create(),
        rng.create(),
    )


@jit
def start(brain: "Brain", seed: int, learning: int) -> None:
    """Begin a run, standing still at the origin. `seed` is from 0 to rng.PERIOD - 1."""
    status = brain[STATUS]
    status[ACTION] = actions.STOP
    status[LAYER] = actions.REFLEX
    status[DECISIONS] = 0
    status[FAILURES] = 0
    status[LEARNING] = learning
    status[_WAITING] = brain[SENSES][sensing.SWEEP_SLOTS]
    sensing.forget(brain[SENSES])
    odometry.place(brain[POSE], 0, 0, 0)
    motion.begin(brain[MOTION], actions.STOP)
    reflex.reset(brain[REFLEX])
    lcs.reset(brain[RULES])
    rng.seed(brain[RANDOM], seed)


@jit
def observe(brain: "Brain", left_counts: int, right_counts: int) -> bool:
    """End a slot, given the encoders' counts in it. Return whether to decide now."""
    status = brain[STATUS]
    senses = brain[SENSES]
    complete = motion.advance(
        brain[MOTION], odometry.update(brain[POSE], left_counts, right_counts)
    )
    if status[_WAITING]:
        status[_WAITING] -= 1
        return status[_WAITING] == 0
    # Danger does not wait for the action to end.
    if senses[sensing.BLIND] and status[ACTION] != actions.STOP:
        return True
    return complete or (senses[sensing.ALARMS] != 0 and status[LAYER] != actions.REFLEX)


@jit
def decide(brain: "Brain") -> None:
    """Begin the next action. The status array then tells which, and who chose it."""
    if _reflex_acts(brain):
        return
    senses = brain[SENSES]
    state = senses[sensing.STATE]
    if brain[STATUS][LEARNING] & LEARN_LCS:
        action = lcs.explore(brain[RULES], brain[RANDOM], state, sensing.reinforcement(senses))
    else:
        action = lcs.choose(brain[RULES], state)
    _begin(brain, action, actions.LCS)


@jit
def obey(brain: "Brain", action: int) -> None:
    """In place of `decide`: take `action` from outside, unless the reflex overrides it."""
    if not _reflex_acts(brain):
        lcs.end_cycle(brain[RULES])
        _begin(brain, action, actions.TUTOR)


@jit
def left_mm_s(brain: "Brain") -> int:
    return motion.forward_mm_s(brain[MOTION]) - motion.swing_mm_s(brain[MOTION])


@jit
def right_mm_s(brain: "Brain") -> int:
    return motion.forward_mm_s(brain[MOTION]) + motion.swing_mm_s(brain[MOTION])


@jit
def _reflex_acts(brain: "Brain") -> bool:
    status = brain[STATUS]
    senses = brain[SENSES]
    alarms = senses[sensing.ALARMS]
    blind = senses[sensing.BLIND]
    action = reflex.act(brain[REFLEX], alarms, blind, sensing.leftward_mm(senses) if alarms else 0)
    if action == reflex.QUIET:
        return False
    if blind:
        lcs.end_cycle(brain[RULES])  # a dead sensor is no rule's fault
    elif status[LAYER] != actions.REFLEX:
        status[FAILURES] = (status[FAILURES] + 1) & _COUNTER_MASK
        lcs.fail(brain[RULES], brain[RANDOM])
    _begin(brain, action, actions.REFLEX)
    return True


@jit
def _begin(brain: "Brain", action: int, layer: int) -> None:
    status = brain[STATUS]
    status[ACTION] = action
    status[LAYER] = layer
    status[DECISIONS] = (status[DECISIONS] + 1) & _COUNTER_MASK
    motion.begin(brain[MOTION], action)
