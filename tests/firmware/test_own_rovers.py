"""The wirings, encoders and switches that people own, on the virtual board."""

import math

import numpy as np
import pytest

from tests.support.rovers import BUMPER, DIRECTION_PINS, NO_ENCODERS, rover_file, rover_with
from tests.support.watching import (
    keep_alive,
    last_run,
    motor_outputs,
    seconds_until_off,
    set_going,
    stays_still,
)
from trundle.errors import BoardError
from trundle.grounds import Point, Pose
from trundle.link.channel import Lost
from trundle.link.orders import Order
from trundle.runs.task import Task
from trundle.sim.noise import ROUGH, Noise
from trundle.virtual.operator import VirtualOperator
from trundle.virtual.standins import bus
from trundle.workshop.calibrate import PARTS, calibrate
from trundle.workshop.doctor import examine, examine_wheels
from trundle_core import actions

WIRINGS = {
    "a direction pin, and no LED": DIRECTION_PINS | {"board.led_pin": None},
    "no enable pin": {"motors.driver": "drv8833", "motors.pwm_pins": None},
    "standby and PWM pins": {"motors.driver": "tb6612", "motors.enable_pin": 4},
}


@pytest.fixture
def kit(make_board, tmp_path):
    def make(changes, ground="empty", **options):
        return make_board(ground, deployed=rover_file(tmp_path, changes, "kit"), **options)

    return make


@pytest.mark.parametrize("wiring", WIRINGS.values(), ids=WIRINGS)
def test_each_wiring_drives_and_keeps_every_promise_to_stop(kit, wiring):
    board = kit(wiring, start=Pose(1, 2, 0), policy="reflex")
    world, circuit = board.port, board.port.circuit
    assert board.drive(Order(5)).outcome == "timeout"
    assert circuit.pose[:2] == pytest.approx((1.8, 2), abs=0.08)

    circuit.lifted = True
    set_going(board)
    assert seconds_until_off(world) < 0.3  # when the host falls silent
    for calls in range(0, 60, 7):
        board.greet()
        set_going(board, 0.2)
        world.plant(bus.RAISE, calls)
        with pytest.raises(Lost):
            keep_alive(board, 1)
        assert not any(motor_outputs(world))
    for cause in ("watchdog", "software"):
        board.greet()
        set_going(board)
        world.reset(cause)
        world.wait(0.35)
        assert stays_still(world, 2)
    assert circuit.misuses == []


@pytest.mark.parametrize("noise", [Noise(), ROUGH], ids=["typical", "rough"])
def test_one_channel_and_a_gyro_keep_track_of_a_drive(kit, noise):
    board = kit({}, "lounge", noise=noise, seed=2)
    circuit = board.port.circuit
    start = circuit.pose
    status = board.drive(Order(60)).status
    moved = complex(circuit.pose.x_m - start.x_m, circuit.pose.y_m - start.y_m)
    moved *= np.exp(-1j * math.radians(start.heading_deg))
    assert status.path_mm > 8000
    assert abs(moved - complex(status.x_mm, status.y_mm) / 1000) < 0.05 * status.path_mm / 1000
    assert (board.info()["gyro"], circuit.contact_us) == ("in use", None)


@pytest.mark.parametrize("changes", [NO_ENCODERS, {"gyro": None}], ids=["gyro", "one channel"])
def test_it_roams_with_either_alone(kit, changes):
    """With no speed loop, the roughest motors do not turn at a slow pace, and it says so."""
    boards = [kit(changes, "loop", noise=ROUGH, seed=seed) for seed in range(3)]
    logs = [board.drive(Order(45)) for board in boards]
    assert {board.port.circuit.contact_us for board in boards} == {None}
    ends = [log.outcome for log in logs if log.outcome != "timeout" or log.path_m < 5]
    assert ends in ([], ["stalled wheel"] * (changes is NO_ENCODERS))


def test_with_no_encoders_it_takes_no_goal_and_stops_for_what_it_can_tell(kit):
    board = kit(NO_ENCODERS, start=Pose(2, 2, 0))
    faults = board.port.circuit.faults
    with pytest.raises(BoardError, match="no encoders"):
        board.drive(Order(task=Task(Pose(0, 0, 0), Point(1, 0))))
    for fault, value, end in [
        ("jammed_wheel", "left", "stalled wheel"),
        ("gyro", "unplugged", "dead sensor"),
    ]:
        set_going(board)
        setattr(faults, fault, value)
        keep_alive(board, 1.5)
        assert (any(motor_outputs(board.port)), last_run(board)) == (False, end)
        setattr(faults, fault, None)


def test_a_bumper_backs_it_off_what_nothing_else_has_seen(kit):
    blinkers = {f"sensors.{name}": None for name in ("left", "right", "front_left", "front_right")}
    sensors = blinkers | {"sensors.cross_left.reflex_m": 0, "sensors.ahead_left": BUMPER}
    board = kit(sensors, start=Pose(3.6, 2, 0), policy="reflex")
    trace = board.drive(Order(5)).trace()
    assert actions.BACK in trace["action"]
    assert board.port.circuit.pose.x_m < 3.92


def test_doctor_checks_the_kit_and_names_its_faults(kit):
    board = kit(
        DIRECTION_PINS, rover=rover_with(DIRECTION_PINS | {"motors.forward": ["low", "low"]}, "kit")
    )
    board.port.circuit.faults.sensors = {"left": "unplugged", "right": "blocked"}
    findings = [*examine(board), *examine_wheels(board, VirtualOperator(board.port))]
    advice = {each.subject: each.advice for each in findings if not each.ok}
    assert advice.keys() == {"left", "right", "left motor"}
    assert ("GPIO 16" in advice["left"], "screw" in advice["right"]) == (True, True)
    assert "motors.forward" in advice["left motor"]
    assert "ahead_left" not in {each.subject for each in findings}


@pytest.mark.parametrize("encoders", [{}, NO_ENCODERS], ids=["one channel", "none"])
def test_calibration_finds_the_true_kit(kit, encoders):
    truth = {
        "wheels.top_speed_m_s": (0.46, 0.04),
        "wheels.left_dead_band": (0.3, 0.04),
        "wheels.right_dead_band": (0.3, 0.04),
        "sensors.left.trip_m": (0.12, 0.025),
        "sensors.right.near": ("high", 0),
    }
    if not encoders:
        truth |= {"wheels.left_diameter_m": (0.067, 0.0004), "body.track_m": (0.138, 0.002)}
    told = encoders | {"sensors.ahead_left": BUMPER}
    true_rover = rover_with(told | {key: value for key, (value, _) in truth.items()}, "kit")
    board = kit(told, rover=true_rover, noise=Noise(supply=0, dead_band_less=0, dead_band_more=0))
    _, changes = calibrate(board, VirtualOperator(board.port), PARTS)
    for key, (value, tolerance) in truth.items():
        assert changes[*key.split(".")] == pytest.approx(value, abs=tolerance), key
    assert changes["sensors", "ahead_left", "near"] == "low"
