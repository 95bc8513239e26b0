"""Route learning on a board: it learns as the host does, and keeps what it has learned."""

import math
from dataclasses import replace

import pytest
import shapely

from hil_tests.benches import feed_from_simulator
from trundle.grounds import load_ground
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.policy import policy_text
from trundle.policy.brain import from_image, policy_of
from trundle.routes.aboard import BoardLearner
from trundle.routes.learner import learn_route, plan_task
from trundle.runs.task import Setup, draw_setups
from trundle_core import controller, parts, protocol

TRAP = load_ground("trap")


def test_24_learning_episodes_agree_bit_for_bit(board, default):
    rover, policy = board.rover(), default
    task = plan_task(TRAP, rover)._replace(max_decisions=600)
    paths = []
    for seed in range(24):
        order = Order(learning=parts.LEARN_LCS | parts.LEARN_FSL, seed=seed, task=task)
        rehearsal = Rehearsal(board, policy, order, rover)
        brain = rehearsal.brain
        for _, reply in feed_from_simulator(rehearsal, Setup(TRAP, task.start, seed), rover):
            assert reply.left_mm_s == controller.left_mm_s(brain)
            assert reply.right_mm_s == controller.right_mm_s(brain)
            assert reply.decision == controller.decision(brain)
            if brain[parts.STATUS][parts.ENDED]:
                break
        assert rehearsal.differing_arrays() == []
        policy = board.pull(working=True)
        assert policy == policy_of(brain)
        paths.append(brain[parts.STATUS][parts.DECISIONS])
    assert policy.route.episodes == 24
    assert paths[-1] < 0.8 * paths[0]


def test_a_learned_route_syncs(board, default):
    policy, _ = learn_route(default, TRAP, plan_task(TRAP, board.rover()), rover=board.rover())
    board.push(policy)
    assert policy_text(board.pull()) == policy_text(policy)


@pytest.mark.virtual_only
def test_the_firmware_goes_on_learning_through_a_power_cut(board, default):
    """Its control loop locks the heap for each decision, so an allocation would end the run."""
    task = plan_task(TRAP, board.rover())
    simulated, _ = learn_route(default, TRAP, task, 12, rover=board.rover())
    learner = BoardLearner(board, simulated)
    learner.episode(TRAP, task)
    board.port.reset()
    board.greet()
    assert from_image(board.fetch(protocol.LEARNED)) == learner.policy()
    run = learner.episode(TRAP, task)
    assert (run.end, run.path_m) == ("goal", pytest.approx(4.2, abs=0.6))
    assert learner.policy().route.episodes == 14
    assert learner.policy().route.rules != simulated.route.rules


@pytest.mark.virtual_only
def test_the_button_drives_an_episode_without_the_host(board, default):
    task = plan_task(TRAP, board.rover())
    BoardLearner(board, default).leave_to_button(task)
    for seed in range(2):
        board.port.circuit.place(task.start, seed, TRAP)
        board.port.wait(1)
        board.port.press_button()
        board.port.wait(70)
    board.greet()
    assert board.pull().route.episodes == 2
    assert board.pull().route.best_cm


def test_a_tour_on_a_plan_agrees_bit_for_bit(board, default):
    flat, rover, policy = load_ground("home:3"), board.rover(), default
    plan = replace(flat.bare, keep_out=shapely.Point(flat.places["kitchen"]).buffer(0.3))
    (setup,) = draw_setups(
        flat, rover.body.radius_m, start="dock", via=["study"], goal="dock", plan=plan
    )
    rehearsal = Rehearsal(board, policy, Order.for_trial(setup, parts.LEARN_FSL), rover)
    brain = rehearsal.brain
    for body, reply in feed_from_simulator(rehearsal, setup, rover):
        assert reply[:2] == (controller.left_mm_s(brain), controller.right_mm_s(brain))
        assert reply.decision == controller.decision(brain)
        if brain[parts.STATUS][parts.ENDED]:
            assert math.dist((body["x"], body["y"]), setup.task.goal) < 0.3
            break
    assert brain[parts.STATUS][parts.ENDED] == protocol.ARRIVED
    assert rehearsal.differing_arrays() == []
    assert board.pull(working=True) == policy_of(brain)
