"""The core gives the host's results on 32-bit MicroPython, with the heap locked."""

import random
from dataclasses import replace

import pytest

from benchmarks.locked import run_locked
from benchmarks.workloads import DRIVING, ROUTING, random_rules, rehearsed
from trundle.link.rehearsal import sample_errand
from trundle.policy import Learning, Policy, load_policy
from trundle_core import lcs, rng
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
    "errand": (load_policy("default"), sample_errand()),
}


@pytest.mark.parametrize("viper", [True, False], ids=["viper", "bytecode"])
@pytest.mark.parametrize("case", CASES)
def test_same_decisions_and_state_as_the_host(case, viper):
    policy, order = CASES[case]
    count = DECISIONS // 4 if order.errand else DECISIONS
    decisions, digest = rehearsed(policy, order, count)
    theirs = run_locked(viper, policy, order, count)
    assert len(set(decisions)) > 4
    assert theirs["decisions"] == decisions.hex()
    assert theirs["digest"] == digest
