"""An MPU-6050 on its bus, by its register map. Only what bears on the rate about Z is there."""

from collections.abc import Callable

from trundle.rover.description import Gyro
from trundle.virtual.faults import Faults

_NO_DEVICE, _TIMED_OUT = -19, -116  # the ESP32's numbers
_BYTE_US = 45  # in software, a bus runs at about half the speed asked for
_FREEING_CLOCKS = 9

_FILTER, _RANGE, _RATE_ABOUT_Z, _POWER, _WHO_AM_I = 0x1A, 0x1B, 0x47, 0x6B, 0x75
_RESET, _SLEEP = 0x80, 0x40
_DELAYS_MS = (1, 1.9, 2.8, 4.8, 8.3, 13.4, 18.6, 1)
_COUNTS = (131, 65.5, 32.8, 16.4)  # for a degree a second
_SETTLING_US = 30_000


class Mpu6050:
    """A clone has another `identity`. `rate_deg_s` gives the filtered rate, with its errors."""

    def __init__(self, wiring: Gyro, faults: Faults, rate_deg_s: Callable[[], float]) -> None:
        self._wiring, self._faults, self._rate_deg_s = wiring, faults, rate_deg_s
        self.address, self.identity = 0x68, 0x68
        self._clocks = 0
        self.lose_power()

    def lose_power(self) -> None:
        self._registers = bytearray(128)
        self._registers[_POWER] = _SLEEP
        self._settled_us = 0

    @property
    def lag_s(self) -> float:
        return _DELAYS_MS[self._registers[_FILTER] & 7] / 1000

    def pulse(self, pin: int) -> None:
        """A pin has fallen, outside any transfer."""
        if pin == self._wiring.scl_pin and self._faults.gyro == "data held":
            self._clocks = (self._clocks + 1) % _FREEING_CLOCKS
            self._faults.gyro = "data held" if self._clocks else None

    def transfer(self, reading: bool, lines: int, request: int, now_us: int) -> tuple[int, int]:
        """As `bus.I2C_READ` or `I2C_WRITE`. Return how long it takes, and its result."""
        address, register, number = request.to_bytes(3, "big")
        took_us, fault = _BYTE_US * (3 + number * reading), self._faults.gyro
        if lines & 0xFFFF != self._wiring.sda_pin << 8 | self._wiring.scl_pin:
            return _BYTE_US, _NO_DEVICE
        if fault == "clock held":
            return 2 * (lines >> 16), _TIMED_OUT  # and again, for the stop
        if fault == "data held":
            return took_us, 0  # every bit reads low, and so does each acknowledgement
        if fault == "unplugged" or address != self.address:
            return _BYTE_US, _NO_DEVICE
        if reading:
            self._sample(now_us)
            return took_us, int.from_bytes(self._registers[register : register + number], "big")
        if register == _POWER and self._registers[_POWER] & _SLEEP:
            self._settled_us = now_us + _SETTLING_US
        self._registers[register] = number
        if register == _POWER and number & _RESET:
            self.lose_power()
        return took_us, 0

    def _sample(self, now_us: int) -> None:
        registers = self._registers
        registers[_WHO_AM_I] = self.identity
        if registers[_POWER] & _SLEEP or now_us < self._settled_us or self._faults.gyro == "frozen":
            return
        counts = round(
            self._rate_deg_s() / self._wiring.scale * _COUNTS[registers[_RANGE] >> 3 & 3]
        )
        rate = min(max(counts, -32768), 32767).to_bytes(2, "big", signed=True)
        registers[_RATE_ABOUT_Z : _RATE_ABOUT_Z + 2] = rate
