"""Each kind of sensor, as its pins show it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from trundle.rover import SENSOR_NAMES, Rover, Sensor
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
_COMPARATOR_US = 5000  # a module's noise is taken to change no faster


@dataclass
class Part:
    sensor: Sensor
    fault: Callable[[], str | None]
    range_mm: Callable[[], int]  # a noisy reading

    def level(self, now_us: int) -> bool | None:
        """None if nothing drives its pin."""
        return None

    def millivolts(self) -> float | None:
        return None


class Sonar(Part):
    _pulse, _timed_out = (0, 0), False

    def echo(self) -> tuple[int, int]:
        """When its latest pulse rises and falls."""
        return (0, 2**62) if self.fault() == "stuck high" else self._pulse

    def level(self, now_us: int) -> bool:
        rise_us, fall_us = self.echo()
        return rise_us <= now_us < fall_us

    def ping(self, now_us: int, random: Random) -> None:
        sensor, fault = self.sensor, self.fault()
        if fault == "unplugged":
            return
        reading_mm = _NEIGHBOUR_MM if fault == "blocked" else self.range_mm()
        if fault == "hears the floor" and random.random() < _FLOOR_CHANCE:
            reading_mm = min(reading_mm, _FLOOR_MM)
        if self._timed_out and random.random() < _CLONE_GHOST_CHANCE:
            reading_mm = random.randint(50, 90)
        self._timed_out = reading_mm == sensing.NOTHING and fault == "slow clone"
        width_us = round(max(reading_mm - 1000 * sensor.offset_m, 1) / sensor.scale * _US_PER_MM)
        if reading_mm == sensing.NOTHING:
            width_us = _CLONE_NO_ECHO_US if self._timed_out else _NO_ECHO_US
        rise_us = now_us + _ECHO_DELAY_US
        self._pulse = rise_us, rise_us + width_us


class Infrared(Part):
    def millivolts(self) -> float:
        if fault := self.fault():
            return _SUPPLY_MV if fault == "stuck high" else 0
        sensor, range_mm = self.sensor, max(self.range_mm(), 1)
        return min(1e6 * sensor.gain_v_m / range_mm + 1000 * sensor.floor_v, _IR_PEAK_MV)


class OnOff(Part):
    _on, _due_us = False, 0

    def level(self, now_us: int) -> bool | None:
        if now_us >= self._due_us:
            self._on, self._due_us = self.range_mm() != sensing.NOTHING, now_us + _COMPARATOR_US
        if (fault := self.fault()) in ("unplugged", "stuck high"):
            return fault == "stuck high" or None
        return (self._on or fault == "blocked") == (self.sensor.near == "high")


class Bumper(OnOff):
    def level(self, now_us: int) -> bool | None:
        """It is closed to ground, or open."""
        return False if super().level(now_us) is False else None


_PARTS = {"sonar": Sonar, "ir": Infrared, "on-off": OnOff, "bumper": Bumper}


class Rangers:
    """`range_mm` gives a sensor's noisy reading, by its number."""

    def __init__(self, rover: Rover, faults: Faults, range_mm: Callable[[int], int]) -> None:
        def fault(name: str) -> str | None:
            return faults.sensors.get(name)

        self.random = Random(0)
        self.by_pin: dict[int, Part] = {
            each.pin: _PARTS[each.kind](each, partial(fault, SENSOR_NAMES[n]), partial(range_mm, n))
            for n, each in rover.numbered.items()
        }
        self.sonars = {pin: part for pin, part in self.by_pin.items() if isinstance(part, Sonar)}

    def trigger(self, pin: int, now_us: int) -> bool:
        """A sonar that is still listening ignores it. Return whether all on the pin did so."""
        wired = [sonar for sonar in self.sonars.values() if sonar.sensor.trigger_pin == pin]
        free = [sonar for sonar in wired if sonar.echo()[1] <= now_us]
        for sonar in free:
            sonar.ping(now_us, self.random)
        return bool(wired) and not free
