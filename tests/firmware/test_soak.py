"""Hours of driving, stopping and syncing on 32-bit MicroPython. `make soak` runs eight."""

import itertools

from benchmarks.board import heap_bytes
from benchmarks.floors import LANDING, beach
from benchmarks.locked import MICROPYTHON32
from tests.support.watching import keep_alive, seconds_until_off, set_going
from trundle.grounds import Pose
from trundle.link.orders import Order
from trundle.policy import load_policy
from trundle.virtual.standins import bus
from trundle_core import actions, parts

# The heap is scanned conservatively, so a few dead objects come and go.
HEAP_SLACK_BYTES = 1024


def test_no_heap_growth_and_no_missed_stop(make_board, request):
    board = make_board(
        "lounge", deployed="home", interpreter=MICROPYTHON32, ticks_ms=bus.TICKS_PERIOD - 20_000
    )
    world, policy, lounge = board.port, load_policy("default"), board.port.circuit.ground

    def tethered():
        assert board.drive(Order(seconds=40)).outcome == "timeout"

    def learning():
        board.try_out(policy)
        order = Order(seconds=20, learning=parts.LEARN_LCS, trial=True, until_failure=True)
        assert board.drive(order).outcome in ("timeout", "failure")

    def host_falls_silent():
        set_going(board)
        keep_alive(board, 5)
        assert seconds_until_off(world) < 0.28  # the last reply took a further 20 ms at most

    def by_the_button():
        world.press_button()
        world.wait(20)
        assert world.circuit.enabled
        world.press_button(0.04)
        assert not any(world.circuit.powers())
        world.wait(1)
        assert board.saved_log().outcome == "button"

    def at_the_stairs():
        world.circuit.place(Pose(2.4, 4, 30), seed, LANDING)
        log = board.drive(Order(seconds=8))
        assert actions.BACK in log.trace()["action"] and not world.circuit.body["contact"]

    def beached_with_a_failing_gyro():
        world.circuit.faults.gyro = ("unplugged", "clock held", None)[seed % 3]
        assert beach(board, Pose(0.5, 0.45, 0), seed, LANDING)[0].outcome == "stuck"
        world.circuit.faults.gyro = None

    episodes = tethered, learning, host_falls_silent, by_the_button
    episodes += at_the_stairs, beached_with_a_failing_gyro
    heaps, stops = [], 0
    for seed in itertools.count():
        for episode in episodes:
            world.circuit.place(world.start, seed, lounge)
            episode()
            board.greet()
            stops += 1
        heaps.append(board.info()["heap_used"])
        if world.now() > 60 * request.config.getoption("--soak-minutes"):
            break
    print(f"\n{world.now() / 3600:.2f} h, {stops} stops, heap {min(heaps)} to {max(heaps)} bytes")
    assert len(heaps) > 2
    assert max(heaps) - heaps[0] < HEAP_SLACK_BYTES
    assert (world.resets, world.circuit.misuses) == (["power"], [])


def test_the_whole_firmware_fits_in_120_kb():
    assert 40_000 < heap_bytes() <= 120 * 1024
