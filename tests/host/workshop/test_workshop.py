from functools import reduce

import pytest

from tests.support.rovers import WITH_BATTERY, rover_file, rover_with
from trundle.cli.terminal import Person
from trundle.errors import BoardError
from trundle.rover import load_rover
from trundle.rover.file import parse_rover
from trundle.virtual.operator import VirtualOperator
from trundle.workshop.calibrate import PARTS, calibrate
from trundle.workshop.doctor import examine, examine_wheels


def faults(findings):
    return {finding.subject: finding for finding in findings if not finding.ok}


@pytest.mark.parametrize(
    ("wired", "expected"),
    [
        ({}, {}),
        (
            {"motors.left_pins": [26, 25]},
            {"left motor": "swap the two numbers in motors.left_pins"},
        ),
        (
            {"encoders.right_pins": [17, 16]},
            {"right encoder": "swap the two numbers in encoders.right"},
        ),
        (
            {"motors.left_pins": [26, 25], "encoders.left_pins": [33, 32]},
            {"left motor": "swap", "left encoder": "swap"},
        ),
        (
            {"motors.left_pins": [27, 13], "motors.right_pins": [25, 26]},
            {"left motor": "exchange", "right motor": "exchange"},
        ),
        (
            {"encoders.left_pins": [16, 17], "encoders.right_pins": [32, 33]},
            {"left encoder": "exchange", "right encoder": "exchange"},
        ),
        ({"encoders.left_pins": [37, 38]}, {"left encoder": "check its 3.3 V"}),
        ({"motors.enable_pin": 12}, {"left motor": "GPIO 4", "right motor": "GPIO 4"}),
    ],
)
def test_doctor_tells_each_miswiring_apart(make_board, wired, expected):
    board = make_board(rover=rover_with(wired))
    found = faults(examine_wheels(board, VirtualOperator(board.port)))
    assert found.keys() == expected.keys()
    assert all(advice in found[subject].advice for subject, advice in expected.items())


def test_doctor_finds_dead_sensors_a_flat_battery_and_no_policy(make_board, tmp_path):
    board = make_board(deployed=rover_file(tmp_path, WITH_BATTERY), policy=None)
    circuit = board.port.circuit
    circuit.faults.sensors, circuit.faults.battery_v = (
        {"right": "unplugged", "ahead_left": "stuck high"},
        5,
    )
    found = faults(examine(board))
    assert found.keys() == {"right", "ahead_left", "battery", "policy"}
    assert "GPIO 35" in found["right"].advice


def test_doctor_runs_no_motor_unless_told_that_the_wheels_are_lifted(make_board):
    board = make_board()
    (finding,) = examine_wheels(board, Person(lifted=False))
    assert "not tried" in finding.seen
    assert board.port.circuit.wheel_counts == [0, 0]


def test_calibration_finds_the_true_rover_and_keeps_the_files_comments(make_board):
    truth = {
        "wheels.left_diameter_m": (0.062, 0.0002),
        "wheels.right_diameter_m": (0.068, 0.0002),
        "body.track_m": (0.155, 0.001),
        "wheels.left_dead_band": (0.25, 0.08),
        "wheels.right_dead_band": (0.3, 0.08),
        "wheels.top_speed_m_s": (0.42, 0.05),
        "sensors.left.gain_v_m": (0.26, 0.02),
        "sensors.left.floor_v": (0.25, 0.05),
        "sensors.cross_left.scale": (1.1, 0.04),
        "sensors.cross_left.offset_m": (-0.02, 0.015),
    }
    board = make_board(rover=rover_with({key: value for key, (value, _) in truth.items()}))
    text, changes = calibrate(board, VirtualOperator(board.port), PARTS)
    for key, (value, tolerance) in truth.items():
        assumed = reduce(lambda table, name: table[name], key.split("."), load_rover().model_dump())
        assert assumed != pytest.approx(value, abs=tolerance), f"{key} needs no calibrating"
        assert changes[*key.split(".")] == pytest.approx(value, abs=tolerance), key
    assert "# on the right of the body" in text
    assert parse_rover(text, "measured").body.track_m == changes["body", "track_m"]


def test_calibration_stops_at_a_fault(make_board):
    board = make_board()
    board.port.circuit.faults.jammed_wheel = "left"
    with pytest.raises(BoardError, match="doctor"):
        calibrate(board, VirtualOperator(board.port), ["motors"])
    assert not board.port.circuit.enabled
