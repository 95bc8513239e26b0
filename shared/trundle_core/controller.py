"""The layers together, a slot at a time. Firmware and simulator both drive it like this:

    start(brain, seed, learning)
    set_down(brain, ...), add_goal(brain, ...) for each goal, and aim(brain, ...), or none of these
    every sensing.SLOT_MS, until brain[STATUS][ENDED] is set:
        for each sensor in sensing.due(brain[SENSES]): sensing.record(brain[SENSES], ...)
        if observe(brain, left_counts, right_counts, rate, cliffs): decide(brain)
        regulate(brain), and give each motor its `speed.power`
        think(brain)

The fast simulator takes the wheels to `left_mm_s` and `right_mm_s`. It needs `regulate` only
for encoders that give no direction.

Nothing allocates after `create`.
"""

from typing import Any

from . import (
    actions,
    beams,
    errand,
    footprints,
    fsl,
    guide,
    gyro,
    layers,
    lcs,
    lessons,
    motion,
    odometry,
    particles,
    pilot,
    plan,
    prior,
    protocol,
    recall,
    reflex,
    retrace,
    rng,
    sarsa,
    seeking,
    sensing,
    speed,
    stuck,
    tour,
    tow,
    trail,
    values,
)
from .declare import Brain
from .native import inline, jit, words
from .parts import (
    ACTION,
    AIMED,
    DECISIONS,
    ENDED,
    FAILURES,
    FOOTPRINTS,
    GYRO,
    LAYER,
    LEARNING,
    MARKS,
    MOTION,
    ON_PLAN,
    POSE,
    RANDOM,
    REASON,
    REFLEX,
    RULES,
    SENSES,
    STALLED,
    STATUS,
    STATUS_WORDS,
    TOUR,
    TOW,
    WAITING,
    WATCH,
    WAY_BACK,
    WHEELS,
)


def create(setup: dict[str, Any]) -> Brain:
    """A brain without a policy, for the rover that `setup` describes in integers."""
    # The largest first, while a board's heap is still in one piece.
    chart, rules, table = plan.create_chart(), fsl.create(), values.create_table()
    return (
        words(STATUS_WORDS),
        sensing.create(**setup["sensing"]),
        odometry.create(**setup["odometry"]),
        motion.create(**setup["motion"]),
        reflex.create(),
        lcs.create(),
        rng.create(),
        gyro.create(**setup["gyro"]),
        retrace.create(),
        stuck.create(),
        speed.create(**setup["speed"]),
        recall.create(**setup["recall"]),
        tow.create(),
        footprints.create(),
        rules,
        trail.create(),
        prior.create(),
        pilot.create(),
        words(tour.WORDS),
        errand.create(),
        plan.create_frame(),
        beams.create(**setup["beams"]),
        particles.create(),
        values.create_flood(),
        sarsa.create(),
        guide.create(),
        chart,
        lessons.create(),
        table,
    )


@jit
def start(brain: Brain, seed: int, learning: int) -> None:
    """Begin a run, standing still at the origin. `seed` is from 0 to rng.PERIOD - 1."""
    status = brain[STATUS]
    status[DECISIONS] = status[FAILURES] = status[ON_PLAN] = 0
    status[LEARNING] = learning
    odometry.place(brain[POSE], 0, 0, 0)
    rng.seed(brain[RANDOM], seed)
    retrace.reset(brain[WAY_BACK])
    footprints.reset(brain[FOOTPRINTS])
    resume(brain)


@jit
def resume(brain: Brain) -> None:
    """Go on from a standstill, with no goal. It still knows where it is."""
    status = brain[STATUS]
    status[ACTION] = actions.STOP
    status[LAYER] = actions.REFLEX
    status[ENDED] = status[AIMED] = status[STALLED] = status[REASON] = brain[TOUR][tour.COUNT] = 0
    status[WAITING] = brain[SENSES][sensing.SWEEP_SLOTS]
    sensing.forget(brain[SENSES])
    motion.begin(brain[MOTION], actions.STOP)
    reflex.reset(brain[REFLEX])
    recall.reset(brain[MARKS])
    tow.reset(brain[TOW], brain[POSE])
    lcs.reset(brain[RULES])
    gyro.reset(brain[GYRO])
    stuck.reset(brain[WATCH])
    speed.reset(brain[WHEELS])


@jit
def set_down(brain: Brain, x_mm: int, y_mm: int, heading: int) -> None:
    """Say where it stands: within 4 km of the origin, and the heading in odometry's angles."""
    odometry.place(brain[POSE], x_mm, y_mm, heading)
    retrace.reset(brain[WAY_BACK])
    recall.reset(brain[MARKS])
    tow.reset(brain[TOW], brain[POSE])
    goals = brain[TOUR]
    goals[tour.START_X], goals[tour.START_Y], goals[tour.START_HEADING] = x_mm, y_mm, heading


@jit
def use_plan(brain: Brain) -> None:
    """After `set_down`, and `plan.adopt`: from here on it finds its place on the plan."""
    brain[STATUS][ON_PLAN] = 1
    errand.begin(brain)


@jit
def add_goal(brain: Brain, x_mm: int, y_mm: int) -> None:
    goals = brain[TOUR]
    if goals[tour.COUNT] < tour.MAX_GOALS:
        at = tour.goal(goals[tour.COUNT])
        goals[at], goals[at + 1] = x_mm, y_mm
        goals[tour.COUNT] += 1


@jit
def aim(brain: Brain, radius_mm: int, max_decisions: int) -> None:
    """Make the run an episode, which ends when it has visited each goal."""
    goals = brain[TOUR]
    goals[tour.RADIUS_MM], goals[tour.MAX_DECISIONS] = radius_mm, max_decisions
    goals[tour.REACHED] = 0
    brain[STATUS][AIMED] = 1
    if brain[STATUS][ON_PLAN]:
        errand.begin_leg(brain)
    else:
        seeking.begin_leg(brain)


@jit
def repeat(brain: Brain, seed: int) -> None:
    """Begin the last run again, but for the seed."""
    status, goals = brain[STATUS], brain[TOUR]
    on_plan, count = status[ON_PLAN], goals[tour.COUNT]
    start(brain, seed, status[LEARNING])
    if on_plan or count:
        set_down(brain, goals[tour.START_X], goals[tour.START_Y], goals[tour.START_HEADING])
    if on_plan:
        use_plan(brain)
    if count:
        goals[tour.COUNT] = count
        aim(brain, goals[tour.RADIUS_MM], goals[tour.MAX_DECISIONS])


@jit
def observe(brain: Brain, left_counts: int, right_counts: int, rate: int, cliffs: int) -> bool:
    """End a slot, and return whether to decide now.

    It takes the encoders' counts in the slot, the gyro's rate or NO_RATE, and the cliffs' bits.
    """
    status, senses = brain[STATUS], brain[SENSES]
    pose, way = brain[POSE], brain[WAY_BACK]
    senses[sensing.CLIFFS] = cliffs | sensing.bumps(senses)
    left_counts = speed.count(brain[WHEELS], speed.LEFT, left_counts)
    right_counts = speed.count(brain[WHEELS], speed.RIGHT, right_counts)
    turned = odometry.update(pose, left_counts, right_counts)
    if brain[GYRO][gyro.STATE]:
        gyro.zero(brain[GYRO], rate, 0 if left_counts or right_counts or cliffs else 1)
        turned = _heed_gyro(brain, rate, turned)
    askew = retrace.note(way, pose)
    if status[WAITING]:
        if status[WAITING] > 1 or brain[GYRO][gyro.STATE] != gyro.ZEROING:
            status[WAITING] -= 1
        return status[WAITING] == 0
    if status[ACTION] == actions.BACK:
        complete = motion.back(brain[MOTION], askew) or retrace.done(way)
    else:
        complete = (
            motion.advance(brain[MOTION], turned) or reflex.new_cliffs(brain[REFLEX], senses) != 0
        )
    # Danger does not wait for the action to end.
    if not (
        complete
        or status[STALLED]
        or (senses[sensing.BLIND] and status[ACTION] != actions.STOP)
        or (senses[sensing.ALARMS] and status[LAYER] != actions.REFLEX)
    ):
        return False
    brain[REFLEX][reflex.THREAT] = recall.threat(brain[MARKS], senses, pose, status[AIMED])
    return True


@jit
def _heed_gyro(brain: Brain, rate: int, turned: int) -> int:
    """Correct the heading, and return the turn to steer by.

    With no encoders nothing else can tell a turn, or show that a wheel has jammed.
    """
    pose, state = brain[POSE], brain[GYRO]
    corrected = odometry.correct(pose, gyro.correction(state, rate, pose[odometry.TURNED]))
    if not brain[WHEELS][speed.CHANNELS]:
        if gyro.failed(state):
            brain[STATUS][ENDED] = protocol.DEAD_SENSOR
        elif state[gyro.STATE] == gyro.DISAGREED:
            brain[STATUS][ENDED] = protocol.STALLED
    return corrected if state[gyro.TRUST] == gyro.LEADING else turned


@jit
def regulate(brain: Brain) -> None:
    left = speed.regulate(brain[WHEELS], speed.LEFT, left_mm_s(brain))
    if speed.regulate(brain[WHEELS], speed.RIGHT, right_mm_s(brain)) or left:
        brain[STATUS][STALLED] = 1


@jit
def decide(brain: Brain) -> None:
    """Begin the next action. The status array then tells which, and who chose it."""
    if brain[STATUS][ON_PLAN]:
        errand.decide(brain)
    elif brain[STATUS][AIMED]:
        seeking.decide(brain, seeking.NO_TUTOR)
    else:
        roam(brain)


@jit
def roam(brain: Brain) -> None:
    """`decide` with no goal and no plan. A host that calls only this compiles far less."""
    if not layers.reflex_acts(brain, 0):
        layers.lcs_acts(brain)


@jit
def obey(brain: Brain, action: int) -> None:
    """In place of `decide`, with no plan: take `action`, unless the reflex overrides it."""
    if brain[STATUS][AIMED]:
        seeking.decide(brain, action)
    elif not layers.reflex_acts(brain, 0):
        layers.steer(brain, action, actions.TUTOR)


@jit
def think(brain: Brain) -> None:
    """The slow work on a plan. It comes last in a slot, so that the motors never wait for it."""
    if brain[STATUS][ON_PLAN] and not brain[STATUS][ENDED]:
        errand.think(brain)


@inline
def decision(brain: Brain) -> int:
    """The latest, in a byte."""
    return actions.decision(brain[STATUS][LAYER], brain[STATUS][ACTION], brain[STATUS][REASON])


@jit
def left_mm_s(brain: Brain) -> int:
    return motion.forward_mm_s(brain[MOTION]) - motion.swing_mm_s(brain[MOTION])


@jit
def right_mm_s(brain: Brain) -> int:
    return motion.forward_mm_s(brain[MOTION]) + motion.swing_mm_s(brain[MOTION])
