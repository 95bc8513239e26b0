"""An MPU-6050, or one of the chips that are sold as one, for its rate about the upright axis.

The bus is driven in software. The chip's own I2C can block for 400 ms on a stuck line, whatever
time-out it is given, and that would stall the control loop.
"""

from time import sleep_us, ticks_diff, ticks_ms

from machine import Pin, SoftI2C
from micropython import const

from trundle_core.gyro import NO_RATE
from trundle_core.protocol import SWEPT_WRAP

_ADDRESSES = const((0x68, 0x69))
_HZ = const(400000)
_TIMEOUT_US = const(200)
_FREEING_CLOCKS = const(9)  # enough to finish any byte that the chip was left in the middle of
_HALF_CLOCK_US = const(5)
_MISSES_UNTIL_FAILED = const(3)

_RATE_ABOUT_Z = const(0x47)
_POWER = const(0x6B)
_AWAKE = const(0x01)  # on a gyro's clock. A chip that has lost power comes back asleep.
# Registers and their values: wake; filter at 10 Hz, as it is read 33 times a second; 500 degrees/s.
_SETTINGS = const(((_POWER, _AWAKE), (0x1A, 5), (0x1B, 0x08)))


class Mpu:
    def __init__(self, sda_pin: int, scl_pin: int) -> None:
        self._sda_pin, self._scl_pin = sda_pin, scl_pin
        self._rate, self._byte = bytearray(2), bytearray(1)
        self.swept = self.watched_ms = 0
        self._watched_at_ms = ticks_ms()
        self.start()

    def start(self) -> None:
        """Free the bus, find the chip and set it up. If that fails, `fault` says how."""
        clock = Pin(self._scl_pin, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
        for edge in range(2 * _FREEING_CLOCKS):
            clock.value(edge & 1)
            sleep_us(_HALF_CLOCK_US)
        data = Pin(self._sda_pin, Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
        self._bus = SoftI2C(scl=clock, sda=data, freq=_HZ, timeout=_TIMEOUT_US)
        self.fault, self._misses = "does not answer", 0
        for self._address in _ADDRESSES:
            try:
                for register, value in _SETTINGS:
                    self._bus.writeto_mem(self._address, register, bytes((value,)))
                if all(self._register(register) == value for register, value in _SETTINGS):
                    self.fault = ""
                    return
                self.fault = "does not keep its settings"
            except OSError:
                pass

    def read(self) -> int:
        """In its own counts, or NO_RATE. A data line held low reads as zeros, so it is checked."""
        if self.fault:
            return NO_RATE
        try:
            self._bus.readfrom_mem_into(self._address, _RATE_ABOUT_Z, self._rate)
            if self._register(_POWER) == _AWAKE:
                self._misses = 0
                return ((self._rate[0] ^ 0x80) << 8 | self._rate[1]) - 0x8000
        except OSError:
            pass
        self._misses += 1
        if self._misses == _MISSES_UNTIL_FAILED:
            self.fault = "has stopped answering"
        return NO_RATE

    def watch(self) -> None:
        """Call it often at rest. It adds up the turning, for calibration."""
        rate, now_ms = self.read(), ticks_ms()
        elapsed_ms, self._watched_at_ms = ticks_diff(now_ms, self._watched_at_ms), now_ms
        if rate != NO_RATE:
            self.swept = (self.swept + rate * elapsed_ms) % SWEPT_WRAP
            self.watched_ms = (self.watched_ms + elapsed_ms) % SWEPT_WRAP

    def _register(self, register: int) -> int:
        self._byte[0] = 0  # a read that is refused half way leaves it as it was
        self._bus.readfrom_mem_into(self._address, register, self._byte)
        return self._byte[0]
