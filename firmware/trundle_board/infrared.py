"""A Sharp GP2Y0A21, whose voltage is gain / range + floor."""

from typing import Any

from micropython import const

from trundle_core.sensing import DEAD, NOTHING

from .ranger import Ranger
from .voltmeter import Voltmeter

_REACH_MM = const(800)
_SATURATED_MV = const(3000)
_SATURATED_UNTIL_DEAD = const(8)


class Driver(Ranger):
    def __init__(self, setup: dict[str, Any]) -> None:
        self._input = Voltmeter(setup["pin"])
        self._gain_mv_mm: int = setup["gain_mv_mm"]
        self._floor_mv: int = setup["floor_mv"]
        self._dead_below_mv: int = setup["dead_below_mv"]
        self._saturated = 0

    def read(self) -> int | None:
        self.raw = millivolts = self._input.millivolts()
        signal_mv = millivolts - self._floor_mv
        if millivolts < self._dead_below_mv:
            return self.miss()
        self.misses = 0
        self._saturated = self._saturated + 1 if millivolts >= _SATURATED_MV else 0
        if self._saturated >= _SATURATED_UNTIL_DEAD:
            return DEAD
        if signal_mv * _REACH_MM < self._gain_mv_mm:
            return NOTHING
        return self._gain_mv_mm // signal_mv
