"""All of a rover's drivers, made from its setup."""

from time import sleep_ms
from typing import Any

from machine import Pin
from micropython import const

from trundle_core import speed
from trundle_core.declare import ptr32
from trundle_core.gyro import NO_RATE
from trundle_core.protocol import FULL_POWER, NO_NEWS
from trundle_core.sensing import SLOT_MS

from .encoder import Encoder
from .motors import Motors
from .mpu import Mpu
from .panel import Panel
from .ranger import Ranger
from .voltmeter import Voltmeter

NO_BATTERY_PIN = const(-1)

_LEAST_SUPPLY_MV = const(1000)


def create_ranger(setup: dict[str, Any]) -> Ranger:
    """Only the kinds that this rover has take up memory."""
    name = setup["driver"]
    ranger: Ranger = getattr(__import__("trundle_board." + name), name).Driver(setup)
    return ranger


class Hardware:
    def __init__(self, setup: dict[str, Any]) -> None:
        self.motors = Motors(setup["motors"])
        self.panel = Panel(setup["led_pin"], setup["button_pin"])
        self.left, self.right = (Encoder(unit, pins) for unit, pins in enumerate(setup["encoders"]))
        self.rangers = [create_ranger(each) if each else Ranger() for each in setup["sensors"]]
        self.gyro = Mpu(*setup["gyro"]) if setup["gyro"] else None
        # Each is pulled to the level for no floor, so that a loose wire stops the rover.
        self._cliffs = [
            (Pin(pin, Pin.IN, Pin.PULL_UP if level else Pin.PULL_DOWN), level)
            for pin, level in setup["cliffs"]
        ]
        self._battery: dict[str, int] | None = setup["battery"]
        if self._battery:
            self._voltmeter = Voltmeter(self._battery["pin"])

    def sweep(self) -> list[int]:
        """Outside a run: each sensor's reading, or NO_NEWS."""
        readings = []
        for ranger in self.rangers:
            reading_mm = ranger.read()
            readings.append(NO_NEWS if reading_mm is None else reading_mm)
            sleep_ms(SLOT_MS)
        return readings

    def rate(self) -> int:
        return self.gyro.read() if self.gyro else NO_RATE

    def cliffs(self) -> int:
        bits = 0
        for side in range(len(self._cliffs)):
            pin, no_floor = self._cliffs[side]
            bits |= (pin.value() == no_floor) << side
        return bits

    def battery_mv(self) -> int:
        if not self._battery:
            return NO_BATTERY_PIN
        return self._voltmeter.millivolts() * self._battery["mv_per_v"] // 1000

    def check_battery(self, wheels: ptr32) -> bool:
        """Tell the speed loop its supply, if a pin measures that. Return whether it is low."""
        if not self._battery:
            return False
        battery_mv = self.battery_mv()
        supply_mv = max(battery_mv - self._battery["drop_mv"], _LEAST_SUPPLY_MV)
        wheels[speed.RATED] = self._battery["rated_mv"] * FULL_POWER // supply_mv
        wheels[speed.MOST] = min(wheels[speed.RATED], FULL_POWER)
        return battery_mv < self._battery["low_mv"]
