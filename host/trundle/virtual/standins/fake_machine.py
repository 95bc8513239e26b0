"""`machine`, as the ESP32 port has it, for the parts that a rover uses."""

import struct

import bus
import chip
import fake_time
from chip import State, hardware_call, post

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

pins: "dict[str, Any]" = {}  # the chip's pin lists, from the host
_LONGEST_FILTER_NS = 12800
_pulled_up = bytearray(bus.PINS)


class Pin:
    IN, OUT, OPEN_DRAIN, PULL_DOWN, PULL_UP = 1, 3, 7, 1, 2

    def __init__(self, number: int, mode: int = -1, pull: int = -1, value: int = -1) -> None:
        if number not in pins["usable"]:
            raise ValueError("invalid pin")
        self.number = number
        self.init(mode, pull, value)

    def init(self, mode: int = -1, pull: int = -1, value: int = -1) -> None:
        hardware_call()
        if mode > Pin.IN and self.number in pins["input_only"]:
            raise ValueError("pin can only be input")
        if pull > 0 and self.number not in pins["input_only"]:
            _pulled_up[self.number] = pull == Pin.PULL_UP
        if mode > Pin.IN:
            post(bus.OUTPUT, self.number, value > 0)

    def value(self, level: int = -1) -> "int | None":
        hardware_call()
        if level < 0:
            level = chip.snapshot[bus.LEVELS_AT + self.number]
            return _pulled_up[self.number] if level == bus.UNDRIVEN else level
        post(bus.OUTPUT, self.number, bool(level))
        return None


class PWM:
    def __init__(self, pin: Pin, freq: int = 5000, duty_u16: int = 32768) -> None:
        if not 1 <= freq <= 40000000 or pin.number in pins["input_only"]:
            raise ValueError("invalid pin or frequency")
        self._pin = pin.number
        post(bus.DUTY, self._pin, 32768)  # some releases start so, whatever was asked
        self.duty_u16(duty_u16)

    def duty_u16(self, duty: int) -> None:
        hardware_call()
        if not 0 <= duty <= 65535:
            raise ValueError("duty_u16 must be from 0 to 65535")
        post(bus.DUTY, self._pin, duty)


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin: Pin, atten: int = ATTN_11DB) -> None:
        if pin.number not in pins["analogue"] or atten != ADC.ATTN_11DB:
            raise ValueError("invalid pin or attenuation")
        self._at = bus.MILLIVOLTS_AT + 2 * pin.number

    def read_uv(self) -> int:
        hardware_call()
        return int(struct.unpack_from("<H", chip.snapshot, self._at)[0]) * 1000


class Encoder:
    def __init__(
        self, unit: int, phase_a: Pin, phase_b: Pin, phases: int = 1, filter_ns: int = 0
    ) -> None:
        if filter_ns > _LONGEST_FILTER_NS or phases not in (1, 2, 4):
            raise ValueError("invalid filter or phases")
        self._unit, self._phases = unit, phases
        post(bus.COUNT, unit, phase_a.number, phase_b.number)
        chip.exchange(bus.SLEEP)

    def value(self) -> int:
        hardware_call()
        return State.counts[self._unit] * self._phases // 4


class Counter:
    RISING, FALLING = 1, 2

    def __init__(self, unit: int, src: Pin, edge: int = RISING, filter_ns: int = 0) -> None:
        if filter_ns > _LONGEST_FILTER_NS or not 0 < edge <= 3:
            raise ValueError("invalid filter or edge")
        self._unit, self._edges = unit, 2 if edge == 3 else 1
        post(bus.COUNT, unit, src.number, bus.NO_PIN)
        chip.exchange(bus.SLEEP)

    def value(self) -> int:
        hardware_call()
        return State.counts[self._unit] * self._edges // 2


class SoftI2C:
    def __init__(self, scl: Pin, sda: Pin, freq: int = 400000, timeout: int = 50000) -> None:
        hardware_call()
        if freq > 400000:
            raise ValueError("no faster device is simulated")
        self._lines = min(timeout, 32767) << 16 | sda.number << 8 | scl.number

    def readfrom_mem_into(self, address: int, register: int, buffer: bytearray) -> None:
        if len(buffer) > 3:
            raise ValueError("no longer read is simulated")
        data = self._transfer(bus.I2C_READ, address, register, len(buffer))
        buffer[:] = data.to_bytes(len(buffer), "big")

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        for offset, value in enumerate(data):
            self._transfer(bus.I2C_WRITE, address, register + offset, value)

    def _transfer(self, what: int, address: int, register: int, number: int) -> int:
        hardware_call()
        result = chip.exchange(what, self._lines, address << 16 | register << 8 | number)
        if result < 0:
            raise OSError(-result)
        return result


class WDT:
    def __init__(self, timeout: int = 5000) -> None:
        hardware_call()
        post(bus.WATCHDOG, timeout)

    def feed(self) -> None:
        hardware_call()
        post(bus.FEED)


class Timer:
    """Periodic and soft: its callback runs when the program waits, and never during a ping."""

    _starts = 0

    def __init__(self, number: int) -> None:
        self._number = number

    def init(self, period: int, callback: "Callable[[Timer], None]") -> None:
        hardware_call()
        Timer._starts += 1
        if Timer._starts == 255:
            raise RuntimeError("a real board's clock would stop here, before MicroPython 1.29")
        self._due = fake_time.ticks_add(State.ticks_ms, period)

        def run_if_due() -> None:
            late_ms = fake_time.ticks_diff(State.ticks_ms, self._due)
            if late_ms >= 0:
                self._due = fake_time.ticks_add(State.ticks_ms, period - late_ms % period)
                callback(self)

        chip.timers[self._number] = run_if_due

    def deinit(self) -> None:
        hardware_call()
        chip.timers.pop(self._number, None)


def time_pulse_us(pin: Pin, level: int, timeout_us: int = 1000000) -> int:
    hardware_call()
    if level != 1:
        raise ValueError("only high pulses are simulated")
    return chip.exchange(bus.PULSE, pin.number, timeout_us)


def unique_id() -> bytes:
    return b"\x00\x00\x00\x00\x00\x01"


def reset() -> None:
    chip.exchange(bus.HARD_RESET)
