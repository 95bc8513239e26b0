"""Two motors behind an H-bridge, running on a lease."""

from time import ticks_add, ticks_diff, ticks_ms
from typing import Any

from machine import PWM, WDT, Pin, Timer
from micropython import const

from trundle_core.protocol import FULL_POWER

_FULL_DUTY = const(65535)
_CHECK_MS = const(25)
_WATCHDOG_MS = const(1000)
_RESTING_WATCHDOG_MS = const(86400000)  # it cannot be stopped, only put off


class Motors:
    """Three things stop them: `off`; a timer, when the lease runs out while the loop is held up;
    and the watchdog with boot.py, when not even the timer's callback can run.
    """

    def __init__(self, setup: dict[str, Any]) -> None:
        self._enables = [Pin(pin, Pin.OUT, value=0) for pin in setup["enable_pins"]]
        # Both inputs of a bridge are PWM: a plain pin would stay high through a soft reset.
        self._inputs = [
            PWM(Pin(pin), freq=setup["pwm_hz"], duty_u16=0) for pin in setup["pwm_pins"]
        ]
        self._directions = [
            (Pin(pin, Pin.OUT, value=0), ahead) for pin, ahead in setup["directions"]
        ]
        self._timer: Timer | None = None
        self._watchdog: WDT | None = None
        self._deadline = ticks_ms()
        self.live = self._guarded = False
        self.off()

    def on(self, lease_ms: int) -> None:
        self._guarded = True
        self._watchdog = WDT(timeout=_WATCHDOG_MS)
        self.renew(lease_ms)
        if not self._timer:
            # Once only: before MicroPython 1.29, the 255th start of a timer stops the clock.
            self._timer = Timer(0)
            self._timer.init(period=_CHECK_MS, callback=self._check_lease)
        self.live = True
        for pin in self._enables:
            pin.value(1)

    def renew(self, lease_ms: int) -> None:
        self._deadline = ticks_add(ticks_ms(), lease_ms)
        self.feed_watchdog()

    def power(self, left: int, right: int) -> None:
        """From -FULL_POWER to FULL_POWER; 0 brakes.

        The bridge brakes between pulses too, which makes speed nearly proportional to power. An
        L298N would coast between pulses on ENA and ENB, so those stay on, and its inputs pulse.
        """
        if self.live:
            self._drive(0, left)
            self._drive(1, right)

    def off(self) -> None:
        self._cut()
        if self._guarded:
            # Or it would reset the board in a flash write, or at the REPL during a deploy.
            self._watchdog = WDT(timeout=_RESTING_WATCHDOG_MS)
            self.feed_watchdog()
            self._guarded = False

    def close(self) -> None:
        self.off()
        if self._timer:
            self._timer.deinit()

    def lapsed(self) -> bool:
        """Whether the lease has run out, leaving `off` to be called."""
        return self._guarded and not self.live

    def feed_watchdog(self) -> None:
        if self._watchdog:
            self._watchdog.feed()

    def _drive(self, side: int, power: int) -> None:
        duty = min(abs(power), FULL_POWER) * _FULL_DUTY // FULL_POWER
        if self._directions:
            pin, ahead = self._directions[side]
            pin.value(1 - ahead if power < 0 else ahead)
            self._inputs[side].duty_u16(duty)
        else:
            self._inputs[2 * side].duty_u16(_FULL_DUTY - duty if power < 0 else _FULL_DUTY)
            self._inputs[2 * side + 1].duty_u16(_FULL_DUTY if power < 0 else _FULL_DUTY - duty)

    def _check_lease(self, _timer: Timer) -> None:
        if self.live and ticks_diff(ticks_ms(), self._deadline) >= 0:
            self._cut()

    def _cut(self) -> None:
        self.live = False
        for pin in self._enables:
            pin.value(0)
        for pwm in self._inputs:
            pwm.duty_u16(0)
