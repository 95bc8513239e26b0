"""The two kinds of range sensor.

`read` gives millimetres from the sensor's face, NOTHING, DEAD, or None when there is no news.
`raw` keeps the measurement behind it, for calibration.
"""

from time import sleep_us
from typing import Any

from machine import ADC, Pin, time_pulse_us
from micropython import const

from trundle_core.protocol import SONAR_US_PER_M
from trundle_core.sensing import DEAD, NOTHING

_TRIGGER_US = const(10)
_LISTEN_US = const(6500)  # 1.12 m, past any range that the core uses
_NO_ECHO = const(-1)  # from time_pulse_us; -2 is no response
_GHOST_MM = const(100)
_MISSES_UNTIL_DEAD = const(3)

_IR_REACH_MM = const(800)
_SATURATED_MV = const(3000)
_SATURATED_UNTIL_DEAD = const(8)


class Sonar:
    """An HC-SR04, or a clone of one. `triggers` lists the sonars on each trigger pin."""

    def __init__(self, setup: dict[str, Any], triggers: "dict[int, list[Sonar]]") -> None:
        self._sharing = triggers.setdefault(setup["trigger_pin"], [])
        self._sharing.append(self)
        self._trigger = Pin(setup["trigger_pin"], Pin.OUT, value=0)
        self._echo = Pin(setup["pin"], Pin.IN)
        self._mm_per_m: int = setup["mm_per_m"]
        self._offset_mm: int = setup["offset_mm"]
        self._misses = 0
        self._was_busy = self._overheard = False
        self.raw = 0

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
                return self._miss()
            self._misses = 0
            return NOTHING  # another's ping set it off, and it has heard nothing since
        self._trigger.value(1)
        sleep_us(_TRIGGER_US)
        self._trigger.value(0)
        self.raw = pulse_us = time_pulse_us(self._echo, 1, _LISTEN_US)
        if pulse_us < _NO_ECHO:
            return self._miss()
        suspect, self._was_busy, self._misses = self._was_busy, False, 0
        if pulse_us == _NO_ECHO:
            return NOTHING
        range_mm = pulse_us * self._mm_per_m // SONAR_US_PER_M + self._offset_mm
        if suspect and range_mm < _GHOST_MM:
            return None  # clones follow their long time-out with a false echo; a true one repeats
        return max(range_mm, 0)

    def _miss(self) -> int | None:
        self._misses = min(self._misses + 1, _MISSES_UNTIL_DEAD)
        return DEAD if self._misses == _MISSES_UNTIL_DEAD else None


class Infrared:
    """A Sharp GP2Y0A21, whose voltage is gain / range + floor."""

    def __init__(self, setup: dict[str, Any]) -> None:
        self._input = Voltmeter(setup["pin"])
        self._gain_mv_mm: int = setup["gain_mv_mm"]
        self._floor_mv: int = setup["floor_mv"]
        self._dead_below_mv: int = setup["dead_below_mv"]
        self._low = self._saturated = 0
        self.raw = 0

    def read(self) -> int | None:
        self.raw = millivolts = self._input.millivolts()
        signal_mv = millivolts - self._floor_mv
        if millivolts < self._dead_below_mv:
            self._low = min(self._low + 1, _MISSES_UNTIL_DEAD)
            return DEAD if self._low == _MISSES_UNTIL_DEAD else None
        self._low = 0
        self._saturated = self._saturated + 1 if millivolts >= _SATURATED_MV else 0
        if self._saturated >= _SATURATED_UNTIL_DEAD:
            return DEAD
        if signal_mv * _IR_REACH_MM < self._gain_mv_mm:
            return NOTHING
        return self._gain_mv_mm // signal_mv


class Voltmeter:
    def __init__(self, pin: int) -> None:
        self._adc = ADC(Pin(pin), atten=ADC.ATTN_11DB)

    def millivolts(self) -> int:
        """The median of three samples: a Sharp's LED puts spikes on the supply."""
        one, two, three = self._adc.read_uv(), self._adc.read_uv(), self._adc.read_uv()
        return max(min(one, two), min(max(one, two), three)) // 1000
