"""An on/off IR module, or a bumper. When it is on, it reads as its reach."""

from time import sleep_us
from typing import Any

from machine import Pin
from micropython import const

from trundle_core.sensing import NOTHING

from .ranger import Ranger

_SETTLE_US = const(100)  # for a pull of 45 kilohms to swing a loose wire


class Driver(Ranger):
    """A bumper joins its pin to ground or leaves it open, so that pin is pulled up. A module drives
    its pin, which is pulled to the level for near: a loose wire is then never a clear way."""

    def __init__(self, setup: dict[str, Any]) -> None:
        self._level: int = setup["level"]
        self._reach_mm: int = setup["reach_mm"]
        self._driven: int = setup["driven"]
        self._pin = Pin(setup["pin"])
        self._pull(self._level if self._driven else 1)

    def read(self) -> int | None:
        self.raw = self._pin.value()
        if self.raw == self._level and self._driven:
            self._pull(1 - self._level)
            loose = self._pin.value() != self._level
            self._pull(self._level)
            if loose:
                return self.miss()
        self.misses = 0
        return self._reach_mm if self.raw == self._level else NOTHING

    def _pull(self, level: int) -> None:
        self._pin.init(Pin.IN, Pin.PULL_UP if level else Pin.PULL_DOWN)
        sleep_us(_SETTLE_US)
