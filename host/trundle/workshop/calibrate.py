"""Measuring a rover's wheels, motors and sensors, into its rover file."""

import math
import statistics
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from trundle import outputs
from trundle.deploy.install import deploy
from trundle.errors import BoardError, InputError
from trundle.link.board import Board
from trundle.rover import SENSOR_NAMES, Rover
from trundle.rover.file import parse_rover
from trundle.workshop.operator import Operator
from trundle_core import protocol, sensing

# New values by their place in the file, such as ("wheels", "top_speed_m_s").
Changes = dict[tuple[str, ...], float]

_PUSH_M = 2.0
_TWIST_TURNS = 3
_POWERS = (0.5, 0.9)
_SETTLE_S = 0.4
_MEASURE_S = 1.5
_WALLS_M = (0.15, 0.35, 0.6)
_SWEEPS = 12


def calibrate(board: Board, operator: Operator, parts: Collection[str]) -> tuple[str, Changes]:
    """The board's rover file with the named PARTS measured anew, comments and all."""
    text = board.rover_text()
    document: Any = tomlkit.parse(text)
    rover = board.rover()
    changes: Changes = {}
    for part, measure in PARTS.items():
        if part in parts:
            changes |= measure(board, rover, operator)
            for (*tables, key), value in changes.items():
                table = document
                for name in tables:
                    table = table[name]
                table[key] = value
            text = tomlkit.dumps(document)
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
    operator.set_down()
    left, right = _counts_during(board, lambda: operator.push(_PUSH_M))
    if min(left, right) <= 0:
        raise BoardError("an encoder did not count forward; run `trundle doctor`")
    count_m = np.divide(_PUSH_M, [left, right])
    left_m, right_m = count_m * _counts_during(board, lambda: operator.twist(_TWIST_TURNS))
    diameters_m = (count_m * rover.wheels.counts_per_turn / math.pi).round(5).tolist()
    return {
        ("wheels", "left_diameter_m"): diameters_m[0],
        ("wheels", "right_diameter_m"): diameters_m[1],
        ("body", "track_m"): round(float(abs(right_m - left_m)) / math.tau / _TWIST_TURNS, 4),
    }


def _motors(board: Board, rover: Rover, operator: Operator) -> Changes:
    """Spinning on the spot, which loads the motors and needs no room.

    Speed is a straight line in power. The dead band is where that line reaches 0.
    """
    operator.set_down()
    speeds = []
    try:
        for power in _POWERS:
            board.jog(-power, power, _SETTLE_S)
            before, began_s = board.sense().counts, board.port.now()
            board.jog(-power, power, _MEASURE_S)
            counts = np.subtract(board.sense().counts, before) * [-1, 1]
            speeds.append(counts * rover.wheels.count_m / (board.port.now() - began_s))
    finally:
        board.stop()
    if np.min(speeds) <= 0 or np.min(np.diff(speeds, axis=0)) <= 0:
        raise BoardError("a wheel did not turn as it was told to; run `trundle doctor`")
    slopes, at_zero = np.polyfit(_POWERS, speeds, 1)
    left, right = np.maximum(-at_zero / slopes, 0).round(3).tolist()
    top_m_s = round(float(np.mean(slopes + at_zero)), 3)
    changes: Changes = {
        ("wheels", "left_dead_band"): left,
        ("wheels", "right_dead_band"): right,
        ("wheels", "top_speed_m_s"): top_m_s,
    }
    if (slowing := top_m_s / rover.pace.fastest_wheel_m_s) < 1:
        for key, speed_m_s in rover.pace:
            changes["pace", key] = math.floor(speed_m_s * slowing * 1000) / 1000
    return changes


def _sensors(board: Board, rover: Rover, operator: Operator) -> Changes:
    changes: Changes = {}
    for name, sensor in rover.sensors.items():
        raws = [_raw_at(board, operator, name, range_m) for range_m in _WALLS_M]
        if sensor.is_sonar:
            keys, nominal_m = ("scale", "offset_m"), np.divide(raws, protocol.SONAR_US_PER_M)
            line = np.polyfit(nominal_m, _WALLS_M, 1)
        else:
            keys, volts = ("gain_v_m", "floor_v"), np.divide(raws, 1000)
            # Far readings are the steadier in volts, and near ones must not swamp them.
            line = np.polyfit(np.reciprocal(_WALLS_M), volts, 1, w=_WALLS_M)
        for key, value in zip(keys, line.round(4).tolist(), strict=True):
            changes["sensors", name, key] = value
    return changes


def _raw_at(board: Board, operator: Operator, name: str, range_m: float) -> float:
    operator.hold_wall(name, range_m)
    number = SENSOR_NAMES.index(name)
    sweeps = [board.sense() for _ in range(_SWEEPS)]
    raws = [
        s.raw[number] for s in sweeps if s.raw[number] > 0 and s.readings_mm[number] > sensing.DEAD
    ]
    if len(raws) < _SWEEPS / 2:
        raise BoardError(f"{name} did not see the wall at {range_m} m; run `trundle doctor`")
    return statistics.fmean(sorted(raws)[1:-1])


def _counts_during(board: Board, action: Callable[[], None]) -> list[int]:
    before = board.sense().counts
    action()
    return [after - start for after, start in zip(board.sense().counts, before, strict=True)]


PARTS = {"wheels": _wheels, "motors": _motors, "sensors": _sensors}
