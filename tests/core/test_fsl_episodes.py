"""The supervisor, the three layers, and the best route, on readings that a test chooses."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from trundle.policy import Policy, Rule, load_policy
from trundle.policy.brain import make_brain, policy_of
from trundle.rover import load_rover
from trundle_core import (
    actions,
    controller,
    exercise,
    gyro,
    odometry,
    parts,
    protocol,
    rehearsal,
    sensing,
    trail,
)
from trundle_core.settings import RouteLearning

ROVER = load_rover()
CLEAR = [sensing.NOTHING] * 8
COUNTS_A_MM_S = sensing.SLOT_MS / 1e6 / ROVER.wheels.count_m[0]
STEADY = Policy(route_learning=RouteLearning(epsilon=0))


def aimed(policy=STEADY, goal_mm=(2000, 0), limit=1000, learning=parts.LEARN_FSL):
    brain = make_brain(policy, ROVER)
    controller.start(brain, 1, learning)
    rehearsal.direct(brain, (0, 0, 0, *goal_mm, 300, limit), on_plan=False)
    return brain


def decide(brain, readings_mm=CLEAR, tutored=None):
    """Roll as the brain asks, up to its next decision. Returns the layer and the action."""
    senses, deciding = brain[parts.SENSES], False
    while not deciding:
        for sensor, reading_mm in enumerate(readings_mm):
            sensing.record(senses, sensor, reading_mm)
        speeds = controller.left_mm_s(brain), controller.right_mm_s(brain)
        deciding = controller.observe(
            brain, *(round(v * COUNTS_A_MM_S) for v in speeds), gyro.NO_RATE, 0
        )
    controller.decide(brain) if tutored is None else controller.obey(brain, tutored)
    decision = controller.decision(brain)
    return actions.layer_of(decision), actions.action_of(decision)


def ending(brain, readings_mm=CLEAR):
    while not brain[parts.STATUS][parts.ENDED]:
        decide(brain, readings_mm)
    return brain[parts.STATUS][parts.ENDED]


@pytest.mark.parametrize("goal_mm", [(2000, 0), (-1500, 200), (300, -2500)])
def test_it_stops_in_the_middle_of_the_goal_and_stays(goal_mm):
    brain = aimed(goal_mm=goal_mm)
    assert ending(brain) == protocol.ARRIVED
    pose, learned = brain[parts.POSE], policy_of(brain)
    assert (odometry.x_mm(pose), odometry.y_mm(pose)) == pytest.approx(goal_mm, abs=80)
    assert learned.route.best_mm == pytest.approx(np.hypot(*goal_mm), rel=0.04)
    assert {decide(brain) for _ in range(5)} == {(actions.FSL, actions.STOP)}
    assert policy_of(brain) == learned


def test_the_step_limit_ends_an_episode_and_keeps_no_route():
    brain = aimed(limit=20)
    assert ending(brain) == protocol.GAVE_UP
    assert brain[parts.STATUS][parts.DECISIONS] == 21
    route = policy_of(brain).route
    assert (route.episodes, route.best_cm) == (1, ())


@pytest.mark.parametrize("readings_mm", [[sensing.DEAD] * 8, [100] * 8], ids=["blind", "boxed in"])
def test_an_unexpected_event_ends_an_episode(readings_mm):
    brain = aimed()
    assert ending(brain, readings_mm) in (protocol.GAVE_UP, protocol.STUCK)
    assert brain[parts.STATUS][parts.DECISIONS] < 120


def test_a_moments_blindness_does_not():
    brain = aimed()
    assert decide(brain, [sensing.DEAD] * 8) == (actions.REFLEX, actions.STOP)
    assert ending(brain) == protocol.ARRIVED


def test_each_layer_overrides_the_one_below():
    brain = aimed(replace(STEADY, rules=(Rule(0, 0, actions.RIGHT60),)))
    assert decide(brain) == (actions.FSL, actions.AHEAD)
    assert decide(brain, [110, *CLEAR[1:]]) == (actions.LCS, actions.RIGHT60)
    assert decide(brain, [110, *CLEAR[1:]], actions.LEFT30) == (actions.TUTOR, actions.LEFT30)
    assert decide(brain, [110, 110, *CLEAR[2:]], actions.AHEAD)[0] == actions.REFLEX


def test_it_learns_from_the_action_really_taken():
    brain = aimed(
        replace(STEADY, route_learning=RouteLearning(epsilon=0, trust_mm=9000)), (0, -9000)
    )
    for _ in range(40):
        decide(brain, tutored=actions.AHEAD)  # square to the left of the goal's bearing
    tried = np.array([rule.q_mm for rule in policy_of(brain).route.rules]).any(axis=0)
    assert tried.tolist() == [action == actions.LEFT60 for action in range(5)]


def test_a_route_is_ignored_for_another_goal_and_replaced_only_by_learning():
    brain = aimed()
    ending(brain)
    learned = policy_of(brain)
    for learning in 0, parts.LEARN_FSL:
        brain = aimed(learned, (0, 2000), learning=learning)
        assert ending(brain) == protocol.ARRIVED
        assert policy_of(brain).route.goal_mm == ((0, 2000) if learning else (2000, 0))


def test_an_episode_stopped_from_outside_leaves_nothing_but_its_policy():
    used, scene = aimed(load_policy("default"), (20_000, 0)), exercise.create()
    exercise.start(scene, 5)
    for _ in range(150):
        exercise.next_decision(used, scene)
    new = make_brain(policy_of(used), ROVER)
    for brain in used, new:
        controller.start(brain, 3, parts.LEARN_FSL)
        rehearsal.direct(brain, (0, 0, 0, 20_000, 0, 300, 500), on_plan=False)
    assert policy_of(used).route.rules
    assert rehearsal.digest(used[parts.FUZZY_RULES :]) == rehearsal.digest(new[parts.FUZZY_RULES :])


def test_the_exercise_goes_through_many_episodes_and_all_layers():
    brain, scene = aimed(load_policy("default"), limit=200), exercise.create()
    exercise.start(scene, 1)
    layers = {actions.layer_of(exercise.next_decision(brain, scene)) for _ in range(20_000)}
    assert layers == {actions.REFLEX, actions.LCS, actions.FSL}
    assert policy_of(brain).route.episodes > 24


def walked(*corners_cm):
    route = trail.create()
    for one, other in pairwise(corners_cm):
        for x, y in np.linspace(one, other, int(np.hypot(*np.subtract(other, one)) / 3)).tolist():
            trail.extend(route, round(x), round(y))
    return route


def test_a_trail_drops_its_loops():
    route = walked((-400, 0), (-100, 0), (-100, 150), (-200, 150), (-200, 10), (0, 0))
    assert trail.length_mm(route) == pytest.approx(4000, rel=0.08)


def test_a_full_trail_is_thinned_not_cut():
    route = walked((-9000, -6000), (0, -6000), (0, 0))
    trail.keep(route, trail.length_mm(route))
    assert route[trail.BEST_MM] == pytest.approx(150_000, rel=0.02)
    assert route[trail.BEST :][:2].tolist() == [-9000, -6000]
