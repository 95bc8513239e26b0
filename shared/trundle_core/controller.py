"""The layers together, a slot at a time. Firmware and simulator both drive it like this:

    start(brain, seed, learning)
    aim(brain, ...), if there is a goal
    every sensing.SLOT_MS, until brain[STATUS][ENDED] is set:
        for each sensor in sensing.due(brain[SENSES]): sensing.record(brain[SENSES], ...)
        if observe(brain, left_counts, right_counts, rate, cliffs): decide(brain)
        regulate(brain, left_counts, right_counts), and give each motor its `speed.power`

The fast simulator leaves out `regulate`, and takes the wheels to `left_mm_s` and `right_mm_s`.

Nothing allocates after `create`.
"""

from typing import Any

from . import (
    actions,
    fsl,
    gyro,
    lcs,
    lcs_credit,
    lcs_learning,
    motion,
    odometry,
    pilot,
    prior,
    reflex,
    retrace,
    rng,
    sensing,
    speed,
    stuck,
    trail,
)
from .declare import Brain, Layout, const
from .native import hot, inline, jit, words

# A brain is a tuple of arrays, each laid out by its own module.
_brain = Layout()
STATUS = _brain.word()
SENSES = _brain.word()
POSE = _brain.word()
MOTION = _brain.word()
REFLEX = _brain.word()
RULES = _brain.word()
RANDOM = _brain.word()
GYRO = _brain.word()
WAY_BACK = _brain.word()
WATCH = _brain.word()
FUZZY_RULES = _brain.word()
ROUTE = _brain.word()
STEERING = _brain.word()
EPISODE = _brain.word()
WHEELS = _brain.word()

_status = Layout()
ACTION = _status.word()
LAYER = _status.word()
DECISIONS = _status.word()
FAILURES = _status.word()  # times that the reflex has taken over, about to touch
LEARNING = _status.word()  # which layers learn, as bits
_WAITING = _status.word()  # slots until every sensor has been read
ENDED = _status.word()  # 0, or the protocol's state for how the run has ended of itself
AIMED = _status.word()
_STALLED = _status.word()

LEARN_LCS = const(1)
LEARN_FSL = const(2)

_LCS_BELOW_MM = const(70)  # with a goal, the LCS drives only while something is as near as this
_NO_TUTOR = const(-1)
_COUNTER_MASK = const((1 << 29) - 1)


def create(setup: dict[str, Any]) -> Brain:
    """A brain without a policy, for the rover that `setup` describes in integers."""
    return (
        words(_status.size),
        sensing.create(**setup["sensing"]),
        odometry.create(**setup["odometry"]),
        motion.create(**setup["motion"]),
        reflex.create(),
        lcs.create(),
        rng.create(),
        gyro.create(**setup["gyro"]),
        retrace.create(),
        stuck.create(),
        fsl.create(),
        trail.create(),
        prior.create(),
        pilot.create(),
        speed.create(**setup["speed"]),
    )


@jit
def start(brain: Brain, seed: int, learning: int) -> None:
    """Begin a run, standing still at the origin. `seed` is from 0 to rng.PERIOD - 1."""
    status = brain[STATUS]
    status[ACTION] = actions.STOP
    status[LAYER] = actions.REFLEX
    status[DECISIONS] = 0
    status[FAILURES] = status[ENDED] = status[_STALLED] = 0
    status[LEARNING] = learning
    status[_WAITING] = brain[SENSES][sensing.SWEEP_SLOTS]
    sensing.forget(brain[SENSES])
    odometry.place(brain[POSE], 0, 0, 0)
    motion.begin(brain[MOTION], actions.STOP)
    reflex.reset(brain[REFLEX])
    lcs.reset(brain[RULES])
    rng.seed(brain[RANDOM], seed)
    gyro.reset(brain[GYRO])
    retrace.reset(brain[WAY_BACK])
    stuck.reset(brain[WATCH])
    speed.reset(brain[WHEELS])
    if status[AIMED]:
        _drop_goal(brain)


@jit
def aim(
    brain: Brain,
    x_mm: int,
    y_mm: int,
    heading: int,
    goal_x_mm: int,
    goal_y_mm: int,
    radius_mm: int,
    max_decisions: int,
) -> None:
    """After `start`: make the run an episode, from this pose to that goal.

    Coordinates are within 4 km of the origin, and the heading is odometry's.
    """
    _drop_goal(brain)
    brain[STATUS][AIMED] = 1
    odometry.place(brain[POSE], x_mm, y_mm, heading)
    episode = brain[EPISODE]
    episode[pilot.START_X], episode[pilot.START_Y] = x_mm, y_mm
    episode[pilot.START_HEADING] = odometry.heading(brain[POSE])
    episode[pilot.GOAL_X], episode[pilot.GOAL_Y] = goal_x_mm, goal_y_mm
    episode[pilot.RADIUS_MM] = radius_mm
    episode[pilot.MAX_DECISIONS] = max_decisions
    learning = brain[STATUS][LEARNING] & LEARN_FSL
    pilot.begin(episode, brain[FUZZY_RULES], brain[ROUTE], brain[POSE], learning)


@jit
def repeat(brain: Brain, seed: int) -> None:
    """`start`, and any `aim`, again, as they last were but for the seed."""
    if not brain[STATUS][AIMED]:
        start(brain, seed, brain[STATUS][LEARNING])
        return
    episode = brain[EPISODE]
    x_mm, y_mm = episode[pilot.START_X], episode[pilot.START_Y]
    goal_x, goal_y = episode[pilot.GOAL_X], episode[pilot.GOAL_Y]
    heading, radius_mm = episode[pilot.START_HEADING], episode[pilot.RADIUS_MM]
    max_decisions = episode[pilot.MAX_DECISIONS]
    start(brain, seed, brain[STATUS][LEARNING])
    aim(brain, x_mm, y_mm, heading, goal_x, goal_y, radius_mm, max_decisions)


@hot
def observe(brain: Brain, left_counts: int, right_counts: int, rate: int, cliffs: int) -> bool:
    """End a slot, and return whether to decide now.

    It takes the encoders' counts in the slot, the gyro's rate or NO_RATE, and the cliffs' bits.
    """
    status, senses = brain[STATUS], brain[SENSES]
    pose, way = brain[POSE], brain[WAY_BACK]
    senses[sensing.CLIFFS] = cliffs
    turned = odometry.update(pose, left_counts, right_counts)
    if brain[GYRO][gyro.STATE]:
        gyro.zero(brain[GYRO], rate, 0 if left_counts or right_counts or cliffs else 1)
        odometry.correct(pose, gyro.correction(brain[GYRO], rate, pose[odometry.TURNED]))
    askew = retrace.note(way, pose)
    if status[_WAITING]:
        if status[_WAITING] > 1 or brain[GYRO][gyro.STATE] != gyro.ZEROING:
            status[_WAITING] -= 1
        return status[_WAITING] == 0
    if status[ACTION] == actions.BACK:
        complete = motion.back(brain[MOTION], askew) or retrace.done(way)
    else:
        complete = (
            motion.advance(brain[MOTION], turned) or reflex.new_cliffs(brain[REFLEX], senses) != 0
        )
    # Danger does not wait for the action to end.
    if status[_STALLED] or (senses[sensing.BLIND] and status[ACTION] != actions.STOP):
        return True
    return complete or (senses[sensing.ALARMS] != 0 and status[LAYER] != actions.REFLEX)


@jit
def regulate(brain: Brain, left_counts: int, right_counts: int) -> None:
    left = speed.regulate(brain[WHEELS], speed.LEFT, left_mm_s(brain), left_counts)
    if speed.regulate(brain[WHEELS], speed.RIGHT, right_mm_s(brain), right_counts) or left:
        brain[STATUS][_STALLED] = 1


@hot
def decide(brain: Brain) -> None:
    """Begin the next action. The status array then tells which, and who chose it."""
    if brain[STATUS][AIMED]:
        _seek_goal(brain, _NO_TUTOR)
    else:
        roam(brain)


@jit
def roam(brain: Brain) -> None:
    """`decide` for a brain with no goal. Training calls it, and so never compiles FSλL."""
    if not _reflex_acts(brain, 0):
        _lcs_acts(brain)


@jit
def obey(brain: Brain, action: int) -> None:
    """In place of `decide`: take `action` from outside, unless the reflex overrides it."""
    if brain[STATUS][AIMED]:
        _seek_goal(brain, action)
    elif not _reflex_acts(brain, 0):
        lcs.end_cycle(brain[RULES])
        _begin(brain, action, actions.TUTOR)


@inline
def decision(brain: Brain) -> int:
    """The latest, in a byte."""
    return actions.decision(brain[STATUS][LAYER], brain[STATUS][ACTION])


@hot
def left_mm_s(brain: Brain) -> int:
    return motion.forward_mm_s(brain[MOTION]) - motion.swing_mm_s(brain[MOTION])


@hot
def right_mm_s(brain: Brain) -> int:
    return motion.forward_mm_s(brain[MOTION]) + motion.swing_mm_s(brain[MOTION])


@jit
def _drop_goal(brain: Brain) -> None:
    brain[STATUS][AIMED] = 0
    fsl.reset(brain[FUZZY_RULES])
    trail.reset(brain[ROUTE])
    prior.reset(brain[STEERING])
    pilot.reset(brain[EPISODE])


@jit
def _seek_goal(brain: Brain, tutored: int) -> None:
    status, senses, episode = brain[STATUS], brain[SENSES], brain[EPISODE]
    rules, route, steering = brain[FUZZY_RULES], brain[ROUTE], brain[STEERING]
    if not status[ENDED]:
        halted = status[ACTION] == actions.STOP and status[LAYER] == actions.REFLEX
        status[ENDED] = pilot.supervise(episode, brain[POSE], status[DECISIONS], halted)
        if status[ENDED]:
            pilot.finish(episode, rules, route, status[ENDED])
    if status[ENDED]:
        lcs.end_cycle(brain[RULES])
        _begin(brain, actions.STOP, actions.FSL)
        return
    nearest_mm = prior.sense(steering, senses, episode[pilot.TRAVEL_MM])
    pilot.advance(episode, rules, route, steering, brain[RANDOM])
    action = pilot.steer(episode, rules, route, steering, sensing.leftward_mm(senses))
    failures = status[FAILURES]
    if _reflex_acts(brain, steering[prior.DODGE]):
        if status[ENDED]:
            pilot.finish(episode, rules, route, status[ENDED])
        bumped = status[FAILURES] != failures or status[ACTION] == actions.BACK
        episode[pilot.BUMPS] += 1 if bumped else 0
    elif tutored != _NO_TUTOR:
        episode[pilot.OVERRULED] += 1
        episode[pilot.STRAYED] = 1
        lcs.end_cycle(brain[RULES])
        _begin(brain, tutored, actions.TUTOR)
    elif nearest_mm < _LCS_BELOW_MM and brain[RULES][lcs.COUNT]:
        episode[pilot.OVERRULED] += 1
        _lcs_acts(brain)
    else:
        lcs_credit.reinforce(brain[RULES], sensing.reinforcement(senses))
        lcs.end_cycle(brain[RULES])
        _begin(brain, action, actions.FSL)


@hot
def _lcs_acts(brain: Brain) -> None:
    senses = brain[SENSES]
    state = senses[sensing.STATE]
    if brain[STATUS][LEARNING] & LEARN_LCS:
        action = lcs_learning.explore(
            brain[RULES], brain[RANDOM], state, sensing.reinforcement(senses)
        )
    else:
        action = lcs.choose(brain[RULES], state)
    _begin(brain, action, actions.LCS)


@hot
def _reflex_acts(brain: Brain, side: int) -> bool:
    status, senses = brain[STATUS], brain[SENSES]
    driven = 0 if status[ACTION] == actions.STOP else brain[MOTION][motion.SLOTS]
    verdict = stuck.judge(brain[WATCH], senses, driven, status[_STALLED], status[AIMED])
    status[_STALLED] = 0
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
    lcs.end_cycle(brain[RULES])
    _begin(brain, action, actions.REFLEX)
    return True


@hot
def _begin(brain: Brain, action: int, layer: int) -> None:
    status = brain[STATUS]
    status[ACTION] = action
    status[LAYER] = layer
    status[DECISIONS] = (status[DECISIONS] + 1) & _COUNTER_MASK
    motion.begin(brain[MOTION], action)
