"""`time`, on the simulated clock."""

import bus
import chip
from chip import TICKS_MASK, State

_SHORT_US = 100  # such sleeps are added up, and told to the world with the next longer one
_HALF_PERIOD = bus.TICKS_PERIOD // 2


def ticks_us() -> int:
    return ticks_add(State.ticks_us, State.lag_us)


def ticks_ms() -> int:
    return ticks_add(State.ticks_ms, State.lag_us // 1000)


def ticks_add(ticks: int, delta: int) -> int:
    return (ticks + delta) & TICKS_MASK


def ticks_diff(later: int, earlier: int) -> int:
    difference = (later - earlier) & TICKS_MASK
    return difference if difference < _HALF_PERIOD else difference - _HALF_PERIOD - _HALF_PERIOD


def sleep_us(duration_us: int) -> None:
    chip.hardware_call()
    if duration_us < _SHORT_US:
        State.lag_us += max(duration_us, 0)
    else:
        chip.pass_time(bus.SLEEP, duration_us)


def sleep_ms(duration_ms: int) -> None:
    sleep_us(duration_ms * 1000)


def sleep(duration_s: float) -> None:
    sleep_us(int(duration_s * 1000000))
