"""Driving with a plan: knowing how sure it is, and judging when to look, to arrive or to give up.

Two things make it unsure: the spread of the particles, and doubt, which readings that contradict
the plan raise and those that fit it lower.
"""

from . import (
    actions,
    beams,
    fixed,
    guide,
    gyro,
    layers,
    lessons,
    odometry,
    particles,
    pilot,
    plan,
    plane,
    rng,
    sarsa,
    seeking,
    values,
)
from .declare import Brain, Layout, const, ptr32
from .fixed import scale
from .native import jit, words
from .parts import (
    ACTION,
    AIMED,
    BEAMS,
    CHART,
    CLOUD,
    ENDED,
    EPISODE,
    ERRAND,
    FLOOD,
    FRAME,
    FUZZY_RULES,
    GUIDE,
    GYRO,
    LESSONS,
    POSE,
    RANDOM,
    REASON,
    SENSES,
    STATUS,
    VALUES,
)
from .protocol import ARRIVED, BLOCKED, LOST
from .settings import FSL

# Doubt, for each reading. A rover that spins under a chair meets the same legs again and again.
_STRAY = const(9)
_STRAY_SPINNING = const(4)
_THROUGH = const(100)
_FITTING = const(27)
_FIRST_DOUBT = const(250)
_SURE_DOUBT = const(700)  # it claims no goal with more
_UNSURE_DOUBT = const(1700)  # it stops to look
_LOST_DOUBT = const(5800)
_MISPLACED_DOUBT = const(1300)  # after so much, a way that seems shut may be some other wall

# Spread.
_MAPPING_MM = const(290)  # beyond it, what the sensors find is not put on the model
_UNSURE_MM = const(450)
_LOST_MM = const(900)
_SURE = const(520)  # at most, as a rate of the goal's radius
_MARGIN = const(1350)  # a rate of it must fit between the rover and the goal's edge

_DIRECT_MM = const(400)  # so near the goal, it steers straight for it
_LOOK_AGAIN_MM = const(1400)
_MOST_LOOKS = const(5)
_MOST_TRIES = const(75)  # decisions within the goal, but too near its edge
_MOST_BAULKS = const(11)
_LOOKOUTS = const(-1)
_DRIVING, _WEIGHING, _CENTRING = const(range(3))

_array = Layout()
DOUBT = _array.word()
_STAGE = _array.word()
_CHANGED = _array.word()  # the lessons, since the last flood began
_TARGET = _array.word()  # the goal's place, or _LOOKOUTS
_BEARING = _array.word()
_WORST_DOUBT = _array.word()
_LOOKS = _array.word()
_UNLOOKED_MM = _array.word()
_TRIES = _array.word()
_BAULKS = _array.word()
_END = _array.size


def create() -> ptr32:
    return words(_END)


@jit
def begin(brain: Brain) -> None:
    fixed.zero(brain[ERRAND], 0, _END)
    brain[ERRAND][DOUBT] = _FIRST_DOUBT
    lessons.fade(brain[LESSONS], brain[CHART])
    seeking.drop_goal(brain)
    values.reset(brain[FLOOD], brain[VALUES])
    beams.clear(brain[BEAMS])
    guide.reset(brain[GUIDE])
    particles.scatter(brain[CLOUD], rng.draw(brain[RANDOM]))
    particles.mark(brain[CLOUD], brain[POSE])


@jit
def begin_leg(brain: Brain) -> None:
    seeking.take_goal(brain)
    guide.reset(brain[GUIDE])
    fixed.zero(brain[ERRAND], _BEARING, _END)
    _make_for(brain, False)


@jit
def think(brain: Brain) -> None:
    """Weighing the particles takes three slots, and the flood has those that are left."""
    state, cloud, seen = brain[ERRAND], brain[CLOUD], brain[BEAMS]
    frame, chart, flood = brain[FRAME], brain[CHART], brain[FLOOD]
    pose, random = brain[POSE], brain[RANDOM]
    stage = state[_STAGE]
    if stage == _CENTRING:
        if particles.centre(cloud):
            particles.breed(cloud, rng.draw(random))
        east_mm, north_mm = particles.mean_mm(cloud, 0), particles.mean_mm(cloud, 1)
        odometry.shift(pose, east_mm, north_mm, particles.mean_angle(cloud))
    beams.note(seen, brain[SENSES], pose, frame, stage != _WEIGHING)
    if stage == _CENTRING:
        state[_STAGE] = _DRIVING
    elif stage == _WEIGHING:
        particles.weigh(cloud, seen, pose, frame, chart, 1)
        stray = _STRAY if brain[STATUS][ACTION] < actions.RULE_ACTIONS else _STRAY_SPINNING
        state[DOUBT] = max(state[DOUBT] + beams.misfit(seen, stray, _THROUGH, _FITTING), 0)
        state[_WORST_DOUBT] = max(state[_WORST_DOUBT], state[DOUBT])
        if cloud[particles.SPREAD_MM] < _MAPPING_MM and brain[FUZZY_RULES][FSL.keep_route]:
            state[_CHANGED] |= lessons.sight(brain[LESSONS], seen, frame)
        beams.clear(seen)
        state[_STAGE] = _CENTRING
    elif particles.move(cloud, pose, rng.draw(random), brain[GYRO][gyro.STATE] == gyro.IN_USE):
        particles.mark(cloud, pose)
        particles.weigh(cloud, seen, pose, frame, chart, 0)
        state[_STAGE] = _WEIGHING
    elif flood[values.WAITING]:
        values.back_up(flood, brain[VALUES], frame, chart, brain[LESSONS])
    elif state[_CHANGED] and brain[STATUS][AIMED]:
        state[_CHANGED] = 0
        if not values.begin(flood, brain[VALUES], frame, chart, state[_TARGET]):
            brain[STATUS][ENDED] = LOST if state[_TARGET] == _LOOKOUTS else BLOCKED


@jit
def decide(brain: Brain) -> None:
    status, state = brain[STATUS], brain[ERRAND]
    if not status[ENDED]:
        if state[DOUBT] > _LOST_DOUBT or brain[CLOUD][particles.SPREAD_MM] > _LOST_MM:
            status[ENDED] = LOST
        elif status[AIMED]:
            status[ENDED] = _supervise(brain)
            if seeking.goes_on(brain):
                begin_leg(brain)
    if status[ENDED]:
        status[REASON] = actions.FOLLOWING
        layers.overrule(brain, actions.STOP, actions.FSL)
        return
    wanted = plane.turn(odometry.heading(brain[POSE]), state[_BEARING]) if status[AIMED] else 0
    guide.act(brain, wanted, not status[AIMED] or brain[FLOOD][values.SETTLED] != 0)


@jit
def _make_for(brain: Brain, lookouts: bool) -> None:
    frame, episode = brain[FRAME], brain[EPISODE]
    u, v = plan.u_of(frame, episode[pilot.GOAL_X]), plan.v_of(frame, episode[pilot.GOAL_Y])
    brain[ERRAND][_TARGET] = _LOOKOUTS if lookouts else max(plan.nearest_place(frame, u, v), 0)
    brain[ERRAND][_CHANGED] = 1
    values.reset(brain[FLOOD], brain[VALUES])


@jit
def _supervise(brain: Brain) -> int:
    """Return how the leg has ended, or else set the bearing and return 0."""
    state, episode, pose = brain[ERRAND], brain[EPISODE], brain[POSE]
    ended = seeking.supervise(brain)
    if ended and ended != ARRIVED:
        return ended
    off = (odometry.heading(pose) - state[_BEARING]) & (odometry.TURN - 1)
    episode[pilot.GAINED_MM] += odometry.along(episode[pilot.TRAVEL_MM], odometry.cosine(pose, off))
    state[_UNLOOKED_MM] += episode[pilot.TRAVEL_MM]
    if brain[GUIDE][guide.LOOKING] or not brain[FLOOD][values.SETTLED]:
        return 0
    if state[_TARGET] != _LOOKOUTS and (ended or episode[pilot.DISTANCE_MM] < _DIRECT_MM):
        state[_BEARING] = pilot.homeward(episode)
        return _claim(brain) if ended else 0
    unsure = brain[CLOUD][particles.SPREAD_MM] > _UNSURE_MM or state[DOUBT] > _UNSURE_DOUBT
    if unsure and state[_UNLOOKED_MM] > _LOOK_AGAIN_MM:
        state[_UNLOOKED_MM] = 0
        guide.look(brain[GUIDE])
    return _follow(brain)


@jit
def _claim(brain: Brain) -> int:
    """It seems to be at the goal. If unsure it looks round, and after that goes to a lookout."""
    state, episode, spread_mm = brain[ERRAND], brain[EPISODE], brain[CLOUD][particles.SPREAD_MM]
    radius_mm = episode[pilot.RADIUS_MM]
    if spread_mm <= scale(radius_mm, _SURE) and state[DOUBT] <= _SURE_DOUBT:
        if episode[pilot.DISTANCE_MM] + scale(spread_mm, _MARGIN) <= radius_mm:
            return ARRIVED
        state[_TRIES] += 1
        if state[_TRIES] < _MOST_TRIES:
            return 0
    state[_TRIES] = 0
    state[_LOOKS] += 1
    if state[_LOOKS] > _MOST_LOOKS:
        return LOST
    if state[_LOOKS] == 1:
        guide.look(brain[GUIDE])
    else:
        _make_for(brain, True)
    return 0


@jit
def _follow(brain: Brain) -> int:
    state, frame = brain[ERRAND], brain[FRAME]
    flood, table = brain[FLOOD], brain[VALUES]
    u = plan.u_of(frame, odometry.x_mm(brain[POSE]))
    v = plan.v_of(frame, odometry.y_mm(brain[POSE]))
    if not values.blend(flood, table, frame, u, v):
        state[DOUBT] += _THROUGH  # it takes itself to be within a wall
        return 0
    state[_BEARING] = plane.bearing(flood[values.EAST], flood[values.NORTH])
    if state[_TARGET] == _LOOKOUTS and values.value(table, flood[values.HERE]) == 0:
        guide.look(brain[GUIDE])
        _make_for(brain, False)
    elif not pilot.striding(brain[EPISODE], brain[FUZZY_RULES]):
        baulked = values.open_way(flood, table, frame, brain[LESSONS])
        if sarsa.learn(brain, u, v) or baulked:
            state[_CHANGED] = 1
        state[_BAULKS] += 1 if baulked else 0
        if state[_BAULKS] > _MOST_BAULKS:
            return BLOCKED if state[_WORST_DOUBT] < _MISPLACED_DOUBT else LOST
    return 0
