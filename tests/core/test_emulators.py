"""Report 15: the Xtensa and RISC-V code that a deploy ships computes what the host does."""

import random
from dataclasses import replace

import pytest

from benchmarks.emulator import disagreements, emulate
from benchmarks.leaves import record_calls
from benchmarks.mpy import viper_code
from benchmarks.processors import PROCESSORS
from benchmarks.workloads import DRIVING, ROUTING, by_the_paper, hundred_rules, random_rules
from trundle.grounds import Point, Pose
from trundle.policy import Policy, Rule, load_policy
from trundle.policy.brain import make_brain
from trundle.policy.model import RouteLearning
from trundle.rover import load_rover
from trundle.sim.goal import Task
from trundle_core import bench, exercise, fsl

NEAR = Task(Pose(0, 0, 0), Point(0.9, 0), 0.3, 100)
each_processor = pytest.mark.parametrize("processor", PROCESSORS, ids=lambda each: each.march)


@pytest.fixture(scope="module")
def calls():
    recorded = []
    for policy, order, decisions in [
        (by_the_paper(hundred_rules()), DRIVING, 80),
        (by_the_paper(random_rules(100, random.Random(0), tested=0.67)), DRIVING, 20),
        (load_policy("default"), DRIVING, 150),
        (by_the_paper((Rule(0, 0, 0, 50),)), DRIVING, 40),  # so weak that it is rescaled
        (load_policy("default"), replace(ROUTING, task=NEAR), 300),
        (Policy(route_learning=RouteLearning(inputs=fsl.RANGES)), ROUTING, 60),
    ]:
        own, digest = record_calls(policy, order, decisions)
        brain, scene = make_brain(policy, load_rover()), exercise.create()
        bench.follow(brain, order.fields())
        exercise.start(scene, order.seed)
        bench.rehearse(brain, scene, bytearray(decisions))
        assert digest == bench.digest(brain)  # so the record is what numba computes too
        recorded += own
    return recorded


@each_processor
def test_every_call_gives_the_hosts_result_and_arrays(processor, calls):
    assert disagreements(calls, emulate(processor, calls, count=False)) == set()
    unused = viper_code(processor.march).keys() - {(call.module, call.name) for call in calls}
    assert unused == set()


@each_processor
def test_instruction_counts_stay_within_their_budgets(processor):
    """A count is the same on every run, unlike a time."""
    run = [
        call
        for call in record_calls(by_the_paper(hundred_rules()), DRIVING, 12)[0]
        if call.decision > 0
    ]
    counted = list(zip(run, emulate(processor, run), strict=True))
    assert 100 < max(out.instructions for call, out in counted if call.name == "match") <= 1500
    for decision in range(1, 12):
        assert (
            sum(
                out.instructions
                for call, out in counted
                if (call.decision, call.module) == (decision, "lcs")
            )
            <= 10_000
        )
