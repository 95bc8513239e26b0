import json
import math

import numpy as np
import pytest

from trundle.cli.app import run
from trundle.experiments.lcs import reinforce, vehicles
from trundle.experiments.lcs.claims import CLAIMS, VARIANTS, Outcome, estimate, findings
from trundle.experiments.lcs.cycles import Classifiers, run_cycles
from trundle.grounds import load_ground
from trundle_core import actions, rng

LOOP = load_ground("loop")


def cycles(learner, kind="stepping", count=300, seed=0):
    return run_cycles(learner, kind, LOOP, count, np.random.default_rng(seed))


def test_a_step_turns_exactly_and_then_moves_a_fixed_length():
    vehicle = vehicles.make_vehicle("stepping", LOOP, np.random.default_rng(0))
    vehicles.set_off(vehicle)
    for step, action in enumerate([actions.LEFT30, actions.RIGHT60], 1):
        assert not vehicles.move(vehicle, step, action)
    moves = np.diff(vehicle.rig.trace["x_m"][:3] + 1j * vehicle.rig.trace["y_m"][:3])
    turns = np.angle(moves / np.exp(1j * math.radians(vehicle.start.heading_deg)), deg=True)
    assert abs(moves) == pytest.approx([0.2, 0.2], abs=1e-5)
    assert turns == pytest.approx([30, -30], abs=0.01)


@pytest.mark.parametrize("kind", vehicles.KINDS)
def test_driving_straight_fails_at_the_corridors_end_and_the_same_way_each_cycle(kind):
    vehicle = vehicles.make_vehicle(kind, LOOP, np.random.default_rng(1))
    ends = []
    for _ in range(2):
        vehicles.set_off(vehicle)
        steps = next(step for step in range(1, 999) if vehicles.move(vehicle, step, actions.AHEAD))
        ends.append((steps, vehicle.rig.body["x"], vehicle.rig.body["y"]))
    assert ends[0] == ends[1]
    assert math.dist(ends[0][1:], vehicle.start[:2]) > 1
    assert min(math.dist(ends[0][1:], corner) for corner in LOOP.centreline) < 0.41


def test_reinforce_follows_equations_4_to_6():
    network, dice = reinforce.blank_network(), rng.create()
    network[reinforce.WEIGHTS] = np.random.default_rng(0).normal(0, 0.3, network.shape[1:])
    state, traces = 0b11_10_01_00_00_01_10_11, np.zeros(network.shape[1:])
    inputs = np.eye(4)[[state >> 2 * sensor & 3 for sensor in range(8)]]
    for _ in range(20):
        weights = network[reinforce.WEIGHTS].copy()
        odds = 1 / (1 + np.exp(-(weights * inputs).sum(axis=(1, 2))))
        action = reinforce.explore(network, dice, state, 0.9)
        outputs = (network[reinforce.TRACES] - 0.9 * traces).sum(axis=(1, 2)) > 0
        traces = 0.9 * traces + 0.1 * (outputs - odds)[:, None, None] * inputs
        reinforce.learn(network, reinforce.Settings(), 0.25)
        assert network[reinforce.TRACES] == pytest.approx(traces)
        assert network[reinforce.WEIGHTS] == pytest.approx(weights - 0.9 * 0.25 * traces)
        turn, left, sharp = outputs
        name = f"{'left' if left else 'right'}{60 if sharp else 30}" if turn else "ahead"
        assert actions.ACTION_NAMES[action] == name


@pytest.mark.parametrize("learner", [Classifiers(), reinforce.Settings()])
def test_each_learner_lasts_longer_with_practice(learner):
    steps = np.array([cycles(learner, seed=seed).steps for seed in range(10)])
    assert steps[:, -20:].mean() > 3 * np.median(steps[:, :20])


@pytest.mark.parametrize("kind", vehicles.KINDS)
def test_a_run_repeats_with_its_seed(kind):
    one, same, other = (cycles(Classifiers(), kind, 20, seed).steps.tolist() for seed in (1, 1, 2))
    assert one == same != other


def test_a_claim_is_held_only_if_its_interval_clears_zero():
    noise = np.random.default_rng(0).normal(0, 1, 100)
    noise -= noise.mean()
    verdicts = [estimate(noise + lead).verdict for lead in (0.5, 0.1, -0.1, -0.5)]
    assert verdicts == ["held", "not shown", "not shown", "reversed"]


def test_circling_wins_in_the_papers_measure_and_loses_in_progress():
    def outcome(steps, metres):
        return Outcome(np.full((4, 12), steps), np.full((4, 12), metres), [])

    outcomes = {name: outcome(1000, 0.5) for name in VARIANTS} | {"REINFORCE": outcome(50, 9.0)}
    found = {finding.claim: finding for finding in findings(outcomes)}
    against = found["the LCS beats REINFORCE"]
    assert (against.steps.verdict, against.progress_m.verdict) == ("held", "reversed")
    assert found["the LCS learns"].steps.verdict == "not shown"
    assert outcomes["N = 50"].endings() == {"advancing": 0, "circling": 4, "failing": 0}


def test_the_command_judges_every_claim_and_draws_both_vehicles(tmp_path, capsys):
    arguments = ["--seeds", "2", "--cycles", "3", "--out", str(tmp_path), "--json"]
    assert run(["reproduce", "lcs", *arguments]) == 0
    result = json.loads(capsys.readouterr().out)
    for kind in vehicles.KINDS:
        assert list(result[kind]["claims"]) == list(CLAIMS)
        assert (tmp_path / f"lcs-{kind}.png").read_bytes().startswith(b"\x89PNG")
