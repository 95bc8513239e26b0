"""The Xtensa and RISC-V code that a deploy ships computes what the host does."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from benchmarks.board import thinking_instructions
from benchmarks.emulator import disagreements, emulate
from benchmarks.leaves import record_calls
from benchmarks.mpy import viper_code
from benchmarks.processors import PROCESSORS
from benchmarks.workloads import (
    DRIVING,
    ROUTING,
    by_the_paper,
    hundred_rules,
    random_rules,
    rehearsed,
)
from trundle.grounds import Point, Pose
from trundle.link.rehearsal import sample_errand
from trundle.policy import Policy, Rule, load_policy
from trundle.runs.task import Task
from trundle_core import gyro
from trundle_core.settings import RANGES, RouteLearning

NEAR = Task(Pose(0, 0, 0), Point(0.9, 0), 0.3, 100)
each_processor = pytest.mark.parametrize("processor", PROCESSORS, ids=lambda each: each.march)


@pytest.fixture(scope="module")
def calls():
    recorded = []
    for policy, order, decisions in [
        (by_the_paper(hundred_rules()), DRIVING, 80),
        (by_the_paper(random_rules(100, random.Random(0), tested=0.67)), DRIVING, 20),
        (load_policy("default"), DRIVING, 400),
        (by_the_paper((Rule(0, 0, 0, 50),)), DRIVING, 40),  # so weak that it is rescaled
        (load_policy("default"), replace(ROUTING, task=NEAR), 300),
        (Policy(route_learning=RouteLearning(inputs=RANGES)), ROUTING, 60),
        (load_policy("default"), sample_errand(), 60),
    ]:
        own, digest = record_calls(policy, order, decisions)
        assert digest == rehearsed(policy, order, decisions)[1]  # so numba computes the same
        recorded += own
    steady = [((500,) * 8 + (50, 50), (gyro.NO_RATE, 0))] * 450  # so that it glances aside
    return (
        recorded
        + record_calls(Policy(), replace(DRIVING, learning=0), len(steady), slots=steady)[0]
    )


@each_processor
def test_every_call_gives_the_hosts_result_and_arrays(processor, calls):
    assert disagreements(calls, emulate(processor, calls, count=False)) == set()
    unused = viper_code(processor.march).keys() - {(call.module, call.name) for call in calls}
    assert unused == set()


@each_processor
@pytest.mark.parametrize(
    ("policy", "order", "decisions"),
    [(by_the_paper(hundred_rules()), DRIVING, 12), (load_policy("default"), ROUTING, 30)],
    ids=["lcs", "route"],
)
def test_no_decision_computes_more_than_its_budget(processor, policy, order, decisions):
    """A count is the same on every run, unlike a time."""
    lines, instructions = Counter(), Counter()
    run = [call for call in record_calls(policy, order, decisions, lines)[0] if call.decision > 0]
    for call, outcome in zip(run, emulate(processor, run), strict=True):
        instructions[call.decision] += outcome.instructions
        assert call.name != "match" or 100 < outcome.instructions <= 1500
    assert 3000 < max(instructions.values()) <= 50_000
    assert 100 < max(lines[decision] for decision in range(1, decisions)) <= 900


def test_a_slot_on_a_plan_stays_within_its_budget():
    mean, worst = thinking_instructions(PROCESSORS[0], seconds=6, samples=2)
    assert 10_000 < mean < 150_000
    assert mean < worst < 700_000
