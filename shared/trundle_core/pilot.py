"""An episode: the supervisor that ends it, and Table I's loop within it.

The learner takes a step each stride of a few decisions. A step's action is a bearing, and every
decision steers for that. With RANGES as inputs the five bearings are the paper's turns from the
heading. With PLACE, the first is along the best route, or at the goal while there is none, and
the others are detours to either side of the goal.
"""

from typing import Any

from . import fixed, fsl, odometry, plane, prior, rng, trail
from .actions import AHEAD, RIGHT60, RULE_ACTIONS
from .declare import Layout, const, ptr32
from .native import inline, jit, words
from .protocol import ARRIVED, GAVE_UP
from .settings import FSL, PLACE, RANGES

MAX_REACH_MM = const(320000)  # from the goal, along each axis

# Each action's bearing, to the left. The order is that of `actions`.
_TURN_STEP = const(odometry.TURN // 12)
_DETOUR_STEP = const(odometry.TURN // 8)

_FINEST_SPACING_MM = const(300)
_COARSEST_SPACING_MM = const(30000)
_MIDDLE_MM = const(60)
SAME_GOAL_MM = const(100)
_SAME_START_CM = const(50)
_LONGEST_STRIDE = const(24)  # in decisions, for a rover that only spins
_LONGEST_HALT = const(8)  # in decisions; a sensor may be blind for a moment
_MAX_TRUST_MM = const(60000)
_TRUST_DOUBLES = const(16)  # when the square of the number of episodes has reached this
_TRUST_EPISODES = const(100)  # no more count, which keeps the product below 2^30
_MOST_BAULKS = const(16)  # after so many, anywhere in the goal will do
_LONGEST_TRAVEL_MM = const(8191)  # between two decisions
_BLOCKED_EXCESS = const(8)  # a best route that proves longer by one part in so many is blocked
_FAILED_EXCESS = const(4)  # and an episode that never arrives counts as this much longer

# The task.
_array = Layout()
GOAL_X = _array.word()
GOAL_Y = _array.word()
RADIUS_MM = _array.word()
MAX_DECISIONS = _array.word()

_LEARNING = _array.word()
_FAMILIAR = _array.word()  # the rules were learned for this goal
_GUIDED = _array.word()  # and the best route begins at this start
_X = _array.word()  # from the goal
_Y = _array.word()
_HEADING = _array.word()
_PATH_MM = _array.word()
TRAVEL_MM = _array.word()  # since the last decision
DISTANCE_MM = _array.word()
_HALTS = _array.word()
STRAYED = _array.word()  # the learner or a tutor has left the best route in this episode
_BAULKS = _array.word()
STEPS = _array.word()

# The step in hand.
_ACTION = _array.word()
_FROM_X = _array.word()
_FROM_Y = _array.word()
_FROM_HEADING = _array.word()
_FROM_DISTANCE_MM = _array.word()
STRIDE_MM = _array.word()
DECISIONS = _array.word()
GAINED_MM = _array.word()  # along the plan's way
OVERRULED = _array.word()  # decisions that the LCS or a tutor made
BUMPS = _array.word()
_WORDS = _array.size


@inline
def reward(gained: Any, driven: Any, bumps: Any, bump_cost: Any) -> Any:
    """Driving and bumps cost, and getting nearer to the goal repays. The host passes arrays too."""
    return gained - driven - bumps * bump_cost


@inline
def _cm(millimetres: int) -> int:
    return (millimetres + 5) // 10


def create() -> ptr32:
    return words(_WORDS)


@jit
def reset(episode: ptr32) -> None:
    fixed.zero(episode, 0, _WORDS)


@jit
def take_up(episode: ptr32, pose: ptr32) -> None:
    """Take up the task that the array holds, from here."""
    episode[_PATH_MM] = odometry.path_mm(pose)
    locate(episode, pose)


@jit
def begin(episode: ptr32, rules: ptr32, route: ptr32, learning: int) -> None:
    """After `take_up`, with no plan. Learning for a new goal forgets the old one."""
    moved_mm = abs(rules[fsl.GOAL_X] - episode[GOAL_X]) + abs(rules[fsl.GOAL_Y] - episode[GOAL_Y])
    familiar = rules[fsl.SPACING_MM] > 0 and moved_mm <= SAME_GOAL_MM
    if learning and not familiar:
        fsl.forget(rules)
        trail.forget(route)
        rules[fsl.GOAL_X] = episode[GOAL_X]
        rules[fsl.GOAL_Y] = episode[GOAL_Y]
        spacing_mm = max(episode[DISTANCE_MM] // (fsl.PLACE_SETS // 2), _FINEST_SPACING_MM)
        rules[fsl.SPACING_MM] = min(spacing_mm, _COARSEST_SPACING_MM)
    episode[_LEARNING] = learning
    episode[_FAMILIAR] = 1 if familiar or learning else 0
    if familiar and route[trail.BEST_POINTS] and rules[FSL.keep_route]:
        dx, dy = route[trail.BEST] - _cm(episode[_X]), route[trail.BEST + 1] - _cm(episode[_Y])
        episode[_GUIDED] = 1 if plane.hypotenuse(dx, dy) <= _SAME_START_CM else 0


@jit
def locate(episode: ptr32, pose: ptr32) -> None:
    episode[_X] = min(max(odometry.x_mm(pose) - episode[GOAL_X], -MAX_REACH_MM), MAX_REACH_MM)
    episode[_Y] = min(max(odometry.y_mm(pose) - episode[GOAL_Y], -MAX_REACH_MM), MAX_REACH_MM)
    episode[_HEADING] = odometry.heading(pose)
    episode[DISTANCE_MM] = plane.hypotenuse(episode[_X], episode[_Y])
    travel_mm = (odometry.path_mm(pose) - episode[_PATH_MM]) % odometry.PATH_WRAP_MM
    if travel_mm > _LONGEST_TRAVEL_MM:
        travel_mm = 0  # a spin has crept backward
    episode[TRAVEL_MM] = travel_mm
    episode[_PATH_MM] = odometry.path_mm(pose)
    episode[STRIDE_MM] += travel_mm


@jit
def supervise(episode: ptr32, pose: ptr32, decisions: int, halted: bool) -> int:
    """The paper's three ends: the goal, the step limit, and an unexpected event. 0 goes on.

    Odometry drifts, so the rover makes for the middle of the goal. Each decision inside the goal
    that gets it no nearer makes it less particular.
    """
    last_mm = episode[DISTANCE_MM]
    locate(episode, pose)
    distance_mm, radius_mm = episode[DISTANCE_MM], episode[RADIUS_MM]
    if distance_mm <= radius_mm:
        if distance_mm >= last_mm:
            episode[_BAULKS] += 1
        if distance_mm <= _MIDDLE_MM + episode[_BAULKS] * radius_mm // _MOST_BAULKS:
            return ARRIVED
    episode[_HALTS] = episode[_HALTS] + 1 if halted else 0
    if decisions >= episode[MAX_DECISIONS] or episode[_HALTS] >= _LONGEST_HALT:
        return GAVE_UP
    return 0


@jit
def advance(episode: ptr32, rules: ptr32, route: ptr32, steering: ptr32, random: ptr32) -> None:
    """Once a stride is complete, learn from it and choose the next."""
    if episode[_LEARNING]:
        trail.extend(route, _cm(episode[_X]), _cm(episode[_Y]))
    if striding(episode, rules):
        return
    learning = episode[_LEARNING] and episode[STEPS]
    last_mm = _mark(episode, rules, route) if learning else 0
    action = 0
    # Without learning there is nothing to gain by leaving the best route.
    if episode[_LEARNING] or (episode[_FAMILIAR] and not episode[_GUIDED]):
        _fuzzify(episode, rules, steering)
        table_one = rules[FSL.prior] and rules[FSL.inputs] == RANGES
        proposed = prior.nearest_action(prior.infer(steering, 0)) if table_one else 0
        action = _select(rules, random, proposed, episode[_LEARNING])
        if learning:
            next_mm = fsl.value(rules, proposed if table_one else action)
            fsl.learn(rules, _reward_mm(episode, rules), next_mm, last_mm)
    episode[STRAYED] |= action
    begin_step(episode, action)


@jit
def striding(episode: ptr32, rules: ptr32) -> bool:
    """Count a decision, and return whether the step in hand goes on."""
    episode[DECISIONS] += 1
    short = episode[STRIDE_MM] < rules[FSL.stride_mm] and episode[DECISIONS] < _LONGEST_STRIDE
    return short and episode[STEPS] > 0


@jit
def begin_step(episode: ptr32, action: int) -> None:
    episode[STEPS] += 1
    episode[_ACTION] = action
    episode[_FROM_X] = episode[_X]
    episode[_FROM_Y] = episode[_Y]
    episode[_FROM_HEADING] = episode[_HEADING]
    episode[_FROM_DISTANCE_MM] = episode[DISTANCE_MM]
    fixed.zero(episode, STRIDE_MM, _WORDS)


@jit
def steer(episode: ptr32, rules: ptr32, route: ptr32, steering: ptr32, leftward_mm: int) -> int:
    """The core's action that best keeps to this step's bearing or, in the goal, to its middle."""
    if episode[DISTANCE_MM] <= episode[RADIUS_MM]:
        wanted = plane.turn(episode[_HEADING], homeward(episode))
    else:
        wanted = plane.turn(episode[_HEADING], _bearing(episode, rules, route, episode[_ACTION]))
    if rules[FSL.prior]:
        wanted = prior.commit(steering, wanted, episode[TRAVEL_MM], leftward_mm)
        wanted = prior.infer(steering, wanted)
    return prior.nearest_action(wanted)


@jit
def finish(episode: ptr32, rules: ptr32, route: ptr32, ended: int) -> None:
    """Learn from the last step, and keep the trail if it beats the best route."""
    if not episode[_LEARNING] or not episode[STEPS]:
        return
    rules[fsl.EPISODES] = min(rules[fsl.EPISODES] + 1, fsl.MAX_EPISODES)
    best_mm = route[trail.BEST_MM]
    length_mm = best_mm + best_mm // _FAILED_EXCESS
    if ended == ARRIVED:
        last_mm = _mark(episode, rules, route)
        fsl.learn(rules, _reward_mm(episode, rules) + rules[FSL.arrival_mm], 0, last_mm)
        length_mm = trail.length_mm(route)
    if not rules[FSL.keep_route]:
        return
    if ended == ARRIVED and (length_mm <= best_mm or not episode[_GUIDED]):
        trail.keep(route, length_mm)
    elif (
        episode[_GUIDED]
        and not episode[STRAYED]
        and length_mm - best_mm > best_mm // _BLOCKED_EXCESS
    ):
        # Followed faithfully, it proved far longer than its record: something is in the way.
        route[trail.BEST_MM] = min(length_mm, trail.MAX_MM)


@jit
def _fuzzify(episode: ptr32, rules: ptr32, steering: ptr32) -> None:
    fsl.begin_state(rules)
    if rules[FSL.inputs] == RANGES:
        for sector in range(prior.SECTORS):
            fsl.conjoin(rules, fsl.grade_range(steering[prior.RANGES + sector]), fsl.RANGE_SETS)
    else:
        fsl.conjoin(rules, fsl.grade_place(rules, episode[_X]), fsl.PLACE_SETS)
        fsl.conjoin(rules, fsl.grade_place(rules, episode[_Y]), fsl.PLACE_SETS)


@jit
def _select(rules: ptr32, random: ptr32, favoured: int, exploring: int) -> int:
    """The prior's action has a head start, which grows with each episode and with the distance."""
    for action in range(RULE_ACTIONS):
        fsl.value(rules, action)
    episodes = min(rules[fsl.EPISODES], _TRUST_EPISODES)
    trust_mm = rules[FSL.prior] * rules[FSL.trust_mm]
    trust_mm += trust_mm * episodes * episodes // _TRUST_DOUBLES
    trust_mm = min(trust_mm, _MAX_TRUST_MM) * max(rules[fsl.SPACING_MM] // _FINEST_SPACING_MM, 1)
    action = fsl.greedy(rules, favoured, min(trust_mm, _MAX_TRUST_MM))
    return fsl.explore(rules, action, rng.draw(random)) if exploring else action


@jit
def _mark(episode: ptr32, rules: ptr32, route: ptr32) -> int:
    """Lay the traces of the step just driven, and return its Q(s, a).

    If others made most of its decisions, its action is the one nearest to where they drove.
    """
    taken = episode[_ACTION]
    if 2 * episode[OVERRULED] > episode[DECISIONS]:
        driven = plane.bearing(episode[_X] - episode[_FROM_X], episode[_Y] - episode[_FROM_Y])
        least = plane.HALF_TURN
        for action in range(RULE_ACTIONS):
            off = abs(plane.turn(driven, _bearing(episode, rules, route, action)))
            if off < least:
                taken, least = action, off
    fsl.mark(rules, taken)
    return fsl.value(rules, taken)


@jit
def _reward_mm(episode: ptr32, rules: ptr32) -> int:
    """The paper's inputs do not tell where the goal is, so with them nothing is gained on it."""
    gained_mm = (
        episode[_FROM_DISTANCE_MM] - episode[DISTANCE_MM] if rules[FSL.inputs] == PLACE else 0
    )
    return int(reward(gained_mm, episode[STRIDE_MM], episode[BUMPS], rules[FSL.bump_mm]))


@jit
def _bearing(episode: ptr32, rules: ptr32, route: ptr32, action: int) -> int:
    steps = action - RIGHT60 if action > RIGHT60 else -action
    if rules[FSL.inputs] == RANGES:
        return episode[_FROM_HEADING] + steps * _TURN_STEP
    if episode[_GUIDED] and action == AHEAD:
        x, y = _cm(episode[_X]), _cm(episode[_Y])
        at = trail.lead(route, x, y, episode[STRAYED])
        if at:
            return plane.bearing(route[at] - x, route[at + 1] - y)
    return homeward(episode) + steps * _DETOUR_STEP


@jit
def homeward(episode: ptr32) -> int:
    return plane.bearing(-episode[_X], -episode[_Y])
