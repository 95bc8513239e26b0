"""Parity with the host, sync, timing and memory, as the board itself measures them."""

import random

import numpy as np
import pytest

from benchmarks.workloads import by_the_paper, random_rules
from tests.support.watching import last_run, seconds_until_off, set_going
from trundle.grounds import Pose, load_ground
from trundle.link.orders import Order
from trundle.link.rehearsal import Rehearsal, verify
from trundle.policy import Policy, policy_text
from trundle.virtual.board import VirtualBoard
from trundle.virtual.standins import bus
from trundle.workshop.doctor import examine
from trundle_core import actions, parts, sensing
from trundle_core.settings import MAX_RULES

LARGEST = by_the_paper(random_rules(MAX_RULES, random.Random(0), tested=0.3))


@pytest.fixture
def rover_board(board, bench, request):
    options = request.config.option
    if not options.on_stand and (options.port != "virtual" or options.bare):
        pytest.skip("it needs sensors and motors")
    return board


@pytest.mark.parametrize("policy", [None, LARGEST], ids=["default", "largest"])
def test_decides_and_learns_as_the_host_does(board, default, policy):
    before = board.pull()
    assert verify(board, policy or default, 3000).mismatches == 0
    assert board.pull() == before


@pytest.mark.parametrize("policy", [LARGEST, Policy()], ids=["largest", "empty"])
def test_pull_returns_what_was_pushed(board, policy):
    board.push(policy)
    assert policy_text(board.pull()) == policy_text(policy)


def test_the_policy_outlives_a_restart(board):
    board.push(LARGEST)
    board.restart()
    assert board.pull(working=True) == LARGEST


def test_a_slot_has_time_to_spare(bench, record_testsuite_property, default):
    worst_us = bench.worst_slot_us(default, load_ground("lounge"))
    record_testsuite_property("worst_slot_us", worst_us)
    assert 0 < worst_us < 1000 * sensing.SLOT_MS


def test_the_heap_does_not_grow(board, record_testsuite_property):
    rehearsal = Rehearsal(board, LARGEST, Order(learning=parts.LEARN_LCS))
    heaps = []
    for _ in range(8):
        rehearsal.exercise(150)
        heaps.append(board.info())
    record_testsuite_property("heap_free_bytes", heaps[-1]["heap_free"])
    assert heaps[-1]["heap_used"] - heaps[1]["heap_used"] < 1024
    assert heaps[-1]["heap_free"] > 20_000


def test_every_sensor_is_alive(rover_board):
    assert [finding for finding in examine(rover_board) if not finding.ok] == []


def test_the_wheels_stop_when_the_host_falls_silent(rover_board):
    at_first = rover_board.sense().counts
    rover_board.jog(0.6, 0.6, 0.5)
    rover_board.port.wait(1)
    stopped = rover_board.sense().counts
    rover_board.port.wait(0.3)
    assert all(now > then for now, then in zip(stopped, at_first, strict=True))
    assert rover_board.sense().counts == stopped


def test_each_wheel_holds_its_speed(rover_board):
    """It goes ahead, or spins from what it sees; either way at a known speed."""
    rover = rover_board.rover()
    if rover.cliffs:
        pytest.skip("with no floor under its cliff sensors, it will not drive")
    if isinstance(rover_board.port, VirtualBoard):  # an earlier test may have left it by a wall
        rover_board.port.circuit.place(Pose(1, 2, 0), 0, load_ground("empty"))
    rover_board.try_out(Policy())
    before = rover_board.sense().counts
    trace = rover_board.drive(Order(4, trial=True)).trace()
    rolled_m = np.abs(np.subtract(rover_board.sense().counts, before)) * rover.wheels.count_m
    (action,) = set(trace["action"][1:])
    speed_m_s = rover.pace.ahead_m_s if action == actions.AHEAD else rover.pace.spin_m_s
    # It first reads every sensor, and zeroes a gyro that it steers by.
    within = 0.05 if rover.has_fine_encoders else 0.1
    assert rolled_m == pytest.approx(speed_m_s * (4 - trace["t_s"][1]), rel=within)


@pytest.mark.virtual_only
def test_an_exception_stops_the_motors_and_reaches_the_user(board, bench, default):
    board.push(default)
    board.port.circuit.lifted = not board.rover().cliffs
    board.port.circuit.place(board.port.start, 0, load_ground("lounge"))
    set_going(board)
    board.port.plant(bus.RAISE, 5)
    assert seconds_until_off(board.port) < 0.07
    assert last_run(board) == "idle"
    assert any("planted fault" in line for line in board.channel.chatter)
