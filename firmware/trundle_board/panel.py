"""The button and the LED."""

from time import ticks_diff, ticks_ms

from machine import Pin
from micropython import const

# A USB bridge can pull the BOOT pin low too, for a moment or for as long as a port is open.
_SHORTEST_PRESS_MS = const(80)
_LONGEST_PRESS_MS = const(2000)

_BLINK_SHIFT = const(7)  # 128 ms
_PATTERN_STEPS = const(32)
_LIT_STEPS = const(24)
_SIX_BLINKS = const(0x333333)
_LONG_BLINKS = const(0x3F3F3F)

# Patterns of 32 steps, as bit masks over the first 24; the rest are dark.
READY = const(0x000001)
COUNTDOWN = const(-2)
DRIVING = const(-1)


def blinks(count: int) -> int:
    return _SIX_BLINKS & ((1 << 4 * count) - 1)


def long_blinks(count: int) -> int:
    return _LONG_BLINKS & ((1 << 8 * count) - 1)


class Panel:
    def __init__(self, led_pin: int | None, button_pin: int) -> None:
        self._led = None if led_pin is None else Pin(led_pin, Pin.OUT, value=0)
        self._button = Pin(button_pin, Pin.IN, Pin.PULL_UP)
        self._pressed_ms = ticks_ms()
        self._timing = False
        self._was_up = False

    def pressed(self) -> bool:
        return not self._button.value()

    def clicked(self) -> bool:
        """Whether a deliberate press has just ended. One that began unseen does not count."""
        if self.pressed():
            if self._was_up:
                self._pressed_ms, self._timing = ticks_ms(), True
            self._was_up = False
            return False
        timed, self._timing, self._was_up = self._timing, False, True
        held_ms = ticks_diff(ticks_ms(), self._pressed_ms)
        return timed and _SHORTEST_PRESS_MS <= held_ms <= _LONGEST_PRESS_MS

    def ignore_press(self) -> None:
        self._timing = self._was_up = False

    def show(self, pattern: int) -> None:
        if not self._led:
            return
        step = ticks_diff(ticks_ms(), self._pressed_ms) >> _BLINK_SHIFT & (_PATTERN_STEPS - 1)
        if pattern == COUNTDOWN:
            self._led.value(step & 1)
        else:
            self._led.value(pattern == DRIVING or (step < _LIT_STEPS and pattern >> step & 1))
