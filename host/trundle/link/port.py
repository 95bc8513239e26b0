"""Serial ports: finding them, and opening and closing them without resetting the board."""

import errno
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Protocol

import serial
from serial.tools import list_ports

from trundle.errors import BoardError, InputError

BAUD = 115_200
EXTRA_PORTS = "TRUNDLE_PORTS"
IN_USE = b"This board is in use.\r\n"  # how a virtual board's socket answers a second program

# Silicon Labs, WCH, FTDI, Prolific and Espressif: the makers of ESP32 boards' USB bridges.
_BRIDGE_VENDORS = {0x10C4, 0x1A86, 0x0403, 0x067B, 0x303A}
_READ_STEP_S = 0.005
_REPLUG_STEP_S = 0.5
_IN_USE_S = 0.1
_WINDOWS = os.name == "nt"


class Port(Protocol):
    """A line to a board, and the clock that its time-outs follow."""

    name: str

    def now(self) -> float: ...
    def write(self, data: bytes) -> None: ...
    def read(self, timeout_s: float) -> bytes: ...
    def wait(self, seconds: float) -> None: ...
    def lend(self) -> AbstractContextManager[str]:
        """Let another program use the line, by the name that this yields."""

    def close(self) -> None: ...


class Unplugged(BoardError):  # noqa: N818
    """The port is not there, or has gone."""


def usb_ports() -> list[str]:
    """Every USB port that may be a board, and any that TRUNDLE_PORTS lists."""
    found = sorted(port.device for port in list_ports.comports() if port.vid in _BRIDGE_VENDORS)
    return found + os.environ.get(EXTRA_PORTS, "").split()


def lone_port(patience_s: float = 0) -> str:
    deadline_s = time.monotonic() + patience_s
    while not (ports := usb_ports()) and time.monotonic() < deadline_s:
        time.sleep(_IN_USE_S)
    if not ports:
        raise Unplugged(
            "no board found on USB; use a cable that carries data, or try --port virtual"
        )
    if len(ports) > 1:
        raise InputError(f"several boards are plugged in; choose with --port: {', '.join(ports)}")
    return ports[0]


class SerialPort:
    """A DevKit resets while RTS is set and DTR is clear, so the lines never pass through that."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._serial = serial.serial_for_url(
                name, BAUD, do_not_open=True, timeout=_READ_STEP_S, write_timeout=2, exclusive=True
            )
        except ValueError as error:
            raise InputError(f"{name}: {error}") from None
        self._open()

    def now(self) -> float:
        return time.monotonic()

    def write(self, data: bytes) -> None:
        with self._watching():
            self._serial.write(data)

    def read(self, timeout_s: float) -> bytes:
        deadline_s = self.now() + timeout_s
        with self._watching():
            data = self._serial.read(1)
            while not data and self.now() < deadline_s:
                data = self._serial.read(1)
            while (waiting := self._serial.in_waiting) and len(data) < 4096:
                data += self._serial.read(waiting)
        if IN_USE in data:
            raise in_use(self.name)
        return data

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    @contextmanager
    def lend(self) -> Iterator[str]:
        if self.name.startswith("socket://"):  # the borrower would not understand IN_USE
            self.write(b"#\n")
            self.read(_IN_USE_S)
        self.close()
        yield self.name
        self._open()

    def await_replugging(self) -> None:
        with suppress(Unplugged):
            while True:
                self.read(_REPLUG_STEP_S)
        self.close()
        while not self._serial.is_open:
            self.wait(_REPLUG_STEP_S)
            with suppress(BoardError):  # a new device is not the user's to open for a moment
                self._open()

    def close(self) -> None:
        with suppress(OSError):  # a pseudo-terminal has no such lines, nor has an unplugged port
            self._serial.rts = False
            self._serial.dtr = False
        self._serial.close()

    def _open(self) -> None:
        # Linux and macOS set both lines as the port opens. Windows starts with both clear.
        self._serial.dtr = self._serial.rts = not _WINDOWS
        try:
            self._serial.open()
            if _WINDOWS:
                self._serial.dtr = True
                self._serial.rts = True
                self._serial.dtr = True  # usbser.sys sends a change of RTS only with the next DTR
        except (OSError, ValueError) as error:
            raise _cannot_open(self.name, error) from None

    @contextmanager
    def _watching(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise Unplugged(f"{self.name}: the line went dead ({error})") from None


def in_use(name: str) -> BoardError:
    return BoardError(
        f"{name}: the board is in use; end the other program (Trundle, Thonny, a terminal)"
    )


def _cannot_open(name: str, error: Exception) -> BoardError:
    number = getattr(error, "errno", None)
    if number == errno.EACCES:
        return BoardError(
            f"{name}: permission denied; run `sudo usermod -aG dialout $USER`, then log in again"
        )
    if number in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return in_use(name)
    cause = os.strerror(number) if number else error
    return Unplugged(f"{name}: cannot open it ({cause}); check the cable and the port's name")
