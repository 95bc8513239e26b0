"""What route learning achieves with the noisy rover, on fewer seeds than docs/results.md has."""

import math
from dataclasses import replace

import numpy as np
import pytest
import shapely

from tests.support.tools import outside_data
from trundle.experiments.fsl import arenas, barn, methods
from trundle.experiments.fsl.experiment import Experiment
from trundle.grounds import Point, Pose, load_ground
from trundle.grounds.ground import polygon_ground
from trundle.policy import load_policy
from trundle.routes.learner import Learner, learn_route, plan_task
from trundle.routes.shortest import shortest_m
from trundle.rover import load_rover
from trundle.runs.task import Task
from trundle.sim.evaluate import evaluate
from trundle_core.settings import RouteLearning

DEFAULT, ROVER, TRAP = load_policy("default"), load_rover(), load_ground("trap")
TASK = plan_task(TRAP, ROVER)
EXPERIMENT = Experiment(DEFAULT, ROVER, range(8), jobs=1)


@pytest.mark.parametrize("name", ["a1", "a2"])
def test_open_arenas(name):
    rivals = methods.SHIPPED, methods.PRIOR_ALONE, methods.PAPER_CRISP
    learner, prior, sarsa = (EXPERIMENT.measure(method, load_ground(name)) for method in rivals)
    assert np.median(learner.ratios[:, 2:]) <= min(1.3, np.median(prior.ratios[:, 2:]))
    assert learner.decisions.mean() <= 0.6 * sarsa.decisions.mean()


@pytest.mark.parametrize("size_m", [(1, 0.7), (2, 1.5), (3, 2)])
def test_traps_that_the_prior_wanders_in(size_m):
    experiment = replace(EXPERIMENT, seeds=range(30))  # in the largest, a third of the seeds miss
    learner, prior = (
        np.median(experiment.measure(method, arenas.u_trap(*size_m)).ratios[:, -1])
        for method in (methods.SHIPPED, methods.PRIOR_ALONE)
    )
    assert learner <= 1.25 < 1.45 < prior


def test_only_sarsa_finds_the_other_way_round():
    learner, without = (
        np.median(EXPERIMENT.measure(method, arenas.false_lead()).ratios[:, -1])
        for method in (methods.SHIPPED, methods.ROUTE_ALONE)
    )
    assert learner <= 1.25 < 1.5 < without


def test_with_the_papers_inputs_and_no_prior_it_learns_not_to_bump():
    unaided = methods.PAPER._replace(prior=0, gamma=922, bump_mm=1000)
    learning, frozen = (
        EXPERIMENT.measure(
            methods.Method("", unaided._replace(alpha=alpha)), load_ground("a1")
        ).bumps
        for alpha in (512, 0)
    )
    assert learning[:, 12:].mean() < 0.25 * frozen[:, 12:].mean()


def test_it_gets_past_a_box_and_the_route_moves_round_it():
    assert EXPERIMENT.recoveries(methods.SHIPPED, TRAP).max() <= 5
    ground = load_ground("empty")
    task = Task(Pose(0.5, 2, 0), Point(3.5, 2))
    straight, _ = learn_route(DEFAULT, ground, task)
    wall = shapely.box(1.9, 1.2, 2.1, 2.8)
    bent, _ = learn_route(straight, polygon_ground("walled", ground.floor - wall), task, 8)
    before, after = (
        shapely.LineString(np.divide(policy.route.best_cm, 100) + task.goal)
        for policy in (straight, bent)
    )
    assert before.intersects(wall)
    assert not after.intersects(wall)


def test_wild_exploration_never_loses_the_best_route():
    learned, _ = learn_route(DEFAULT, TRAP, TASK)
    wild = RouteLearning(epsilon=1024, trust_mm=0, stride_mm=100)
    explored, episodes = learn_route(replace(learned, route_learning=wild), TRAP, TASK, 10)
    assert max(episode.path_m for episode in episodes) > 8
    assert explored.route.best_mm <= learned.route.best_mm
    runs = evaluate(explored, [TRAP], runs=9, start=TASK.start, goal=TASK.goal, seconds=100)
    assert np.median([run.path_m for run in runs]) < 1.25 * shortest_m(TRAP, TASK, 0.1)


def test_the_true_pose_decides_whether_it_reached_the_goal():
    hall = polygon_ground("hall", shapely.box(0, -5, 16, 5))
    task = Task(Pose(1, 0, 0), Point(13, 0), 0.6)
    runs = evaluate(
        DEFAULT,
        [hall],
        runs=20,
        start=task.start,
        goal=task.goal,
        goal_radius_m=0.6,
        keep_traces=True,
    )
    assert {run.end for run in runs} == {"goal", "missed"}
    assert all(
        (run.end == "goal") == (math.dist(run.trace[-1].item()[1:3], task.goal) <= 0.6)
        for run in runs
    )
    assert all(run.kind == "route" and run.seconds < 70 for run in runs)


def test_the_shortest_path_round_a_post():
    ground = polygon_ground("post", shapely.box(-3, -3, 3, 3), [(0, 0, 0.5)])
    exact_m = 2 * math.sqrt(2**2 - 0.6**2) + 2 * 0.6 * math.asin(0.6 / 2)
    task = Task(Pose(-2, 0, 0), Point(2, 0), 0.3)
    assert shortest_m(ground, task, 0.1) == pytest.approx(exact_m - 0.3, abs=0.005)


def test_first_tries_on_held_out_barn_worlds():
    learner = Learner(DEFAULT)
    episodes = [
        learner.episode(world, barn.TASK, barn.SECONDS, learning=False)
        for world in barn.held_out_worlds(outside_data("barn/training-worlds.json"))[::4]
        for _ in range(8)
    ]
    assert np.mean([episode.claimed for episode in episodes]) >= 0.95
    assert np.mean([episode.passed for episode in episodes]) >= 0.78  # 84%, less 2 errors
