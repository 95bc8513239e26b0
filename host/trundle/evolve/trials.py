"""Letting a board drive a policy, on the cable or off it, and what the board says came of it."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import NamedTuple, Protocol

from trundle.link import archive
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.policy.brain import from_image, to_image
from trundle_core import protocol
from trundle_core.image import checksum


class Trial(NamedTuple):
    """Some runs of one policy, by odometry. A failure is the reflex firing, or getting stuck."""

    policy: Policy  # as it was at the end, with any credit assigned
    path_m: float = 0
    failures: int = 0
    seconds: float = 0
    decisions: int = 0

    @property
    def between_failures_m(self) -> float:
        return self.path_m / (self.failures + 1)

    def after(self, log: Log) -> "Trial":
        return Trial(
            self.policy,
            self.path_m + max(log.path_m, 0),
            self.failures + log.status.failures + log.trapped,
            self.seconds + log.status.elapsed_ms / 1000,
            self.decisions + log.status.decisions,
        )


class Tester(Protocol):
    board: Board

    def trial(self, policy: Policy, order: Order, failures: int, decisions: int) -> Trial:
        """It lasts the order's time, or until a failure at which it has had enough of both."""


class Stopped(Exception):  # noqa: N818
    """The person has ended the session."""


class OnCable:
    """`free` is called when the rover is stuck, to have it moved clear."""

    def __init__(self, board: Board, free: Callable[[], None], going: Callable[[], bool]) -> None:
        self.board, self._free, self._going = board, free, going

    def trial(self, policy: Policy, order: Order, failures: int, decisions: int) -> Trial:
        self.board.try_out(policy)
        trial, seeds = Trial(policy), count(order.seed)
        while trial.failures < failures or trial.decisions < decisions:
            if (left_s := (order.seconds or 0) - trial.seconds) < 1:
                break
            part = replace(order, seed=next(seeds), seconds=left_s, until_failure=True)
            trial = trial.after(log := self.board.drive(part, lambda _: self._going()))
            if log.status.state in (protocol.STOPPED, protocol.BUTTON):
                raise Stopped
            if log.trapped:
                self._free()
            else:
                log.check(self.board.name)
        return trial._replace(policy=self.board.pull(working=True)) if order.learning else trial


class ByButton:
    """`away` returns once the cable has been out, while the button ran the rover."""

    def __init__(self, board: Board, away: Callable[[], None]) -> None:
        self.board, self._away = board, away

    def trial(self, policy: Policy, order: Order, *_: int, **__: int) -> Trial:
        board, crc = self.board, checksum(to_image(policy))
        log = earlier = board.saved_log()
        while not log or log == earlier or log.policy_crc != crc:
            board.try_out(policy)
            board.arm(replace(order, seconds=None, set_aside=bool(order.learning)))
            self._away()
            board.greet()
            log = board.saved_log()
        # Plugging in resets some boards, so the credit is read from flash.
        if order.learning and (image := board.fetch(protocol.LEARNED)):
            archive.keep_image(board.name, image)
            policy = from_image(image)
        return Trial(policy).after(log)
