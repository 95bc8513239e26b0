from functools import reduce

import numpy as np
import pytest

from tests.support.rovers import WITH_BATTERY, rover_file, rover_with
from trundle.cli.terminal import Person
from trundle.errors import BoardError
from trundle.grounds import Pose
from trundle.rover import load_rover
from trundle.rover.file import parse_rover
from trundle.sim.noise import ROUGH, Noise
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
    assert not finding.tried
    assert board.port.circuit.wheel_counts == [0, 0]


def test_calibration_finds_the_true_rover_and_keeps_the_files_comments(make_board):
    truth = {
        "wheels.left_diameter_m": (0.062, 0.0002),
        "wheels.right_diameter_m": (0.068, 0.0002),
        "body.track_m": (0.155, 0.001),
        "wheels.left_dead_band": (0.25, 0.02),
        "wheels.right_dead_band": (0.05, 0.02),
        "wheels.top_speed_m_s": (0.42, 0.03),
        "sensors.left.gain_v_m": (0.26, 0.02),
        "sensors.left.floor_v": (0.25, 0.05),
        "sensors.cross_left.scale": (1.1, 0.04),
        "sensors.cross_left.offset_m": (-0.02, 0.015),
    }
    rover = rover_with({key: value for key, (value, _) in truth.items()})
    board = make_board(rover=rover, noise=Noise(supply=0, dead_band_less=0, dead_band_more=0))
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


@pytest.mark.parametrize("seed", range(3))
def test_calibrating_the_motors_repeats(make_board, seed):
    board, found = make_board(seed=seed, noise=Noise(dead_band_less=0, dead_band_more=0)), []
    board.port.circuit.faults.battery_v = 8.4
    volts = []
    board.channel.transcript = lambda *_: volts.append(8.4 * max(board.port.circuit.powers()))
    for _ in range(3):
        changes = calibrate(board, VirtualOperator(board.port), ["motors"])[1]
        found += [changes["wheels", f"{side}_dead_band"] for side in ("left", "right")]
    assert np.ptp(found) <= 0.02 and np.mean(found) == pytest.approx(0.12, abs=0.02)
    assert max(volts) <= 6


def test_calibrate_may_be_run_again(trundle):
    assert trundle("calibrate", "--port", "virtual", "--only", "motors").status == 0
    again = trundle("calibrate", "--port", "virtual", "--only", "motors")
    assert again.status == 0 and "replaced" in again.err


@pytest.mark.parametrize("scale", [1.03, -0.97])
def test_calibration_measures_the_gyro_and_the_cliff_sensors(make_board, scale):
    truth = rover_with({"gyro.scale": scale, "cliffs.right.no_floor": "low"}, "home")
    board = make_board(deployed="home", rover=truth, noise=Noise(gyro_scale=0))
    assert calibrate(board, VirtualOperator(board.port), ["gyro", "cliffs"])[1] == {
        ("gyro", "scale"): pytest.approx(scale, abs=0.003),
        ("cliffs", "left", "no_floor"): "high",
        ("cliffs", "right", "no_floor"): "low",
    }


def test_an_ir_sensor_that_falls_silent_in_open_space_is_told_from_a_dead_one(make_board):
    truth = rover_with({"sensors.left.floor_v": 0.05})
    board = make_board(rover=truth, start=Pose(2, 2, 0))
    assert "open space" in faults(examine(board))["left"].advice
    changes = calibrate(board, VirtualOperator(board.port), ["sensors"])[1]
    assert [key for key in changes if "dead_below_v" in key] == [
        ("sensors", "left", "dead_below_v")
    ]


@pytest.mark.parametrize(
    ("fault", "cause"), [("hears the floor", "floor"), ("blocked", "neighbour")]
)
def test_doctor_names_a_sonar_that_hears_what_it_should_not(make_board, fault, cause):
    board = make_board(start=Pose(2, 2, 0), seed=1)
    board.port.circuit.faults.sensors["cross_left"] = fault
    ((name, finding),) = faults(examine(board)).items()
    assert name == "cross_left" and cause in finding.advice


def test_doctor_finds_a_sound_home_rover_well(make_board):
    board = make_board("lounge", deployed="home", noise=ROUGH)
    findings = [*examine(board), *examine_wheels(board, VirtualOperator(board.port))]
    assert all(each.ok and each.tried for each in findings)
    assert {"gyro", "left cliff", "right cliff"} <= {each.subject for each in findings}


@pytest.mark.parametrize(
    ("fault", "seen"),
    [("unplugged", "not answer"), ("clock held", "not answer"), ("frozen", "same rate")],
)
def test_doctor_names_a_failed_gyro(make_board, fault, seen):
    board = make_board(deployed="home")
    board.port.circuit.faults.gyro = fault
    assert seen in faults(examine(board))["gyro"].seen


def test_doctor_names_cliff_sensors_that_would_not_see_stairs(make_board):
    board = make_board(deployed="home", rover=rover_with({"cliffs.left.no_floor": "low"}, "home"))
    board.port.circuit.faults.sensors["right_cliff"] = "unplugged"
    found = faults(examine_wheels(board, VirtualOperator(board.port)))
    assert "wrong way round" in found["left cliff"].seen
    assert "never sees the floor" in found["right cliff"].seen
