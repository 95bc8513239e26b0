"""How `doctor` checks each kind of sensor, and how `calibrate` measures it."""

import statistics
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from trundle.errors import BoardError
from trundle.link.board import Board
from trundle.rover import SENSOR_NAMES, Sensor
from trundle.workshop.finding import Finding, reading_text
from trundle.workshop.operator import Operator
from trundle_core import protocol, sensing

SWEEPS = 12

_BLOCKED_MM = 100
_STRAY_MM = 100  # an echo so much nearer than the usual one is from something else
_WALLS_M = (0.15, 0.35, 0.6)
_TRIPS_M = (0.02, 0.34)  # between which an on/off module's screw can set it
_HALVINGS = 4
_PRESSED_M = 0.001

Keys = dict[str, float | str]


@dataclass
class Check(ABC):
    name: str
    sensor: Sensor

    @property
    def number(self) -> int:
        return SENSOR_NAMES.index(self.name)

    def finding(self, sweeps: list[Any]) -> Finding:
        readings_mm = [sweep.readings_mm[self.number] for sweep in sweeps]
        good = [reading for reading in readings_mm if reading >= 0]
        if sensing.DEAD in readings_mm or not good:
            return Finding(self.name, "dead", self._dead_advice())
        return self._judge(good)

    @abstractmethod
    def measure(self, board: Board, operator: Operator, in_the_open: Any) -> Keys:
        """`in_the_open` is a sweep with nothing near."""

    @abstractmethod
    def _dead_advice(self) -> str: ...

    def _judge(self, readings_mm: list[int]) -> Finding:
        return Finding(self.name, reading_text(statistics.median_low(readings_mm)))

    def _sweeps_at(self, board: Board, operator: Operator, range_m: float) -> list[Any]:
        operator.hold_wall(self.name, range_m)
        return [board.sense() for _ in range(SWEEPS)]

    def _raw_at(self, board: Board, operator: Operator, range_m: float) -> float:
        raws = [
            sweep.raw[self.number]
            for sweep in self._sweeps_at(board, operator, range_m)
            if sweep.raw[self.number] > 0 and sweep.readings_mm[self.number] > sensing.DEAD
        ]
        if len(raws) < SWEEPS / 2:
            raise self._unseen(range_m)
        return statistics.fmean(sorted(raws)[1:-1])

    def _unseen(self, range_m: float) -> BoardError:
        return BoardError(f"{self.name} did not see the wall at {range_m} m; run `trundle doctor`")


class Sonar(Check):
    def measure(self, board: Board, operator: Operator, in_the_open: Any) -> Keys:
        raws = [self._raw_at(board, operator, range_m) for range_m in _WALLS_M]
        line = np.polyfit(np.divide(raws, protocol.SONAR_US_PER_M), _WALLS_M, 1)
        return dict(zip(("scale", "offset_m"), line.round(4).tolist(), strict=True))

    def _dead_advice(self) -> str:
        return (
            f"check its 5 V and ground, TRIG to GPIO {self.sensor.trigger_pin}, and ECHO through "
            f"its divider to GPIO {self.sensor.pin}; if it recovers when powered off and on, it is "
            "a clone with no time-out: replace it"
        )

    def _judge(self, readings_mm: list[int]) -> Finding:
        usual_mm = statistics.median_low(readings_mm)
        if usual_mm < _BLOCKED_MM:
            return Finding(
                self.name,
                f"always hears something at {reading_text(usual_mm)}",
                "unless you put something there, it hears a neighbour, a wire or the deck: move it",
            )
        strays = [each for each in readings_mm if each < min(usual_mm, sensing.FAR_MM) - _STRAY_MM]
        if len(strays) < 2:
            return super()._judge(readings_mm)
        stray_mm, pings = statistics.median_low(strays), len(readings_mm)
        return Finding(
            self.name,
            f"hears something at {reading_text(stray_mm)} in {len(strays)} of {pings} pings",
            "it is a clone with false echoes, or a wire swings before it"
            if stray_mm < _BLOCKED_MM
            else "unless something moved, it hears the floor: tilt it up a little",
        )


class Infrared(Check):
    def measure(self, board: Board, operator: Operator, in_the_open: Any) -> Keys:
        volts = [self._raw_at(board, operator, range_m) / 1000 for range_m in _WALLS_M]
        # Far readings are the steadier in volts, and near ones must not swamp them.
        line = np.polyfit(np.reciprocal(_WALLS_M), volts, 1, w=_WALLS_M)
        keys: Keys = dict(zip(("gain_v_m", "floor_v"), line.round(4).tolist(), strict=True))
        if in_the_open.readings_mm[self.number] == sensing.DEAD:  # and yet it saw the box
            keys["dead_below_v"] = 0
        return keys

    def _dead_advice(self) -> str:
        return (
            "stand a box 20 cm before it and try again; if it then answers, it is one that falls "
            "to 0 V in open space: run `trundle calibrate --only sensors`; if not, check its 5 V "
            f"and ground, and its output to GPIO {self.sensor.pin}"
        )


class Bumper(Check):
    _nearest_m = _PRESSED_M
    _stuck_advice = "free it"

    def measure(self, board: Board, operator: Operator, in_the_open: Any) -> Keys:
        level = self._level_at(board, operator, self._nearest_m)
        if level == in_the_open.raw[self.number]:
            raise self._unseen(self._nearest_m)
        return {"near": "high" if level else "low"}

    def _level_at(self, board: Board, operator: Operator, range_m: float) -> int:
        sweeps = self._sweeps_at(board, operator, range_m)
        return int(statistics.median_low(sweep.raw[self.number] for sweep in sweeps))

    def _dead_advice(self) -> str:
        return f"check its 3.3 V and ground, and its output to GPIO {self.sensor.pin}"

    def _judge(self, readings_mm: list[int]) -> Finding:
        if statistics.median_low(readings_mm) == sensing.NOTHING:
            return Finding(self.name, "off; `trundle calibrate --only sensors` tries it with a box")
        return Finding(
            self.name,
            "is on",
            f"unless something is there, {self._stuck_advice}; if it goes off when something is, "
            "run `trundle calibrate --only sensors`",
        )


class OnOff(Bumper):
    _nearest_m = _TRIPS_M[0]
    _stuck_advice = "it sees the floor or sunlight: turn its screw until its light goes out"

    def measure(self, board: Board, operator: Operator, in_the_open: Any) -> Keys:
        keys, (on_m, off_m) = super().measure(board, operator, in_the_open), _TRIPS_M
        for _ in range(_HALVINGS):
            middle_m = round((on_m + off_m) / 2, 2)
            if self._level_at(board, operator, middle_m) == in_the_open.raw[self.number]:
                off_m = middle_m
            else:
                on_m = middle_m
        return keys | {"trip_m": min(round((on_m + off_m) / 2, 2), 0.3)}


_CHECKS: dict[str, type[Check]] = {
    "sonar": Sonar,
    "ir": Infrared,
    "on-off": OnOff,
    "bumper": Bumper,
}


def checks(sensors: dict[str, Sensor]) -> list[Check]:
    return [_CHECKS[sensor.kind](name, sensor) for name, sensor in sensors.items()]
