"""The core gives the host's results on 32-bit MicroPython, with the heap locked."""

import random
from dataclasses import replace

import pytest

from benchmarks.locked import run_locked
from benchmarks.workloads import DRIVING, ROUTING, random_rules
from trundle.policy import Learning, Policy, load_policy
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle_core import exercise, lcs, rehearsal, rng
from trundle_core.settings import FIXED, MAX_RULES, ROULETTE

DECISIONS = 6000
STRONGEST = [
    rule._replace(strength=lcs.MAX_STRENGTH)
    for rule in random_rules(MAX_RULES, random.Random(0), tested=0.03)
]
EXTREME = Learning(1024, 1024, 1024, 0, 1024, 1, population=MAX_RULES, shared_baseline=0)
CASES = {
    "default": (load_policy("default"), DRIVING),
    "covering": (Policy(learning=Learning(population=20, selection=ROULETTE)), DRIVING),
    "extreme": (Policy(tuple(STRONGEST), learning=EXTREME), replace(DRIVING, seed=rng.PERIOD - 1)),
    "fixed baseline": (
        Policy(tuple(STRONGEST), learning=EXTREME._replace(baseline_kind=FIXED)),
        DRIVING,
    ),
    "route": (
        load_policy("default"),
        ROUTING,
    ),
}


@pytest.mark.parametrize("viper", [True, False], ids=["viper", "bytecode"])
@pytest.mark.parametrize("case", CASES)
def test_same_decisions_and_state_as_the_host(case, viper):
    policy, order = CASES[case]
    brain, scene, decisions = (
        make_brain(policy, load_rover("home")),
        exercise.create(),
        bytearray(DECISIONS),
    )
    rehearsal.follow(brain, order.fields())
    exercise.start(scene, order.seed)
    rehearsal.rehearse(brain, scene, decisions)

    theirs = run_locked(viper, policy, order, DECISIONS)
    assert len(set(decisions)) > 4
    assert theirs["decisions"] == decisions.hex()
    assert theirs["digest"] == rehearsal.digest(brain)
