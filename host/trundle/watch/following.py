"""Showing a board as it drives on its cable, where it believes itself to be."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from trundle.grounds import Pose
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.policy import Policy
from trundle.report import drawings
from trundle.report.replays import choose_replays, script_data
from trundle.report.results import Results
from trundle.routes.tethered import Trip, drive_and_judge
from trundle.runs.task import Setup
from trundle.runs.trace import set_down_at
from trundle.virtual.board import VirtualBoard
from trundle.watch.server import Screen

_SHOWN_DECISIONS = 500  # the latest, while it drives


class Follower:
    """The board's stored policy drives or, if one is given, that one on trial."""

    def __init__(
        self,
        screen: Screen,
        board: Board,
        trip: Trip,
        setup: Setup | None,
        policy: Policy | None,
    ) -> None:
        self._screen, self._board, self._setup, self._trial = screen, board, setup, policy
        self._start = board.port.start if isinstance(board.port, VirtualBoard) else trip.pose
        floor = trip.ground if isinstance(board.port, VirtualBoard) else trip.plan
        if policy:
            board.vet(policy)
        goals = setup.task.goals if setup and setup.task else ()
        self._blank = Results(
            f"{board.name}, live",
            policy or board.pull(),
            board.rover(),
            [floor] if floor else [],
            goal=goals[-1] if goals else None,
        )
        self._show(Log(), "waiting; start it from the terminal")

    def drive(self, order: Order, going: Callable[[], bool]) -> Log:
        """Raises BoardError if a fault ends it."""
        board, setup, log = self._board, self._setup, Log()
        if self._trial:
            board.try_out(self._trial)
        if isinstance(board.port, VirtualBoard):
            board.port.circuit.place(board.port.start, order.seed)
        began_s = time.monotonic()

        def keep_pace(so_far: Log) -> bool:
            if isinstance(board.port, VirtualBoard):
                time.sleep(max(began_s + so_far.status.elapsed_ms / 1000 - time.monotonic(), 0))
            return going()

        self._show(log, "driving; stop it from the terminal")
        self._screen.latest = lambda: self._latest(log)
        order = replace(order, trial=bool(self._trial))
        try:
            if setup:
                order = replace(order, task=setup.task, errand=setup.errand)
                drive_and_judge(board, setup, order, keep_pace, log)
            else:
                board.drive(order, keep_pace, log)
        finally:
            self._screen.latest = lambda: None
            self._show(log, f"at rest: {log.outcome}")
        return log

    def _show(self, log: Log, state: str) -> None:
        self._screen.show(replace(self._results(log), facts={"The rover is": state}))

    def _latest(self, log: Log) -> dict[str, Any] | None:
        """The server's thread calls this, so that the link never waits for a page."""
        if not log.decisions:
            return None
        results = self._results(replace(log, decisions=log.decisions[-_SHOWN_DECISIONS:]))
        replays = choose_replays(results)
        return {
            "data": script_data(replays, results.policy)[0],
            "path": drawings.sketch(replays[0]).path,
        }

    def _results(self, log: Log) -> Results:
        trace, told = log.trace(), bool(self._setup and log.decisions)
        if self._start and not told:  # its odometry began at the origin
            trace = set_down_at(trace, self._start, Pose(0, 0, 0))
        on_plan = told and self._setup and self._setup.errand
        return replace(self._blank, log=trace, log_beliefs=log.beliefs() if on_plan else None)
