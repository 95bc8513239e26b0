"""The latest decisions, in a ring in memory. The oldest are overwritten."""

import struct

from micropython import const

from trundle_core import controller, odometry, parts
from trundle_core.declare import Brain
from trundle_core.protocol import RECORD
from trundle_core.sensing import range_mm

_RECORDS = const(96)


class Log:
    def __init__(self) -> None:
        self._ring = bytearray(_RECORDS * RECORD.bytes)
        self.count = 0

    def add(self, brain: Brain, elapsed_ms: int) -> None:
        pose, senses = brain[parts.POSE], brain[parts.SENSES]
        # Spelled out, because unpacking a sequence of arguments allocates.
        struct.pack_into(
            RECORD.format,
            self._ring,
            self.count % _RECORDS * RECORD.bytes,
            elapsed_ms,
            odometry.x_mm(pose),
            odometry.y_mm(pose),
            odometry.heading(pose),
            controller.decision(brain),
            range_mm(senses, 0),
            range_mm(senses, 1),
            range_mm(senses, 2),
            range_mm(senses, 3),
            range_mm(senses, 4),
            range_mm(senses, 5),
            range_mm(senses, 6),
            range_mm(senses, 7),
        )
        self.count += 1

    def oldest(self) -> int:
        return max(self.count - _RECORDS, 0)

    def records(self, first: int, most: int = _RECORDS) -> memoryview:
        """Consecutive records from number `first`, up to where the ring wraps."""
        at = first % _RECORDS
        count = max(min(most, self.count - first, _RECORDS - at), 0)
        return memoryview(self._ring)[at * RECORD.bytes : (at + count) * RECORD.bytes]
