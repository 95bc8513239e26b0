"""HC-SR04s and Sharp IR sensors, as their pins show them."""

from collections.abc import Callable
from random import Random

from trundle.rover import SENSOR_NAMES, Rover
from trundle.virtual.faults import Faults
from trundle_core import sensing

IR_UPDATE_US = 38_300

_ECHO_DELAY_US = 450
_NO_ECHO_US = 38_000
_CLONE_NO_ECHO_US = 180_000
_CLONE_GHOST_CHANCE = 0.3
_FLOOR_MM, _FLOOR_CHANCE = 260, 0.25
_NEIGHBOUR_MM = 40
_US_PER_MM = 5.8
_IR_PEAK_MV = 3100
_SUPPLY_MV = 3300


class Rangers:
    """`range_mm` gives a sensor's noisy reading, by its number."""

    def __init__(self, rover: Rover, faults: Faults, range_mm: Callable[[int], int]) -> None:
        self._sensors, self._faults, self._range_mm = list(rover.sensors.values()), faults, range_mm
        self.random = Random(0)
        self._echoes = {n: (0, 0) for n, sensor in enumerate(self._sensors) if sensor.is_sonar}
        self._timed_out: set[int] = set()

    def echoes(self) -> dict[int, tuple[int, int]]:
        """For each echo pin, when its latest pulse rises and falls."""
        faults = self._faults.sensors
        return {
            self._sensors[n].pin: (0, 2**62)
            if faults.get(SENSOR_NAMES[n]) == "stuck high"
            else pulse
            for n, pulse in self._echoes.items()
        }

    def trigger(self, pin: int, now_us: int) -> bool:
        """A sonar that is still listening ignores it. Return whether all on the pin did so."""
        wired = [n for n in self._echoes if self._sensors[n].trigger_pin == pin]
        echoes = self.echoes() if wired else {}
        free = [n for n in wired if echoes[self._sensors[n].pin][1] <= now_us]
        for number in free:
            self._ping(number, now_us)
        return bool(wired) and not free

    def millivolts(self) -> dict[int, float]:
        """For each IR sensor's pin."""
        return {s.pin: self._ir_mv(n) for n, s in enumerate(self._sensors) if not s.is_sonar}

    def _ping(self, number: int, now_us: int) -> None:
        sensor, fault = self._sensors[number], self._faults.sensors.get(SENSOR_NAMES[number])
        if fault == "unplugged":
            return
        reading_mm = _NEIGHBOUR_MM if fault == "blocked" else self._range_mm(number)
        if fault == "hears the floor" and self.random.random() < _FLOOR_CHANCE:
            reading_mm = min(reading_mm, _FLOOR_MM)
        if number in self._timed_out and self.random.random() < _CLONE_GHOST_CHANCE:
            reading_mm = self.random.randint(50, 90)
        self._timed_out.discard(number)
        width_us = round(max(reading_mm - 1000 * sensor.offset_m, 1) / sensor.scale * _US_PER_MM)
        if reading_mm == sensing.NOTHING:
            width_us = _CLONE_NO_ECHO_US if fault == "slow clone" else _NO_ECHO_US
            if fault == "slow clone":
                self._timed_out.add(number)
        rise_us = now_us + _ECHO_DELAY_US
        self._echoes[number] = rise_us, rise_us + width_us

    def _ir_mv(self, number: int) -> float:
        sensor = self._sensors[number]
        if fault := self._faults.sensors.get(SENSOR_NAMES[number]):
            return _SUPPLY_MV if fault == "stuck high" else 0
        range_mm = max(self._range_mm(number), 1)
        return min(1e6 * sensor.gain_v_m / range_mm + 1000 * sensor.floor_v, _IR_PEAK_MV)
