"""Route learning on a board: it learns as the host does, and keeps what it has learned."""

import pytest

from trundle.grounds import load_ground
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal
from trundle.policy import load_policy, policy_text
from trundle.policy.brain import from_image, policy_of
from trundle.routes.aboard import BoardLearner
from trundle.routes.learner import learn_route, plan_task
from trundle.sim import body as bodies
from trundle.sim.scene import scene_of
from trundle_core import bench as core_bench
from trundle_core import controller, protocol, sensing

TRAP = load_ground("trap")


def test_24_learning_episodes_agree_bit_for_bit(board):
    """The board's wheel speeds drive a simulated body, whose readings go to both brains."""
    rover, policy, scene = board.rover(), load_policy("default"), scene_of(TRAP)
    body, task = bodies.make_body(rover), plan_task(TRAP, rover)._replace(max_decisions=600)
    paths = []
    for seed in range(24):
        order = Order(learning=controller.LEARN_LCS | controller.LEARN_FSL, seed=seed, task=task)
        rehearsal = Rehearsal(board, policy, order, rover)
        brain, wheels_mm_s = rehearsal.brain, [0, 0]
        bodies.place(body, *task.start, seed)
        while not brain[controller.STATUS][controller.ENDED]:
            bodies.roll(scene, body, *(mm_s / 1000 for mm_s in wheels_mm_s), bodies.LONGEST_STEP_S)
            readings_mm = [bodies.read(scene, body, sensor) for sensor in range(sensing.SENSORS)]
            *wheels_mm_s, _, decision, _ = rehearsal.feed(readings_mm, bodies.take_counts(body))
            assert wheels_mm_s == [controller.left_mm_s(brain), controller.right_mm_s(brain)]
            assert decision == core_bench.decision(brain)
        assert rehearsal.differing_arrays() == []
        policy = board.pull(working=True)
        assert policy == policy_of(brain)
        paths.append(brain[controller.STATUS][controller.DECISIONS])
    assert policy.route.episodes == 24
    assert paths[-1] < 0.8 * paths[0]


def test_a_learned_route_syncs(board):
    policy, _ = learn_route(load_policy("default"), TRAP, plan_task(TRAP, board.rover()))
    board.push(policy)
    assert policy_text(board.pull()) == policy_text(policy)


@pytest.mark.virtual_only
def test_the_firmware_goes_on_learning_through_a_power_cut(board):
    """Its control loop locks the heap for each decision, so an allocation would end the run."""
    task = plan_task(TRAP, board.rover())
    simulated, _ = learn_route(load_policy("default"), TRAP, task, 12)
    learner = BoardLearner(board, simulated)
    learner.episode(TRAP, task)
    board.port.reset()
    board.greet()
    assert from_image(board.fetch(protocol.LEARNED)) == learner.policy()
    run = learner.episode(TRAP, task).run
    assert (run.end, run.path_m) == ("goal", pytest.approx(4.2, abs=0.6))
    assert learner.policy().route.episodes == 14
    assert learner.policy().route.rules != simulated.route.rules


@pytest.mark.virtual_only
def test_the_button_drives_an_episode_without_the_host(board):
    task = plan_task(TRAP, board.rover())
    BoardLearner(board, load_policy("default")).leave_to_button(task)
    for seed in range(2):
        board.port.circuit.place(task.start, seed, TRAP)
        board.port.wait(1)
        board.port.press_button()
        board.port.wait(70)
    board.greet()
    assert board.pull().route.episodes == 2
    assert board.pull().route.best_cm
