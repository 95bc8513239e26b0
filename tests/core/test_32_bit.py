"""The core gives the host's results on 32-bit MicroPython, with the heap locked."""

import random
from dataclasses import replace

import pytest

from tests.core.test_lcs import random_rules
from tests.support.locked import run_locked
from trundle.grounds import Point, Pose
from trundle.link.orders import Order
from trundle.policy import Learning, Policy, load_policy
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle.sim.goal import Task
from trundle_core import bench, controller, exercise, lcs, rng

DECISIONS = 6000
LEARN = Order(learning=controller.LEARN_LCS | controller.LEARN_FSL, seed=7)
STRONGEST = [
    rule._replace(strength=lcs.MAX_STRENGTH)
    for rule in random_rules(lcs.MAX_RULES, random.Random(0), tested=0.03)
]
EXTREME = Learning(1024, 1024, 1024, 0, 1024, 1, population=lcs.MAX_RULES, shared_baseline=0)
CASES = {
    "default": (load_policy("default"), LEARN),
    "covering": (Policy(learning=Learning(population=20, selection=lcs.ROULETTE)), LEARN),
    "extreme": (Policy(tuple(STRONGEST), learning=EXTREME), replace(LEARN, seed=rng.PERIOD - 1)),
    "fixed baseline": (
        Policy(tuple(STRONGEST), learning=EXTREME._replace(baseline_kind=lcs.FIXED)),
        LEARN,
    ),
    "route": (
        load_policy("default"),
        replace(LEARN, task=Task(Pose(-3, 2, 200), Point(-1, 3), 0.3, 200)),
    ),
}


@pytest.mark.parametrize("viper", [True, False], ids=["viper", "bytecode"])
@pytest.mark.parametrize("case", CASES)
def test_report_15_same_decisions_and_state_as_the_host(micropython32, case, viper):
    policy, order = CASES[case]
    brain, scene, decisions = (
        make_brain(policy, load_rover()),
        exercise.create(),
        bytearray(DECISIONS),
    )
    bench.follow(brain, order.fields())
    exercise.start(scene, order.seed)
    bench.rehearse(brain, scene, decisions)

    theirs = run_locked(micropython32, viper, policy, order, DECISIONS)
    assert len(set(decisions)) > 4
    assert theirs["decisions"] == decisions.hex()
    assert theirs["digest"] == bench.digest(brain)
