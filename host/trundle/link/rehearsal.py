"""Giving a board and the host the same inputs, to see that they decide alike. No motor runs."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import shapely

from trundle.compiled import bare, compiled
from trundle.grounds import Point, Pose, load_ground
from trundle.grounds.charts import chart_of
from trundle.grounds.places import point_on, pose_on
from trundle.link.board import Board
from trundle.link.orders import Order
from trundle.policy import Learning, Policy
from trundle.policy.brain import install_chart, make_brain
from trundle.rover import Rover
from trundle.runs.task import Errand, Task
from trundle_core import exercise, parts, protocol, rehearsal
from trundle_core.declare import Brain, ptr32
from trundle_core.gyro import NO_RATE

_ROWS_A_FRAME = protocol.CHUNK_BYTES // protocol.RANGES.bytes

_ON_A_PLAN = 30  # one decision in so many, since each takes a board far longer
_BATCH_ON_A_PLAN = 12
_DRIVE = Order(learning=parts.LEARN_LCS | parts.LEARN_FSL)
_ROUTE = replace(_DRIVE, task=Task(Pose(0, 0, 0), Point(2, 1), 0.3, 300))


@dataclass(frozen=True)
class Parity:
    decisions: int
    mismatches: int  # decisions that differed, and checks of the whole state that failed
    first_mismatch: str | None = None


@compiled
def _rehearse(brain: Brain, scene: ptr32, decisions: bytearray) -> None:
    rehearsal.rehearse(bare(brain), scene, decisions)


class Rehearsal:
    """A brain on the board and its twin on the host. The board's stored policy is not touched."""

    def __init__(
        self, board: Board, policy: Policy, order: Order, rover: Rover | None = None
    ) -> None:
        self._channel = board.channel
        order = replace(order, trial=True)
        self.brain = make_brain(policy, rover or board.rover())
        self._scene = exercise.create()
        if order.errand:
            install_chart(self.brain, order.errand.chart.image())
        rehearsal.follow(self.brain, order.fields())
        exercise.start(self._scene, order.seed)
        board.restart()  # for a brain with nothing left over from earlier runs
        board.try_out(policy)
        if order.errand:
            board.load_plan(order.errand.chart.image())
        self._channel.request("rehearse", *order.fields())

    def exercise(self, count: int) -> tuple[bytes, bytes]:
        """The board's and the host's next decisions on made-up readings."""
        theirs = self._channel.request("exercise", count, retry_s=3, patience_s=30).rest
        ours = bytearray(count)
        _rehearse(self.brain, self._scene, ours)
        return theirs, bytes(ours)

    def judge(self, rows_mm: Sequence[Sequence[int]]) -> bytes:
        """The board's decisions on recorded ranges."""
        packed = [struct.pack(protocol.RANGES.format, *row) for row in rows_mm]
        return b"".join(
            self._channel.request("judge", rest=b"".join(packed[at : at + _ROWS_A_FRAME])).rest
            for at in range(0, len(packed), _ROWS_A_FRAME)
        )

    def feed(
        self,
        readings_mm: Sequence[int],
        counts: tuple[int, int],
        rate: int = NO_RATE,
        cliffs: int = 0,
    ) -> Any:
        """One slot on both. Return the board's `protocol.WHEELS`."""
        slot, floor = (*readings_mm, *counts), protocol.FLOOR(rate=rate, cliffs=cliffs)
        rehearsal.feed(self.brain, slot, floor)
        return self._channel.request(
            "feed", *slot, rest=struct.pack(protocol.FLOOR.format, *floor)
        ).fields

    def differing_arrays(self) -> list[int]:
        """Which of the brain's arrays are not the same, word for word, on both sides."""
        theirs = [crc for (crc,) in struct.iter_unpack("<I", self._channel.request("digest").rest)]
        ours = rehearsal.digest(self.brain)
        return [part for part, crc in enumerate(ours) if theirs[part : part + 1] != [crc]]


def compare(rehearsal: Rehearsal, decisions: int, on_step: Callable[[int], None]) -> Parity:
    """Exercise both sides, comparing every decision, and the whole state before each batch."""
    mismatches, first = 0, None
    batch = (
        _BATCH_ON_A_PLAN if rehearsal.brain[parts.STATUS][parts.ON_PLAN] else protocol.CHUNK_BYTES
    )
    for done in [*range(0, decisions, batch), decisions]:
        if arrays := rehearsal.differing_arrays():
            mismatches += 1
            first = first or f"the state differs after {done} decisions, in arrays {arrays}"
        count = min(batch, decisions - done)
        for number, (theirs, ours) in enumerate(zip(*rehearsal.exercise(count), strict=True)):
            if theirs != ours:
                mismatches += 1
                first = first or f"decision {done + number + 1} differs"
        on_step(count)
    return Parity(decisions, mismatches, first)


def sample_errand() -> Order:
    """A tour of a flat with a keep-out area, for made-up readings."""
    flat = load_ground("home:1")
    plan = replace(flat.bare or flat, keep_out=shapely.Point(flat.places["study"]).buffer(0.3))
    start = pose_on("dock", flat)
    near = Point(start.x_m + 0.1, start.y_m)
    task = Task(start, point_on("kitchen", flat), 0.6, 400, via=(near,))
    return replace(_DRIVE, task=task, errand=Errand(chart_of(plan, 0.1), start, task.goals))


def verify(
    board: Board,
    policy: Policy,
    decisions: int = 100_000,
    seed: int = 0,
    on_step: Callable[[int], None] = lambda _: None,
) -> Parity:
    """With learning on. Under the policy's settings, the paper's, on a route, and on a plan."""
    rover, third, errands = board.rover(), decisions // 3, decisions // _ON_A_PLAN
    stages = (
        (policy, _DRIVE, decisions - 2 * third - errands),
        (replace(policy, learning=Learning()), _DRIVE, third),
        (policy, _ROUTE, third),
        (policy, sample_errand(), errands),
    )
    found = [
        compare(Rehearsal(board, rules, replace(order, seed=seed), rover), share, on_step)
        for rules, order, share in stages
    ]
    first = next(filter(None, (part.first_mismatch for part in found)), None)
    return Parity(decisions, sum(part.mismatches for part in found), first)
