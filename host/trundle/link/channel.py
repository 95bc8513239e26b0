"""Requests and replies over a line that may lose, repeat or damage anything.

The host does all the retrying. One request is out at a time, so the board's buffer never overflows.
"""

import struct
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from trundle.errors import BoardError
from trundle.link.port import Port
from trundle_core import frames, protocol

_NUMBERS = {name: number for number, name in enumerate(protocol.COMMANDS)}
_LONGEST_LINE = 1000
_TELLING = ("Error", "KeyboardInterrupt", "rst:", "Brownout")
_REPL_SIGNS = (b">>> ", frames.TO_BOARD)  # its prompt, and its echo of our own frames

# Called with the time, `>` or `<`, and a line.
Transcript = Callable[[float, str, bytes], None]


class Reply(NamedTuple):
    fields: Any  # by the names in `protocol.COMMANDS`
    rest: bytes


class Refused(BoardError):  # noqa: N818
    """The board understood, and said no."""


class Lost(BoardError):  # noqa: N818
    """The board has restarted or gone quiet. Whatever it held only in memory may be gone."""


class Channel:
    def __init__(self, port: Port, transcript: Transcript = lambda *_: None) -> None:
        self.port = port
        self.chatter: deque[str] = deque(maxlen=40)  # boot text and tracebacks, for the user
        self.saw_repl = False
        self.transcript = transcript
        self._sequence = 0
        self._partial = b""

    def request(
        self,
        name: str,
        *fields: int,
        rest: bytes = b"",
        retry_s: float = 0.3,
        patience_s: float = 8,
    ) -> Reply:
        number = _NUMBERS[name]
        asked, answered = protocol.COMMANDS[name]
        self._sequence = (self._sequence + 1) % 256
        further = fields[asked.size :]  # words, as an order's further goals are
        payload = struct.pack(asked.format + "i" * len(further), *fields) + rest
        frame = frames.encode(frames.TO_BOARD, self._sequence, number, payload)
        self.saw_repl = False
        give_up_s = self.port.now() + patience_s
        while self.port.now() < give_up_s and not self.saw_repl:
            self.send(frame)
            deadline_s = self.port.now() + retry_s
            while (left_s := deadline_s - self.port.now()) > 1e-5:
                for sequence, command, reply in self._receive(left_s):
                    if sequence != self._sequence:
                        continue
                    if command == number:
                        return Reply(answered.unpack(reply), reply[answered.bytes :])
                    if command == protocol.REFUSED:
                        raise Refused(f"{self.port.name}: {_printable(reply)}")
                    if command == protocol.NO_SESSION:
                        raise Lost(f"{self.port.name}: the board restarted{self.last_words()}")
        what = "the firmware has stopped" if self.saw_repl else "the board does not answer"
        raise Lost(f"{self.port.name}: {what}{self.last_words()}")

    def revive(self) -> None:
        """From any state of the REPL, restart the firmware: Ctrl-C, Ctrl-B, Ctrl-D."""
        for keys in (b"\x03", b"\x03\x02", b"\x04"):
            self._receive(0.1)
            self.send(keys)
            self.port.wait(0.15)
        self._receive(0.1)
        self._partial = b""

    def send(self, data: bytes) -> None:
        self.transcript(self.port.now(), ">", data)
        self.port.write(data)

    def last_words(self) -> str:
        lines = [line for line in self.chatter if any(word in line for word in _TELLING)]
        if any("Brownout" in line for line in lines[-2:]):
            return (
                " (it said: Brownout detector was triggered); its supply sagged, so charge the "
                "battery, and check the capacitor and the grounds"
            )
        return f" (it said: {lines[-1]})" if lines else ""

    def _receive(self, timeout_s: float) -> list[tuple[int, int, bytes]]:
        *lines, partial = (self._partial + self.port.read(timeout_s)).split(b"\n")
        self._partial = partial[-_LONGEST_LINE:]
        self.saw_repl |= any(sign in self._partial for sign in _REPL_SIGNS)
        received = []
        for line in lines:
            self.transcript(self.port.now(), "<", line)
            if frame := frames.decode(frames.TO_HOST, line[max(line.rfind(b"#"), 0) :].rstrip()):
                received.append(frame)
            elif line.strip() and b"#" not in line:
                self.chatter.append(_printable(line.strip()))
        return received


def _printable(text: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in text[:200])
