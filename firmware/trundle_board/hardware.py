"""All of a rover's drivers, made from its setup."""

from typing import Any

from micropython import const

from .motors import Motors
from .panel import Panel
from .rangers import Infrared, Sonar, Voltmeter
from .wheel import Wheel

NO_BATTERY_PIN = const(-1)


class Hardware:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.motors = Motors(setup["motors"])
        self.panel = Panel(setup["led_pin"], setup["button_pin"])
        self.left, self.right = (Wheel(unit, each) for unit, each in enumerate(setup["wheels"]))
        self.rangers: list[Sonar | Infrared] = [
            Sonar(each) if "trigger_pin" in each else Infrared(each) for each in setup["sensors"]
        ]
        self._battery: dict[str, int] | None = setup["battery"]
        if self._battery:
            self._voltmeter = Voltmeter(self._battery["pin"])

    def battery_mv(self) -> int:
        if not self._battery:
            return NO_BATTERY_PIN
        return self._voltmeter.millivolts() * self._battery["mv_per_v"] // 1000

    def battery_low(self) -> bool:
        return self._battery is not None and self.battery_mv() < self._battery["low_mv"]
