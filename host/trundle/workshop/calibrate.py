"""Measuring a rover's wheels, motors and sensors, into its rover file."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from trundle import outputs
from trundle.deploy.install import deploy
from trundle.errors import BoardError, InputError
from trundle.grounds.ground import Floats
from trundle.link.board import Board
from trundle.rover import Rover
from trundle.rover.description import FULL_CHARGE, GYRO_COUNTS
from trundle.rover.edits import Changes, edited
from trundle.rover.file import parse_rover
from trundle.workshop.operator import Operator
from trundle.workshop.sensors import SWEEPS, checks
from trundle_core import protocol, sensing

_PUSH_M = 2.0
_TWIST_TURNS = 3
_SHARES = (1.0, 0.7)  # of the most power allowed
_CREEP = 0.1  # of that, above the dead band
_SETTLE_S = 0.4
_MEASURE_S = 3
_REST_S = 2


def calibrate(board: Board, operator: Operator, parts: Collection[str]) -> tuple[str, Changes]:
    """The board's rover file with the named PARTS measured anew, comments and all."""
    text = board.rover_text()
    rover = board.rover()
    changes: Changes = {}
    for part, measure in PARTS.items():
        if part in parts:
            changes |= measure(board, rover, operator)
            text = edited(text, changes)
            rover = parse_rover(text, f"the measured {part} (try again; nothing was changed)")
    return text, changes


def put_in_place(board: Board, text: str, path: Path, unsafe: bool = False) -> list[Path]:
    """Write the measured rover file, and deploy it. Return the copies of what the board had."""
    outputs.write(path, outputs.ROVER, text)
    try:
        return deploy(board.port, None, path, unsafe=unsafe).saved
    except InputError as error:
        raise BoardError(f"measured into {path}, but not put on the board: {error}") from None


def _wheels(board: Board, rover: Rover, operator: Operator) -> Changes:
    """By hand, with the motors off: a straight push, and then whole turns on the spot."""
    if not rover.encoders:
        return {}
    operator.set_down()
    pushed = _counts_during(board, lambda: operator.push(_PUSH_M))
    if min(pushed) <= 0:
        raise BoardError("an encoder did not count forward; run `trundle doctor`")
    twisted = _counts_during(board, lambda: operator.twist(_TWIST_TURNS))
    if rover.channels == 1:
        twisted[0] *= -1
    return wheel_sizes(rover, pushed, _PUSH_M, twisted, _TWIST_TURNS * math.tau)


def wheel_sizes(
    rover: Rover,
    pushed: Sequence[float],
    metres: float,
    twisted: Sequence[float],
    radians: float,
    veer: float = 0,
) -> Changes:
    """From each wheel's counts in a push that turned by `veer` radians, and in a twist."""
    (left, right), (left_twist, right_twist) = pushed, twisted
    # Unknown are a count's length on each wheel, and the track.
    terms = [[left, right, 0], [-left, right, -veer], [-left_twist, right_twist, -radians]]
    left_m, right_m, track_m = np.linalg.solve(terms, [2 * metres, 0, 0]).tolist()
    per_count = rover.wheels.counts_per_turn / math.pi
    return {
        ("wheels", "left_diameter_m"): round(left_m * per_count, 5),
        ("wheels", "right_diameter_m"): round(right_m * per_count, 5),
        ("body", "track_m"): round(abs(track_m), 4),
    }


def _motors(board: Board, rover: Rover, operator: Operator) -> Changes:
    """Spinning on the spot, which loads the motors and needs no room.

    Speed is a straight line in voltage, and the dead band is where that line reaches 0. A rough
    line comes first, so that the last measurement can be made just above that.
    """
    operator.set_down()
    motors = rover.motors
    supply_v = board.sense().battery_mv / 1000 if rover.battery else motors.supply_v
    most = min(motors.rated_power(supply_v * (1 if rover.battery else FULL_CHARGE)), 1)
    powers = np.outer(_SHARES, [most, most])
    try:
        speeds = np.array([_speeds_at(board, rover, each) for each in powers])
        for _ in range(2):
            if speeds.min() <= 0 or min(speeds[0] - speeds[1]) <= 0:
                raise BoardError("a wheel did not turn as it was told to; run `trundle doctor`")
            # Halfway there, and then all the way: a motor that is already turning does not stick.
            dead = _lines(powers, speeds)[1] + _CREEP * most
            powers = np.vstack(
                [powers, dead if len(powers) > len(_SHARES) else (dead + powers[-1]) / 2]
            )
            speeds = np.vstack([speeds, _speeds_at(board, rover, powers[-1])])
    finally:
        board.stop()
    slopes, dead = _lines(powers / motors.rated_power(supply_v), np.maximum(speeds, 0))
    left, right = dead.round(3).tolist()
    top_m_s = round(float(np.mean(slopes * (1 - dead))), 3)
    changes: Changes = {
        ("wheels", "left_dead_band"): left,
        ("wheels", "right_dead_band"): right,
        ("wheels", "top_speed_m_s"): top_m_s,
    }
    if (slowing := top_m_s / rover.pace.fastest_wheel_m_s) < 1:
        for key, speed_m_s in rover.pace:
            changes["pace", key] = math.floor(speed_m_s * slowing * 1000) / 1000
    return changes


def _speeds_at(board: Board, rover: Rover, powers: Floats) -> Floats:
    """With no encoders, the gyro tells the mean of the two."""
    if rover.gyro and not rover.encoders:
        board.stop()
        board.port.wait(_REST_S / 2)
        swept, rest_ms = _swept(board, partial(board.port.wait, _REST_S))
        board.jog(-powers[0], powers[1], _SETTLE_S)
        spun, spin_ms = _swept(board, partial(board.jog, -powers[0], powers[1], _MEASURE_S))
        rate = _signed(spun) / max(spin_ms, 1) - _signed(swept) / max(rest_ms, 1)
        rad_s = math.radians(rate * rover.gyro.scale / GYRO_COUNTS)
        return np.full(2, rad_s * rover.body.track_m / 2)
    board.jog(-powers[0], powers[1], _SETTLE_S)
    before, began_s = board.sense().counts, board.port.now()
    board.jog(-powers[0], powers[1], _MEASURE_S)
    counts = np.subtract(board.sense().counts, before) * [1 if rover.channels == 1 else -1, 1]
    return np.asarray(counts * rover.wheels.count_m / (board.port.now() - began_s))


def _lines(powers: Floats, speeds: Floats) -> tuple[Floats, Floats]:
    """Each wheel's slope and dead band. Errors grow with power, so slow points count for more."""
    pairs = zip(powers.T, speeds.T, strict=True)
    slopes, at_zero = np.transpose([np.polyfit(x, y, 1, w=1 / x) for x, y in pairs])
    return slopes, np.maximum(-at_zero / slopes, 0)


def _gyro(board: Board, rover: Rover, operator: Operator) -> Changes:
    """Whole turns by hand, less what it reads at rest before and after."""
    if not rover.gyro:
        return {}
    operator.set_down()
    rest = partial(board.port.wait, _REST_S)
    before, turning, after = (
        _swept(board, act) for act in (rest, partial(operator.twist, _TWIST_TURNS), rest)
    )
    if min(before[1], after[1]) < 500 * _REST_S:
        raise BoardError("the gyro does not answer; run `trundle doctor`")
    at_rest = np.mean([_signed(swept) / ms for swept, ms in (before, after)])
    degrees = _signed(turning[0] - at_rest * turning[1]) / 1000 / GYRO_COUNTS
    return {("gyro", "scale"): round(360 * _TWIST_TURNS / (float(degrees) or 1), 4)}


def _swept(board: Board, action: Callable[[], None]) -> tuple[int, int]:
    before = board.feel()
    action()
    after = board.feel()
    return after.swept - before.swept, (after.watched_ms - before.watched_ms) % protocol.SWEPT_WRAP


def _signed(swept: Any) -> float:
    return math.remainder(swept, protocol.SWEPT_WRAP)


def _cliffs(board: Board, rover: Rover, operator: Operator) -> Changes:
    """Which level means that there is no floor."""
    if not rover.cliffs:
        return {}
    operator.set_down()
    on_floor = board.feel().cliffs
    if not operator.lift() or board.feel().cliffs ^ on_floor != sensing.BOTH_CLIFFS:
        raise BoardError(
            "a cliff sensor read the same on the floor and off it; run `trundle doctor`"
        )
    other = {"high": "low", "low": "high"}
    return {
        ("cliffs", name, "no_floor"): other[cliff.no_floor]
        if on_floor >> side & 1
        else cliff.no_floor
        for side, (name, cliff) in enumerate(rover.cliffs)
    }


def _sensors(board: Board, rover: Rover, operator: Operator) -> Changes:
    operator.set_down()
    in_the_open = [board.sense() for _ in range(SWEEPS)][-1]
    return {
        ("sensors", check.name, key): value
        for check in checks(rover.sensors)
        for key, value in check.measure(board, operator, in_the_open).items()
    }


def _counts_during(board: Board, action: Callable[[], None]) -> list[int]:
    before = board.sense().counts
    action()
    return [after - start for after, start in zip(board.sense().counts, before, strict=True)]


PARTS = {
    "wheels": _wheels,
    "gyro": _gyro,
    "motors": _motors,
    "sensors": _sensors,
    "cliffs": _cliffs,
}
