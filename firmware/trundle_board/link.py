"""The board's end of the link. It speaks only when asked, so no reports pile up unread."""

import select
import struct
import sys
from time import ticks_diff, ticks_ms

from micropython import const

from trundle_core import frames, protocol

_BYTES_A_CALL = const(260)  # a flood must not hold up the control loop


class Link:
    """Calls the method of `handlers` that has each command's name.

    A handler takes the request's fields and its further bytes, and returns the same of the reply.
    It refuses by raising ValueError.
    """

    def __init__(self, handlers: object) -> None:
        self._handlers, self._formats = handlers, protocol.FORMATS
        self._input, self._output = sys.stdin.buffer, sys.stdout.buffer
        self._poll = select.poll()
        self._poll.register(sys.stdin, select.POLLIN)
        self._byte = bytearray(1)
        self._splitter = frames.Splitter()
        self._last_request = (0, protocol.HELLO, b"")
        self._last_reply = b""
        self._greeted = False
        self._heard_ms = ticks_ms()

    def silent_ms(self) -> int:
        return ticks_diff(ticks_ms(), self._heard_ms)

    def serve(self, wait_ms: int) -> None:
        """Answer the next request, if it is all here or arrives with no gap above `wait_ms`."""
        for _ in range(_BYTES_A_CALL):
            if not self._readable(wait_ms):
                return
            self._input.readinto(self._byte)
            line = self._splitter.feed(self._byte[0])
            frame = frames.decode(frames.TO_BOARD, line) if line else None
            if frame:
                self._heard_ms = ticks_ms()
                # A request that comes again was not heard to succeed. It must not be done twice.
                if frame != self._last_request or frame[1] == protocol.HELLO:
                    self._last_reply = frames.encode(frames.TO_HOST, frame[0], *self._answer(frame))
                    self._last_request = frame
                self._output.write(self._last_reply)
                return

    def _readable(self, wait_ms: int) -> bool:
        for _ in self._poll.ipoll(wait_ms):
            return True
        return False

    def _answer(self, frame: tuple[int, int, bytes]) -> tuple[int, bytes]:
        _, command, payload = frame
        self._greeted = self._greeted or command == protocol.HELLO
        if not self._greeted and command != protocol.STOP:
            return protocol.NO_SESSION, b""  # so an order from before a reset never moves it
        try:
            if command >= len(self._formats):
                raise ValueError("unknown command; run `trundle deploy`")
            name, request, reply = self._formats[command]
            fields = struct.unpack_from(request, payload)
            rest = payload[struct.calcsize(request) :]
            fields, rest = getattr(self._handlers, name)(fields, rest) or ((), b"")
            return command, struct.pack(reply, *fields) + bytes(rest)
        except (ValueError, OSError, MemoryError) as error:
            return protocol.REFUSED, str(error).encode()[: frames.MAX_PAYLOAD]
