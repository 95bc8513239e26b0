"""A board's own record of a run: its figures, and its decisions with odometry's poses."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from trundle import interrupts
from trundle.errors import BoardError
from trundle.sim.trace import ROW, Trace
from trundle_core import actions, odometry, protocol

_PATH_WRAP_MM = 1 << 23
_ADVICE = {
    protocol.HOST_SILENT: "check the cable, and that this computer is not overloaded",
    protocol.STALLED: "free it; if nothing was in its way, run `trundle doctor`",
    protocol.LOW_BATTERY: "charge it",
    protocol.LATE_LOOP: "close any other program that has the port open",
}


class Status(NamedTuple):
    """The fields of `protocol.STATUS`."""

    state: int = protocol.IDLE
    first: int = 0  # the number of the first record that came with this status
    decisions: int = 0
    x_mm: int = 0
    y_mm: int = 0
    heading: int = 0
    elapsed_ms: int = 0
    failures: int = 0
    path_mm: int = 0
    worst_slot_us: int = 0
    start_ticks_ms: int = 0


class Decision(NamedTuple):
    elapsed_ms: int
    x_mm: int
    y_mm: int
    heading: int
    layer: int
    action: int
    ranges_mm: tuple[int, ...]


@dataclass
class Journey:
    status: Status = Status()  # noqa: RUF009 (a tuple)
    decisions: list[Decision] = field(default_factory=list)
    next_record: int = 0
    policy_crc: int | None = None  # of the policy that an untethered run began with

    @classmethod
    def from_log(cls, data: bytes) -> Self:
        """From the file that a board saves after an untethered run. Raises ValueError."""
        head = struct.calcsize(protocol.LOG_HEAD)
        records = head + struct.calcsize(protocol.STATUS)
        if len(data) < records or (len(data) - records) % protocol.RECORD_BYTES:
            raise ValueError("its log is damaged")
        magic, version, policy_crc = struct.unpack_from(protocol.LOG_HEAD, data)
        if (magic, version) != (protocol.LOG_MAGIC, protocol.LOG_VERSION):
            raise ValueError("its log is from a newer Trundle")
        journey = cls(policy_crc=policy_crc)
        journey.extend(struct.unpack_from(protocol.STATUS, data, head), data[records:])
        return journey

    def extend(self, status: tuple[int, ...], records: bytes) -> None:
        decisions = [
            Decision(elapsed_ms, x_mm, y_mm, heading, both >> 4, both & 15, tuple(ranges_mm))
            for elapsed_ms, x_mm, y_mm, heading, both, *ranges_mm in struct.iter_unpack(
                protocol.RECORD, records
            )
        ]
        with interrupts.deferred():
            self.status = Status(*status)
            self.next_record = self.status.first + len(decisions)
            self.decisions += decisions

    @property
    def outcome(self) -> str:
        return protocol.STATES[self.status.state]

    @property
    def faulted(self) -> bool:
        return self.status.state >= protocol.HOST_SILENT

    @property
    def path_m(self) -> float:
        """Net distance forward by odometry. A run that only spun may be a little below 0."""
        return ((self.status.path_mm + 1000) % _PATH_WRAP_MM - 1000) / 1000

    def check(self, board_name: str) -> None:
        """Raise BoardError, with what to do, if a fault ended the run."""
        if self.faulted:
            advice = _ADVICE.get(self.status.state, "run `trundle doctor`")
            raise BoardError(f"{board_name} stopped itself: {self.outcome}; {advice}")

    def trace(self) -> Trace:
        """With odometry's poses, which drift from the true ones."""
        status = self.status
        poses = [decision[:4] for decision in self.decisions]
        poses.append((status.elapsed_ms, status.x_mm, status.y_mm, status.heading))
        trace = np.zeros(len(poses), ROW)
        scaled = np.multiply(poses, [1e-3, 1e-3, 1e-3, 360 / odometry.TURN]).T
        trace["t_s"], trace["x_m"], trace["y_m"], trace["heading_deg"] = scaled
        if status.decisions == len(self.decisions):
            trace["t_s"][0] = 0  # it stood there from the start
        trace[0]["action"], trace[0]["layer"], trace[0]["ranges_mm"] = (
            actions.STOP,
            actions.REFLEX,
            1000,
        )
        if self.decisions:
            *_, layers, moves, ranges_mm = zip(*self.decisions, strict=True)
            trace["layer"][1:], trace["action"][1:], trace["ranges_mm"][1:] = (
                layers,
                moves,
                ranges_mm,
            )
        return trace
