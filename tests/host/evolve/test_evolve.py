from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.tools import CASES
from trundle import published
from trundle.evolve.breeders import Offline
from trundle.evolve.session import evolve
from trundle.evolve.trials import ByButton, OnCable, Trial
from trundle.grounds import Pose, load_ground
from trundle.link.orders import Order
from trundle.policy import Learning, Policy, Rule, load_policy
from trundle.policy.brain import make_brain, policy_of
from trundle.policy.model import STEADY_LEARNING
from trundle.rover import load_rover
from trundle.sim.evaluate import evaluate
from trundle.sim.exam import Exam
from trundle.virtual.operator import VirtualOperator
from trundle_core import actions, controller, lcs_learning, parts

DEFAULT, ROVER = load_policy("default"), load_rover()
EXAM = Exam(ROVER)


def on_cable(board):
    return OnCable(board, VirtualOperator(board.port).free, lambda: True)


def test_blame_moves_strength_only_after_a_failure():
    rules = (
        Rule(0, 0, actions.AHEAD, 20_000),
        Rule(0, 0, actions.LEFT30, 10_000),
        Rule(1, 1, 2, 7),
    )
    brain = make_brain(Policy(rules, learning=STEADY_LEARNING), ROVER)
    controller.start(brain, 0, parts.LEARN_LCS)
    engine, random = brain[parts.RULES], brain[parts.RANDOM]
    assert {lcs_learning.explore(engine, random, 0, r, 0xFFFF) for r in range(0, 1024, 10)} == {
        actions.AHEAD
    }
    assert policy_of(brain).rules == rules
    for _ in range(2):  # the second failure follows no decision
        lcs_learning.fail(engine, random)
    expected = [20_000 * 0.95**3, 10_000 * 1.05**3, 7]
    assert [rule.strength for rule in policy_of(brain).rules] == pytest.approx(expected, rel=0.002)


@pytest.mark.slow
def test_from_random_rules_it_learns_to_drive_a_track(make_board):
    board = make_board("loop", policy=None)
    first = published.random_policy(100, np.random.default_rng(0))
    breeder = Offline(ROVER, 0, None, generations=5)
    steps = list(evolve(on_cable(board), breeder, EXAM, 8, first))
    best = [step for step in steps if step.best]
    assert best[-1].trial.between_failures_m > 3 * best[0].trial.between_failures_m
    assert board.pull() == best[-1].trial.policy
    assert sum(run.passed for run in evaluate(board.pull(), [load_ground("loop")], runs=5)) >= 4


@pytest.mark.parametrize(
    ("failures", "competent", "replaced"), [(3, True, False), (1, True, True), (1, False, False)]
)
def test_only_a_better_record_that_is_no_worse_in_general_replaces_the_users_policy(
    make_board, failures, competent, replaced
):
    """Being the best of a line that began elsewhere is not enough."""
    six = load_policy(CASES / "six-rules.toml")
    (stored, child), first = (six, DEFAULT) if competent else (DEFAULT, six), Policy()
    board = make_board(policy=None)
    board.push(stored)
    counts = {stored: 2, first: 9, child: failures}
    tester = SimpleNamespace(
        board=board, trial=lambda policy, *_: Trial(policy, 40, counts[policy], 180)
    )
    breeder = SimpleNamespace(decisions=1, proof_after_s=0, breed=lambda _: child)
    (proof,) = (step for step in evolve(tester, breeder, EXAM, 15, first) if step.kind == "proof")
    assert (proof.best, proof.stored) == (True, replaced)
    assert ("worse in general" in proof.remark) == (not competent)
    assert board.pull() == (child if replaced else stored)


@pytest.mark.parametrize("resets", [False, True])
def test_with_the_cable_out_each_plugging_in_ends_a_trial(make_board, resets):
    board, visits = make_board("lounge"), []

    def away():
        visits.append(board)
        if len(visits) > 1:  # the first time, it is plugged back in without having driven
            board.port.press_button()
            board.port.wait(21)
            board.port.press_button()
            board.port.wait(1)
        if resets:
            board.port.reset()

    candidate = replace(DEFAULT, learning=Learning())
    trial = ByButton(board, away).trial(candidate, Order(60, parts.LEARN_LCS, trial=True))
    assert (len(visits), round(trial.seconds)) == (2, 20)
    assert trial.policy != candidate  # its credit outlives a reset
    assert board.pull() == DEFAULT


def test_a_stall_counts_as_a_failure_and_the_rover_is_freed(make_board):
    board = make_board("empty", start=Pose(2, 2, 0))
    faults = board.port.circuit.faults
    faults.jammed_wheel = "left"
    tester = OnCable(board, lambda: setattr(faults, "jammed_wheel", None), lambda: True)
    trial = tester.trial(DEFAULT, Order(4, trial=True), 5, 0)
    assert (trial.failures, faults.jammed_wheel) == (1, None)


@pytest.mark.slow
def test_three_minutes_from_random_rules_breed_and_prove(trundle):
    line = "evolve --port virtual --from random --minutes 3 --json"
    result = trundle(*line.split()).json
    assert [trial["kind"] for trial in result["trials"]][:3] == ["start", "learning", "proof"]
    assert result["replaced"] and result["best_m"] > result["first_m"]


def test_the_command_keeps_each_generation_of_the_published_system(trundle):
    line = "evolve --port virtual --from random --paper --minutes 4 --out kept --json"
    trials = trundle(*line.split()).json["trials"]
    generations = {trial["generation"] for trial in trials if trial["kind"] != "unsafe"}
    assert len(generations) > 2
    assert len({load_policy(path) for path in Path("kept").glob("generation-*")}) == len(
        generations
    )
    assert trundle(*line.split()).refused("earlier session")
