"""The UART as `sys.stdin`, `sys.stdout`, `select.poll` and `print` show it."""

import io

import bus
import chip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

POLLIN = 1

_print = print


class Raw:
    def readinto(self, buffer: bytearray) -> int:
        for at in range(len(buffer)):
            buffer[at] = chip.receive()
        return len(buffer)

    def write(self, data: bytes) -> int:
        chip.hardware_call()
        return chip.send(data)


class Text:
    buffer = Raw()

    def write(self, text: str) -> int:
        return chip.send(text.replace("\n", "\r\n").encode())


stream = Text()


class poll:  # noqa: N801 (as `select` spells it)
    def register(self, source: Text, events: int) -> None:
        self._ready = ((source, events),)

    def ipoll(self, timeout_ms: int) -> "tuple[tuple[Text, int], ...]":
        if not chip.waiting():
            chip.pass_time(bus.WAIT, timeout_ms * 1000)
        return self._ready if chip.waiting() else ()


def show(*values: object, **options: "Any") -> None:
    text = io.StringIO()
    _print(*values, file=text, **options)
    stream.write(text.getvalue())
