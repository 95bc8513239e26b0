"""The route learner at the edges of its ranges, on 32-bit MicroPython with the heap locked."""

from dataclasses import replace

import pytest

from benchmarks.locked import run_locked
from trundle.experiments.fsl.methods import PAPER
from trundle.grounds import Point, Pose
from trundle.link.orders import Order
from trundle.policy import load_policy
from trundle.policy.brain import make_brain
from trundle.policy.model import FuzzyRule, Route, RouteLearning
from trundle.rover import load_rover
from trundle.runs.task import Task
from trundle_core import exercise, fsl, parts, rehearsal
from trundle_core.settings import ONE, PLACE, RANGES, SOFTMAX

DECISIONS = 3000
MOST = RouteLearning(PLACE, SOFTMAX, 1, 1, 1, *[ONE] * 4, 0, 0xFFFF, 0, 0xFFFF, 0xFFFF)
FARTHEST = Route(
    goal_mm=(-3_300_000, 3_600_000),
    spacing_mm=0xFFFF,
    episodes=fsl.MAX_EPISODES,
    rules=tuple(FuzzyRule(number, (32767, -32768) * 2 + (9,)) for number in range(fsl.MAX_RULES)),
    best_cm=((-30_000, 0), *[(32_000, -32_000), (-32_000, 32_000)] * 47),
    best_mm=1 << 28,
)
NEAR = Task(Pose(0, 0, 0), Point(1, 0.5), 0.3, 120)
CASES = {
    "paper": (PAPER, None, NEAR),
    "crisp": (PAPER._replace(fuzzy=0, prior=0, selection=SOFTMAX), None, NEAR),
    "strongest": (MOST._replace(inputs=RANGES), None, NEAR),
    "farthest": (MOST, FARTHEST, Task(Pose(-3600, 3600, 180), Point(-3300, 3600), 10, 400)),
}


@pytest.mark.parametrize("viper", [True, False], ids=["viper", "bytecode"])
@pytest.mark.parametrize("case", CASES)
def test_nothing_overflows_or_allocates(case, viper):
    settings, route, task = CASES[case]
    policy = replace(load_policy("default"), route_learning=settings, route=route)
    order = Order(learning=parts.LEARN_LCS | parts.LEARN_FSL, seed=2, task=task)
    brain, scene = make_brain(policy, load_rover("home")), exercise.create()
    rehearsal.follow(brain, order.fields())
    exercise.start(scene, order.seed)
    for _ in range(DECISIONS):
        exercise.next_decision(brain, scene)
    assert run_locked(viper, policy, order, DECISIONS)["digest"] == rehearsal.digest(brain)
    assert all(-(1 << 30) <= min(array) <= max(array) < 1 << 30 for array in brain)
