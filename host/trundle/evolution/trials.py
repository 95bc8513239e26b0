"""Letting a board drive a policy, on the cable or off it, and what the board says came of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Protocol

from trundle.link import archive
from trundle.link.board import Board
from trundle.link.journey import Journey
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.brain import from_image, to_image
from trundle_core import controller, protocol


class Record(NamedTuple):
    """By odometry. A failure is the reflex firing, or a wheel stalling against something."""

    path_m: float = 0
    failures: int = 0
    seconds: float = 0
    decisions: int = 0

    @property
    def between_failures_m(self) -> float:
        return self.path_m / (self.failures + 1)

    def after(self, journey: Journey) -> "Record":
        status = journey.status
        return Record(
            self.path_m + max(journey.path_m, 0),
            self.failures + status.failures + (status.state == protocol.STALLED),
            self.seconds + status.elapsed_ms / 1000,
            self.decisions + status.decisions,
        )


@dataclass(frozen=True)
class Trial:
    policy: Policy  # as it was at the end, with any credit assigned
    record: Record = Record()  # noqa: RUF009 (a tuple)


class Plan(NamedTuple):
    """A trial ends after `seconds`, or at the first failure at which it has had enough of both."""

    learning: bool
    seconds: float
    failures: int
    decisions: int = 0
    seed: int = 0

    def order(self) -> Order:
        return Order(learning=self.learning * controller.LEARN_LCS, seed=self.seed, trial=True)


class Tester(Protocol):
    board: Board

    def trial(self, policy: Policy, plan: Plan) -> Trial: ...


class Stopped(Exception):  # noqa: N818
    """The person has ended the session."""


class OnCable:
    """`free` is called when the rover has stalled against something, to have it moved clear."""

    def __init__(self, board: Board, free: Callable[[], None], going: Callable[[], bool]) -> None:
        self.board, self._free, self._going = board, free, going

    def trial(self, policy: Policy, plan: Plan) -> Trial:
        self.board.try_out(policy)
        record, seeds = Record(), count(plan.seed)
        while record.failures < plan.failures or record.decisions < plan.decisions:
            if (left_s := plan.seconds - record.seconds) < 1:
                break
            order = replace(plan.order(), seed=next(seeds), seconds=left_s, until_failure=True)
            journey = self.board.drive(order, lambda _: self._going())
            record = record.after(journey)
            if journey.status.state in (protocol.STOPPED, protocol.BUTTON):
                raise Stopped
            if journey.status.state == protocol.STALLED:
                self._free()
            else:
                journey.check(self.board.name)
        return Trial(self.board.pull(working=True) if plan.learning else policy, record)


class ByButton:
    """`away` waits while the cable is out and the button runs the rover, and returns the board."""

    def __init__(self, board: Board, away: Callable[[Board], Board]) -> None:
        self.board, self._away = board, away

    def trial(self, policy: Policy, plan: Plan) -> Trial:
        earlier = self.board.saved_journey()
        while True:
            self.board.try_out(policy)
            self.board.arm(replace(plan.order(), set_aside=plan.learning))
            self.board = self._away(self.board)
            journey = self.board.saved_journey()
            if (
                journey
                and journey != earlier
                and journey.policy_crc == archive.image_crc(to_image(policy))
            ):
                break
        # Plugging in resets some boards, so the credit is read from flash.
        if plan.learning and (image := self.board.fetch(protocol.LEARNED)):
            archive.keep_image(self.board.name, image)
            policy = from_image(image)
        return Trial(policy, Record().after(journey))
