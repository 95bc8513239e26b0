"""A battery, two DC motors and their load. The firmware's speed loop knows none of this.

A motor's torque follows the voltage across it, less its back EMF. Friction opposes it, and more so
at rest. The rover file gives the speed at the rated voltage, and the friction as a dead band.
"""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from trundle.compiled import Record, compiled
from trundle.rover import Rover
from trundle.sim import body as bodies
from trundle.sim.noise import Noise
from trundle.sim.scene import Scene

ROLLING, HELD, ON_A_RUG, BY_HAND = range(4)

_STEP_S = 0.003
_LAG_S = 0.07  # a geared motor's, with half of a small rover to move
_STALL_A = 1.5  # at its rated voltage
_STICTION = 1.25
_RUG_M = 0.03

_EACH = ("duty", "m_s_per_v", "friction_v", "jammed", "hand_m_s")
_BOTH = ("drawn_v", "battery_v", "battery_ohm", "motor_ohm", "drop_v", "drag", "gyro_lag_s")
_FOUND = ("terminal_v", "lowest_v", "backed_m", "filtered_rate")
_TRAIN = np.dtype(
    [(name, "f8", (2,)) for name in _EACH]
    + [(name, "f8") for name in (*_BOTH, *_FOUND)]
    + [("enabled", "i8"), ("footing", "i8")]
)


class Conditions(NamedTuple):
    """The fields of a train that the world around it sets."""

    footing: int
    enabled: bool
    hand_m_s: tuple[float, float]
    jammed: tuple[bool, bool]
    battery_v: float
    battery_ohm: float
    drag: float
    gyro_lag_s: float


def draw_train(rover: Rover, noise: Noise, random: Random) -> Record:
    train, motors, wheels = np.zeros(1, _TRAIN)[0], rover.motors, rover.wheels
    dead_bands = np.array([wheels.left_dead_band, wheels.right_dead_band])
    strays = [random.uniform(-noise.dead_band_less, noise.dead_band_more) for _ in dead_bands]
    train["m_s_per_v"] = wheels.top_speed_m_s / (motors.rated_v * (1 - dead_bands))
    train["friction_v"] = np.maximum(dead_bands + strays, 0.01) * motors.rated_v
    train["drawn_v"] = motors.supply_v * (1 + random.uniform(-noise.supply, noise.supply))
    train["motor_ohm"], train["drop_v"] = motors.rated_v / _STALL_A, motors.drop_v
    return train


@compiled
def run(
    scene: Scene, body: Record, train: Record, left_duty: float, right_duty: float, seconds: float
) -> tuple[int, int, bool]:
    """Return the encoders' counts, and whether anything has yet to come to rest."""
    train.duty[0], train.duty[1] = left_duty, right_duty
    steps = math.ceil(seconds / _STEP_S)
    step_s = seconds / steps
    train.lowest_v = train.terminal_v = train.battery_v
    for _ in range(steps):
        left, right = body.left_speed, body.right_speed
        if train.footing == BY_HAND:
            _push(scene, body, train.hand_m_s[0] * step_s, train.hand_m_s[1] * step_s, step_s)
        else:
            _accelerate(body, train, step_s)
            left_m = (left + body.left_speed) / 2 * step_s
            right_m = (right + body.right_speed) / 2 * step_s
            backing = train.footing == ON_A_RUG and max(left_m, right_m) < 0
            body.turn_rate = 0
            spinning = train.footing != ROLLING and not backing
            if spinning or bodies.move(scene, body, left_m, right_m, step_s):
                bodies.count(body, left_m, right_m)
            train.backed_m -= backing * (left_m + right_m) / 2
            if backing and train.backed_m > _RUG_M:
                train.footing, train.backed_m = ROLLING, 0
        share = 1 - math.exp(-step_s / train.gyro_lag_s)
        train.filtered_rate += share * (body.turn_rate - train.filtered_rate)
    left_counts, right_counts = bodies.take_counts(body)
    moving = body.left_speed != 0 or body.right_speed != 0 or abs(train.filtered_rate) > 1e-6
    return left_counts, right_counts, moving


@compiled
def _accelerate(body: Record, train: Record, seconds: float) -> None:
    left_emf, right_emf = (
        body.left_speed / train.m_s_per_v[0],
        body.right_speed / train.m_s_per_v[1],
    )
    left, right = train.duty[0], train.duty[1]
    sag = train.battery_ohm / train.motor_ohm
    pushing_back = left * (left_emf + left * train.drop_v) + right * (
        right_emf + right * train.drop_v
    )
    train.terminal_v = (train.battery_v + sag * pushing_back) / (1 + sag * (left**2 + right**2))
    train.lowest_v = min(train.lowest_v, train.terminal_v)
    volts = max(train.terminal_v - train.drop_v, 0.0)
    mean_v = (right + left) / 2 * volts
    swing_v = (right - left) / 2 * volts * bodies.turn_gain(body, seconds)
    body.left_speed = _speed(body, train, 0, body.left_speed, mean_v - swing_v, seconds)
    body.right_speed = _speed(body, train, 1, body.right_speed, mean_v + swing_v, seconds)


@compiled
def _speed(
    body: Record, train: Record, wheel: int, speed: float, volts: float, seconds: float
) -> float:
    """A bridge that is enabled brakes between its pulses. One that is not lets the wheel coast."""
    emf, friction = speed / train.m_s_per_v[wheel], train.friction_v[wheel]
    torque = (volts - emf) * train.enabled - train.drag * emf
    if train.jammed[wheel] or (speed == 0 and abs(torque) < _STICTION * friction):
        return 0.0
    torque -= math.copysign(friction, speed or torque)
    change = min(
        max(torque * train.m_s_per_v[wheel] / _LAG_S, -body.acceleration), body.acceleration
    )
    faster = speed + change * seconds
    return float(faster) if faster * speed >= 0 else 0.0


@compiled
def _push(scene: Scene, body: Record, left_m: float, right_m: float, seconds: float) -> None:
    """A careful hand moves it by just so much, and its wheels do not skid."""
    mean_m, swing_m = (right_m + left_m) / 2, (right_m - left_m) / 2 / body.slip_gain
    left, right = (mean_m - swing_m) / body.left_scale, (mean_m + swing_m) / body.right_scale
    if bodies.move(scene, body, left, right, seconds):
        bodies.count(body, left_m / body.left_size, right_m / body.right_size)
