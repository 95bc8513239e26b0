"""An HC-SR04, or a clone of one."""

from time import sleep_us
from typing import Any

from machine import Pin, time_pulse_us
from micropython import const

from trundle_core.protocol import SONAR_US_PER_M
from trundle_core.sensing import NOTHING

from .ranger import Ranger

_TRIGGER_US = const(10)
_LISTEN_US = const(6500)  # 1.12 m, past any range that the core uses
_NO_ECHO = const(-1)  # from time_pulse_us; -2 is no response
_GHOST_MM = const(100)

_triggers: "dict[int, list[Driver]]" = {}  # the sonars on each trigger pin


class Driver(Ranger):
    def __init__(self, setup: dict[str, Any]) -> None:
        self._sharing = _triggers.setdefault(setup["trigger_pin"], [])
        self._sharing.append(self)
        self._trigger = Pin(setup["trigger_pin"], Pin.OUT, value=0)
        self._echo = Pin(setup["pin"], Pin.IN)
        self._mm_per_m: int = setup["mm_per_m"]
        self._offset_mm: int = setup["offset_mm"]
        self._was_busy = self._overheard = False

    def read(self) -> int | None:
        overheard, self._overheard = self._overheard, False
        busy = self._echo.value()
        for sonar in self._sharing:
            if sonar is self:
                continue
            if sonar._echo.value():
                sonar._was_busy = True
            elif not busy:
                sonar._overheard = True
        if busy:
            # Timing the rest of an old pulse would give a false, short range.
            self._was_busy = True
            if not overheard:
                return self.miss()
            self.misses = 0
            return NOTHING  # another's ping set it off, and it has heard nothing since
        self._trigger.value(1)
        sleep_us(_TRIGGER_US)
        self._trigger.value(0)
        self.raw = pulse_us = time_pulse_us(self._echo, 1, _LISTEN_US)
        if pulse_us < _NO_ECHO:
            return self.miss()
        suspect, self._was_busy, self.misses = self._was_busy, False, 0
        if pulse_us == _NO_ECHO:
            return NOTHING
        range_mm = pulse_us * self._mm_per_m // SONAR_US_PER_M + self._offset_mm
        if suspect and range_mm < _GHOST_MM:
            return None  # clones follow their long time-out with a false echo; a true one repeats
        return max(range_mm, 0)
