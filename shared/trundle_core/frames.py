"""Frames on the REPL's serial line: `#`, a direction mark, base64 and a line feed.

A frame holds no control byte, and is a comment if it lands on a REPL.
"""

import struct
from binascii import a2b_base64, b2a_base64, crc32

from .declare import const

TO_BOARD = b"#>"
TO_HOST = b"#<"
MAX_PAYLOAD = const(180)
MAX_LINE = const(251)  # so that a whole frame fits the board's 259-byte input buffer

_HASH = const(ord("#"))
_LINE_FEED = const(ord("\n"))


def encode(mark: bytes, sequence: int, command: int, payload: bytes) -> bytes:
    body = bytes((sequence, command)) + payload
    return mark + b2a_base64(body + struct.pack("<I", crc32(body)))


def decode(mark: bytes, line: bytes) -> tuple[int, int, bytes] | None:
    """The sequence number, command and payload, or None if `line` is no sound frame."""
    if line[:2] != mark:
        return None
    try:
        body = a2b_base64(line[2:])
    except ValueError:
        return None
    if len(body) < 6 or struct.unpack("<I", body[-4:])[0] != crc32(body[:-4]):
        return None
    return body[0], body[1], body[2:-4]


class Splitter:
    """Cuts a stream into lines in a fixed buffer. Every `#` begins anew; overflow is dropped."""

    def __init__(self) -> None:
        self._buffer = bytearray(MAX_LINE)
        self._length = 0

    def feed(self, byte: int) -> bytes | None:
        if byte == _LINE_FEED:
            length, self._length = self._length, 0
            return bytes(memoryview(self._buffer)[:length])
        if byte == _HASH:
            self._length = 0
        if self._length < MAX_LINE:
            self._buffer[self._length] = byte
            self._length += 1
        return None
