"""A gyro gives the heading. One that has failed neither does that, nor holds up the loop."""

import math

import numpy as np
import pytest

from tests.support.rovers import rover_with
from trundle.grounds import Pose
from trundle.link.orders import Order
from trundle.sim.noise import Noise
from trundle.virtual.operator import VirtualOperator
from trundle_core import gyro, odometry

# Encoders alone are then nearly right, so any larger error is the gyro's doing.
TRUE_WHEELS = Noise(slip=0, wheel_size=0)


def heading_error_deg(board, seconds, meanwhile=lambda log: None):
    circuit = board.port.circuit
    began_deg, circuit.path = circuit.pose.heading_deg, []
    circuit.stand(circuit.pose)
    log = board.drive(Order(seconds), lambda log: meanwhile(log) or True)
    assert log.outcome == "timeout" and log.path_m > 0.1 * seconds
    assert log.status.worst_slot_us < 20_000
    times_us, _, _, headings = np.transpose(circuit.path)
    last = log.decisions[-1]
    at_us = 1e6 * board.port.time_of(log.status.start_ticks_ms) + 1000 * last.elapsed_ms
    true_deg = np.degrees(np.interp(at_us, times_us, np.unwrap(headings))) - began_deg
    return abs(math.remainder(true_deg - 360 * last.heading / odometry.TURN, 360))


def test_it_keeps_a_heading_that_unequal_wheels_lose(make_board):
    errors = []
    for deployed in ("home", "reference"):
        truth = rover_with({"wheels.left_diameter_m": 0.066}, deployed)
        errors.append(heading_error_deg(make_board("lounge", deployed=deployed, rover=truth), 30))
    assert errors[0] < 6 and errors[1] > 25


@pytest.mark.parametrize(("address", "identity"), [(0x69, 0x68), (0x68, 0x70), (0x68, 0x98)])
def test_clones_and_the_other_address_serve(make_board, address, identity):
    board = make_board(deployed="home")
    board.port.circuit.gyro.address, board.port.circuit.gyro.identity = address, identity
    board.drive(Order(2))
    assert (board.info()["gyro"], board.info()["gyro_fault"]) == ("in use", "")


@pytest.mark.parametrize("at_ms", [0, 4000, 7300])
@pytest.mark.parametrize("fault", ["unplugged", "clock held", "data held", "frozen", "asleep"])
def test_a_failure_leaves_the_heading_to_the_wheels(make_board, fault, at_ms):
    board = make_board("lounge", deployed="home", noise=TRUE_WHEELS)
    circuit = board.port.circuit

    def fail(log):
        if log.status.elapsed_ms >= at_ms and fault == "asleep":
            circuit.gyro.lose_power()
        elif log.status.elapsed_ms >= at_ms:
            circuit.faults.gyro = fault

    assert heading_error_deg(board, 20, fail) < 8


def test_a_bus_left_held_is_freed_for_the_next_run(make_board):
    board = make_board(deployed="home")
    board.port.circuit.faults.gyro = "data held"
    board.port.wait(1)
    assert board.info()["gyro_fault"]
    board.drive(Order(2))
    assert (board.info()["gyro"], board.info()["gyro_fault"]) == ("in use", "")


def test_one_that_is_upside_down_is_dropped_and_the_user_told(make_board, caplog):
    truth = rover_with({"gyro.scale": -1.0}, "home")
    board = make_board("lounge", deployed="home", rover=truth, noise=TRUE_WHEELS)
    assert heading_error_deg(board, 20) < 10
    board.remark_on_gyro()
    assert "at odds with the wheels" in caplog.text


def test_it_is_not_zeroed_while_the_rover_is_moved(make_board):
    board = make_board(deployed="home", start=Pose(1, 2, 0), policy="reflex")
    board.port.press_button()
    board.port.wait(0.9)
    VirtualOperator(board.port).twist(0.5)
    board.port.wait(0.3)
    assert not any(board.port.circuit.powers())
    board.port.wait(2)
    board.greet()
    assert board.info()["gyro"] == "in use"
    assert board.saved_log().trace()["heading_deg"][-1] == pytest.approx(180, abs=8)


def test_a_slow_turn_that_was_taken_for_rest_does_not_become_the_heading():
    count = round(0.03 / 65.5 / 360 * odometry.FINE_TURN * 2**gyro.SCALE_BITS)
    state, added = gyro.create(count, gyro.CHECKED), 0
    gyro.reset(state)
    for slot in range(32):
        gyro.zero(state, 6 * 65 + slot % 3, 1)  # 6 degrees a second
    assert state[gyro.STATE] == gyro.IN_USE
    for slot in range(1000):
        added += gyro.correction(state, slot % 3, 0)
    assert state[gyro.STATE] == gyro.DISAGREED
    assert abs(added) < odometry.FINE_TURN / 360


def test_each_rest_zeroes_it_anew():
    state = gyro.create(5464, gyro.CHECKED)
    gyro.reset(state)
    for offset in (100, 130):
        for slot in range(64):
            gyro.zero(state, offset + slot % 2, 1)
        drift = sum(gyro.correction(state, offset + slot % 2, 0) for slot in range(1000))
        assert abs(drift) < odometry.FINE_TURN / 3600
