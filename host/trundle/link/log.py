"""A board's own log of a run: its figures, and its decisions with odometry's poses."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from trundle import interrupts
from trundle.errors import BoardError
from trundle.runs.beliefs import BELIEF, Beliefs
from trundle.runs.trace import ROW, Trace
from trundle_core import actions, odometry, protocol, sensing
from trundle_core.protocol import LOG_HEAD, RECORD, STATUS

_ADVICE = {
    protocol.HOST_SILENT: "check the cable, and that this computer is not overloaded",
    protocol.STALLED: "free it; if nothing was in its way, run `trundle doctor`",
    protocol.STUCK: "its wheels turned and its view stayed the same; lift it off whatever holds it",
    protocol.LOW_BATTERY: "charge it",
    protocol.LATE_LOOP: "close any other program that has the port open",
    protocol.LOST: "carry it back to its start; if this recurs, check the plan, and calibrate",
    protocol.BLOCKED: "every way to the goal is shut, or too narrow for it",
    protocol.PROGRAM_ERROR: "`trundle drive --button` shows what the program prints",
}
_MOST_BACKWARD_MM = 1000


@dataclass
class Log:
    status: Any = STATUS.unpack(bytes(STATUS.bytes))  # noqa: RUF009 (a tuple)
    decisions: list[Any] = field(default_factory=list)  # each a RECORD
    next_record: int = 0
    policy_crc: int | None = None  # of the policy that an untethered run began with

    @classmethod
    def from_file(cls, data: bytes) -> Self:
        """The file that a board saves after an untethered run. Raises ValueError."""
        records = LOG_HEAD.bytes + STATUS.bytes
        if len(data) < records or (len(data) - records) % RECORD.bytes:
            raise ValueError("its log is damaged")
        head = LOG_HEAD.unpack(data)
        if (head.magic, head.version) != (protocol.LOG_MAGIC, protocol.LOG_VERSION):
            raise ValueError("its log is from a newer Trundle")
        log = cls(policy_crc=head.policy_crc)
        log.extend(STATUS.unpack(data, LOG_HEAD.bytes), data[records:])
        return log

    @interrupts.deferred()
    def extend(self, status: Any, records: bytes) -> None:
        self.status, self.next_record = status, status.first + len(records) // RECORD.bytes
        self.decisions += (
            RECORD.unpack(records, at) for at in range(0, len(records), RECORD.bytes)
        )

    @property
    def outcome(self) -> str:
        return protocol.STATES[int(self.status.state)]

    @property
    def trapped(self) -> bool:
        """Whether it ended in a way that a person can mend by moving the rover."""
        return self.status.state in (
            protocol.STALLED,
            protocol.STUCK,
            protocol.LOST,
            protocol.BLOCKED,
        )

    @property
    def path_m(self) -> float:
        """Net distance forward by odometry, which may be a little below 0."""
        raised_mm: int = (self.status.path_mm + _MOST_BACKWARD_MM) % odometry.PATH_WRAP_MM
        return (raised_mm - _MOST_BACKWARD_MM) / 1000

    def check(self, board_name: str) -> None:
        """Raise BoardError, with what to do, if a fault ended the run."""
        if self.status.state >= protocol.HOST_SILENT:
            advice = _ADVICE.get(self.status.state, "run `trundle doctor`")
            raise BoardError(f"{board_name} stopped itself: {self.outcome}; {advice}")

    def beliefs(self) -> Beliefs:
        """For a run with a plan, whose poses are on that."""
        trace, beliefs = self.trace(), np.zeros(len(self.decisions) + 1, BELIEF)
        for column in ("x_m", "y_m", "heading_deg"):
            beliefs[column] = trace[column]
        beliefs["reason"][1:] = [actions.reason_of(each.decision) for each in self.decisions]
        return beliefs

    def trace(self) -> Trace:
        """With odometry's poses, which drift from the true ones."""
        poses = [(e.elapsed_ms, e.x_mm, e.y_mm, e.heading) for e in (*self.decisions, self.status)]
        trace = np.zeros(len(poses), ROW)
        scaled = np.multiply(poses, [1e-3, 1e-3, 1e-3, 360 / odometry.TURN]).T
        trace["t_s"], trace["x_m"], trace["y_m"], trace["heading_deg"] = scaled
        if self.status.decisions == len(self.decisions):
            trace["t_s"][0] = 0  # it stood there from the start
        chosen = [
            actions.decision(actions.REFLEX, actions.STOP, 0),
            *(e.decision for e in self.decisions),
        ]
        trace["layer"] = [actions.layer_of(byte) for byte in chosen]
        trace["action"] = [actions.action_of(byte) for byte in chosen]
        trace["ranges_mm"] = [
            [sensing.FAR_MM] * sensing.SENSORS,
            *(e.ranges_mm for e in self.decisions),
        ]
        return trace
