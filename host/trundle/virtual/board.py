"""The virtual board: a chip, its circuit and its serial line, in lock-step on one clock."""

import errno
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from trundle import interrupts
from trundle.grounds import Ground, Pose, load_ground
from trundle.rover import Rover, load_rover
from trundle.rover.wiring import CHIPS
from trundle.sim.noise import TYPICAL, Noise
from trundle.virtual.circuit import Circuit
from trundle.virtual.interpreter import micropython
from trundle.virtual.process import Operation, Process
from trundle.virtual.server import serve_in_background
from trundle.virtual.standins import bus
from trundle.virtual.wire import BYTE_US, Wire

_BOOT_US = 300_000  # from a hard reset to boot.py; what is sent meanwhile is lost
_UART_QUEUE_BYTES = 128
_WAKE_BYTES = 64
_NEVER = 2**62
_NO_PULSE, _PULSE_TOO_LONG = -2, -1  # as `time_pulse_us` has them
_HEAD = struct.Struct(bus.HEAD)
_ROM_TEXT = "\xf8\x00ets\r\n\r\nrst:{},boot:0x13 (SPI_FAST_FLASH_BOOT)\r\nentry 0x400805cc\r\n"
_RESET_CODES = {
    "power": "0x1 (POWERON_RESET)",
    "watchdog": "0xc (SW_CPU_RESET)",
    "software": "0xc (SW_CPU_RESET)",
    "brown-out": "0xc (SW_CPU_RESET)",
}


class VirtualBoard:
    """It is a `link.port.Port`. Time passes only while the host reads or waits.

    `flash` is a folder, or a file that holds a littlefs image. `ticks_ms` is where the chip's
    clocks stand at power-on; the microsecond one wraps whenever the millisecond one does.
    """

    name = "virtual"

    def __init__(
        self,
        flash: Path,
        ground: Ground | None = None,
        *,
        rover: Rover | None = None,
        start: Pose | None = None,
        noise: Noise = TYPICAL,
        seed: int = 0,
        ticks_ms: int = 0,
        interpreter: Path | None = None,
    ) -> None:
        ground, rover = ground or load_ground("lounge"), rover or load_rover()
        radius_m = rover.body.radius_m
        start = start or ground.start
        ground.check_places(radius_m, start)
        self.start = start or ground.random_starts(radius_m, 1, np.random.default_rng(seed))[0]
        self.flash = flash
        self.circuit = Circuit(rover, ground, noise)
        self.circuit.place(self.start, seed)
        self.to_board, self.to_host = Wire(), Wire()
        self.now_us = 0
        self.resets: list[str] = []
        self.patience_s = 20.0  # real time, after which a silent program is taken to hang
        self.on_flash_write: Callable[[], None] = lambda: None
        self._interpreter = interpreter or micropython()
        self._first_ticks_us = ticks_ms * 1000
        self._process: Process | None = None
        self._trap = (0, 0)
        self.reset()

    def now(self) -> float:
        return self.now_us / 1e6

    def write(self, data: bytes) -> None:
        self.to_board.send(data, self.now_us)

    def read(self, timeout_s: float) -> bytes:
        """Run until something has been sent to the host, and return it."""
        self._run(self.now_us + round(timeout_s * 1e6), until_output=True)
        return self.to_host.take(self.now_us)

    def wait(self, seconds: float) -> None:
        self._run(self.now_us + round(seconds * 1e6), until_output=False)

    @contextmanager
    def lend(self) -> Iterator[str]:
        with serve_in_background(self) as url:
            yield url

    def close(self) -> None:
        if self._process:
            self._process.kill()
            self._process = None

    def reset(self, cause: str = "power") -> None:
        """Only losing power, wholly or nearly, clears the outputs."""
        self.close()
        self.resets.append(cause)
        if cause in ("power", "brown-out"):
            self.circuit.duties = dict.fromkeys(self.circuit.duties, 0)
            self.circuit.browned_out = False
        if cause == "brown-out":
            self.to_host.send(b"\r\nBrownout detector was triggered\r\n", self.now_us)
        self.to_host.send(_ROM_TEXT.format(_RESET_CODES[cause]).encode("latin-1"), self.now_us)
        self._clock_us = self._first_ticks_us - self.now_us
        self._watchdog_us, self._bite_us, self._computing_us = 0, _NEVER, 0
        self._waiting: tuple[int, int, int] | None = (bus.HARD_RESET, self.now_us + _BOOT_US, 0)

    def press_button(self, seconds: float = 0.2) -> None:
        self.circuit.button_down = True
        self.wait(seconds)
        self.circuit.button_down = False

    def plant(self, trap: int, calls: int = 0) -> None:
        """Make one of the firmware's coming hardware calls `bus.RAISE`, INTERRUPT or HANG."""
        self._trap = trap, calls

    @property
    def busy(self) -> bool:
        """Whether anything is on the line, or the chip is doing more than wait for input."""
        on_line = self.to_board.ready_us(1) is not None or self.to_host.ready_us(1) is not None
        return on_line or not self._waiting or self._waiting[0] != bus.WAIT

    def time_of(self, ticks_ms: int) -> float:
        """The last time, in seconds, at which the chip's clock read so."""
        ago_ms = ((self.now_us + self._clock_us) // 1000 - ticks_ms) % bus.TICKS_PERIOD
        return self.now() - ago_ms / 1000

    @interrupts.deferred()  # or the chip and its world would fall out of step
    def _run(self, until_us: int, until_output: bool) -> None:
        while True:
            if not self._waiting:
                self._waiting = self._next_wait()
            what, end_us, result = self._waiting
            if what == bus.WAIT and (input_us := self.to_board.ready_us(_WAKE_BYTES)) is not None:
                end_us, result = min(
                    (end_us, result), (max(input_us, self.now_us, self._computing_us), 1)
                )
            if until_output and (output_us := self.to_host.ready_us(4096)) is not None:
                until_us = min(until_us, max(output_us, self.now_us))
            self.now_us = min(end_us, until_us, self._bite_us)
            self.circuit.advance(self.now_us)
            if self.circuit.browned_out:
                self.reset("brown-out")
            elif self.now_us == self._bite_us:
                self.reset("watchdog")
            elif self.now_us < end_us:
                return
            elif what == bus.HARD_RESET:
                self.to_board.take(self.now_us)
                self._start(raw=False)
            else:
                self._answer(result)

    def _start(self, raw: bool) -> None:
        self.close()
        name = self.circuit.rover.board.chip
        self._process = Process(self._interpreter, self.flash, name, CHIPS[name], raw)
        self._waiting, self._drained_us = None, 0

    def _answer(self, result: int) -> None:
        assert self._process
        received = self.to_board.take(self.now_us)[:4096]
        clock_us = self.now_us + self._clock_us
        ticks = clock_us % bus.TICKS_PERIOD, clock_us // 1000 % bus.TICKS_PERIOD
        head = _HEAD.pack(*ticks, result, len(received), *self._trap, *self.circuit.counts())
        self._process.reply(head + self.circuit.inputs() + received)
        self._waiting, self._trap = None, (0, 0)

    def _next_wait(self) -> tuple[int, int, int]:
        """Apply the chip's next batch. Return what it waits for, until when, and the result."""
        assert self._process
        for operation in self._process.receive(self.patience_s):
            what, first, second, third, data = operation
            if what in (bus.OUTPUT, bus.DUTY):
                self.circuit.advance(self.now_us + third)
                (self.circuit.output if what == bus.OUTPUT else self.circuit.pwm)(first, second)
            elif what == bus.FEED or what == bus.WATCHDOG:
                self._watchdog_us = first * 1000 or self._watchdog_us
                self._bite_us = self.now_us + self._watchdog_us
            elif what == bus.COUNT:
                self.circuit.count(first, second, third)
            elif what == bus.SEND:
                self.to_host.send(data, self.now_us + third)
                stalled_us = self.now_us + round(self.circuit.faults.write_stall_s * 1e6)
                self._drained_us = max(
                    self.to_host.idle_us - _UART_QUEUE_BYTES * BYTE_US, stalled_us
                )
            else:
                return self._timed(operation)
        # A hung program. If no watchdog is armed, nothing else would ever end it.
        self._bite_us = min(self._bite_us, self.now_us + 5_000_000)
        return bus.SLEEP, _NEVER, 0

    def _timed(self, operation: Operation) -> tuple[int, int, int]:
        what, first, second, lag_us, _ = operation
        now_us = self._computing_us = self.now_us + lag_us
        if what in (bus.I2C_READ, bus.I2C_WRITE):
            self.circuit.advance(now_us)
            if not self.circuit.gyro:
                return what, now_us, -errno.ENODEV
            took_us, result = self.circuit.gyro.transfer(
                what == bus.I2C_READ, first, second, now_us
            )
            return what, now_us + took_us, result
        if what == bus.PULSE:
            rise_us, fall_us = self.circuit.echo_on(first)
            if fall_us <= now_us or rise_us > now_us + second:
                return what, now_us + second, _NO_PULSE
            rise_us = max(rise_us, now_us)
            late = fall_us - rise_us > second
            return (
                (what, rise_us + second, _PULSE_TOO_LONG)
                if late
                else (what, fall_us, fall_us - rise_us)
            )
        if what == bus.DRAIN and self._drained_us <= now_us + first:
            return what, max(self._drained_us, now_us), 1
        if what == bus.FLASH:
            self.circuit.advance(now_us)
            body = self.circuit.body
            if self.circuit.enabled or body["left_speed"] or body["right_speed"]:
                self.circuit.misuses.append("wrote to flash while moving")
            self.on_flash_write()
        elif what == bus.SOFT_RESET:
            for pin in self.circuit.pwm_pins:  # PWM stops low; plain outputs and the watchdog stay
                self.circuit.duties[pin] = 0
            self._start(raw=bool(first))
            return self._next_wait()
        elif what == bus.HARD_RESET:
            self.reset("software")
            return what, self.now_us + _BOOT_US, 0
        return what, now_us + first, 0
