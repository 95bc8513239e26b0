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

TRAP, OPEN = load_ground("trap"), load_ground("a2")


@pytest.fixture
def ground(board):
    """With no plan, a rover that has a tail swings it into the trap's walls."""
    return OPEN if board.rover().body.length_m else TRAP


def test_24_learning_episodes_agree_bit_for_bit(board, default, ground):
    rover, policy = board.rover(), default
    task = plan_task(ground, rover)._replace(max_decisions=600)
    paths, ended = [], 0
    for seed in range(24):
        order = Order(learning=parts.LEARN_LCS | parts.LEARN_FSL, seed=seed, task=task)
        rehearsal = Rehearsal(board, policy, order, rover)
        brain = rehearsal.brain
        for _, reply in feed_from_simulator(rehearsal, Setup(ground, task.start, seed), rover):
            assert reply.left_mm_s == controller.left_mm_s(brain)
            assert reply.right_mm_s == controller.right_mm_s(brain)
            assert reply.decision == controller.decision(brain)
            if brain[parts.STATUS][parts.ENDED]:
                break
        assert rehearsal.differing_arrays() == []
        policy = board.pull(working=True)
        assert policy == policy_of(brain)
        paths.append(brain[parts.STATUS][parts.DECISIONS])
        ended += bool(brain[parts.STATUS][parts.ENDED])  # a contact cuts an episode short
    assert policy.route.episodes == ended >= (24 if ground is TRAP else 12)
    assert ground is OPEN or paths[-1] < 0.8 * paths[0]  # in the open, the first way is the best


def test_a_learned_route_syncs(board, default, ground):
    policy, _ = learn_route(default, ground, plan_task(ground, board.rover()), rover=board.rover())
    board.push(policy)
    assert policy_text(board.pull()) == policy_text(policy)


@pytest.mark.virtual_only
def test_the_firmware_goes_on_learning_through_a_power_cut(board, default, ground):
    """Its control loop locks the heap for each decision, so an allocation would end the run."""
    task = plan_task(ground, board.rover())
    simulated, _ = learn_route(default, ground, task, 12, rover=board.rover())
    learner = BoardLearner(board, simulated)
    first = learner.episode(ground, task)
    assert ground is OPEN or first.end == "goal"
    board.port.reset()
    board.greet()
    assert from_image(board.fetch(protocol.LEARNED)) == learner.policy()
    run = learner.episode(ground, task)
    assert run.end == "goal"
    assert ground is OPEN or run.path_m == pytest.approx(4.2, abs=0.6)
    assert learner.policy().route.episodes == simulated.route.episodes + 2 - first.crashed
    assert learner.policy().route.rules != simulated.route.rules


@pytest.mark.virtual_only
def test_the_button_drives_an_episode_without_the_host(board, default, ground):
    task = plan_task(ground, board.rover())
    BoardLearner(board, default).leave_to_button(task)
    for seed in range(2):
        board.port.circuit.place(task.start, seed, ground)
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
