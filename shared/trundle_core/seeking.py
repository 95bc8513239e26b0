"""Making for a goal by odometry alone, with no plan."""

from . import actions, fsl, layers, lcs, pilot, prior, reflex, sensing, tour, trail
from .declare import Brain, const
from .native import jit
from .parts import (
    ACTION,
    DECISIONS,
    ENDED,
    EPISODE,
    FAILURES,
    FUZZY_RULES,
    LAYER,
    LEARN_FSL,
    LEARNING,
    POSE,
    RANDOM,
    REFLEX,
    ROUTE,
    RULES,
    SENSES,
    STATUS,
    STEERING,
    TOUR,
)
from .protocol import ARRIVED

NO_TUTOR = const(-1)


@jit
def drop_goal(brain: Brain) -> None:
    fsl.reset(brain[FUZZY_RULES])
    trail.reset(brain[ROUTE])
    prior.reset(brain[STEERING])
    pilot.reset(brain[EPISODE])


@jit
def take_goal(brain: Brain) -> None:
    """Make the tour's next goal the episode's."""
    drop_goal(brain)
    goals, episode = brain[TOUR], brain[EPISODE]
    at = tour.goal(goals[tour.REACHED])
    episode[pilot.GOAL_X], episode[pilot.GOAL_Y] = goals[at], goals[at + 1]
    episode[pilot.RADIUS_MM] = goals[tour.RADIUS_MM]
    episode[pilot.MAX_DECISIONS] = goals[tour.MAX_DECISIONS]
    pilot.take_up(episode, brain[POSE])


@jit
def begin_leg(brain: Brain) -> None:
    """A policy holds one route, so it learns none on a tour of several."""
    take_goal(brain)
    learning = brain[STATUS][LEARNING] & LEARN_FSL if brain[TOUR][tour.COUNT] == 1 else 0
    pilot.begin(brain[EPISODE], brain[FUZZY_RULES], brain[ROUTE], learning)


@jit
def supervise(brain: Brain) -> int:
    status = brain[STATUS]
    halted = status[ACTION] == actions.STOP and status[LAYER] == actions.REFLEX
    return pilot.supervise(brain[EPISODE], brain[POSE], status[DECISIONS], halted)


@jit
def goes_on(brain: Brain) -> bool:
    """If it has arrived, and has another goal, the run has not ended after all."""
    status, goals = brain[STATUS], brain[TOUR]
    if status[ENDED] != ARRIVED:
        return False
    goals[tour.REACHED] += 1
    if goals[tour.REACHED] < goals[tour.COUNT]:
        status[ENDED] = 0
    return not status[ENDED]


@jit
def reflex_acts(brain: Brain, side: int) -> bool:
    """It counts the step's bumps too."""
    status = brain[STATUS]
    failures = status[FAILURES]
    acted = layers.reflex_acts(brain, side)
    if acted and (status[FAILURES] != failures or status[ACTION] == actions.BACK):
        brain[EPISODE][pilot.BUMPS] += 1
    return acted


@jit
def decide(brain: Brain, tutored: int) -> None:
    status, senses, episode = brain[STATUS], brain[SENSES], brain[EPISODE]
    rules, route, steering = brain[FUZZY_RULES], brain[ROUTE], brain[STEERING]
    if not status[ENDED]:
        status[ENDED] = supervise(brain)
        if status[ENDED]:
            pilot.finish(episode, rules, route, status[ENDED])
        if goes_on(brain):
            begin_leg(brain)
    if status[ENDED]:
        layers.overrule(brain, actions.STOP, actions.FSL)
        return
    nearest_mm = prior.sense(steering, senses, episode[pilot.TRAVEL_MM])
    pilot.advance(episode, rules, route, steering, brain[RANDOM])
    action = pilot.steer(episode, rules, route, steering, sensing.leftward_mm(senses))
    if reflex_acts(brain, steering[prior.DODGE]):
        if status[ENDED]:
            pilot.finish(episode, rules, route, status[ENDED])
    elif tutored != NO_TUTOR:
        episode[pilot.OVERRULED] += 1
        episode[pilot.STRAYED] = 1
        layers.overrule(brain, tutored, actions.TUTOR)
    elif nearest_mm < layers.LCS_BELOW_MM and brain[RULES][lcs.COUNT]:
        episode[pilot.OVERRULED] += 1
        layers.lcs_acts(brain)
    else:
        layers.fsl_acts(brain, actions.AHEAD if reflex.forbids(brain[REFLEX], action) else action)
