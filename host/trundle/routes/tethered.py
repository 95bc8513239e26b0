"""One drive on the cable that has goals or a plan, and what it came to."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import shapely

from trundle.grounds import Ground, Point, Pose, load_ground
from trundle.grounds.ground import polygon_ground
from trundle.grounds.names import load_plans
from trundle.grounds.places import pose_on, usual_start
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.runs.run import Run
from trundle.runs.task import Setup, draw_setups, drift_remark
from trundle.sim.score import score
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_on_board

_log = logging.getLogger(__name__)


class Trip(NamedTuple):
    """Where a drive takes place, and where it is to go."""

    ground: Ground
    plan: Ground | None
    start: Pose | str | None
    goals: Sequence[Point | str]

    @classmethod
    def read(
        cls,
        ground: str | None,
        plan: str | None,
        scale_m: float | None,
        start: Pose | str | None,
        goals: Sequence[Point | str],
        virtual: bool,
    ) -> Self:
        """Of a real rover with no plan nothing is known, so its floor is taken to be open."""
        if ground or plan or virtual:
            place = load_ground(ground or plan or "lounge", scale_m)
        else:
            place = replace(
                polygon_ground("the floor", shapely.box(-240, -240, 240, 240)), start=Pose(0, 0, 0)
            )
        (given,) = load_plans(plan, [place], scale_m)
        if goals or plan or place.places:
            start = start or usual_start(place, given)
        return cls(place, given, start, goals)

    @property
    def pose(self) -> Pose | None:
        return pose_on(self.start, self.ground, self.plan) if self.start else None

    def setup(self, board: Board, seconds: float, seed: int, goal_radius_m: float) -> Setup:
        rover, goal = board.rover(), self.goals[-1] if self.goals else None
        (setup,) = draw_setups(
            self.ground,
            rover.body.radius_m,
            1,
            seed,
            seconds,
            self.start,
            goal,
            goal_radius_m,
            self.goals[:-1],
            self.plan,
        )
        if setup.task and not self.plan and (remark := drift_remark(setup.task, bool(rover.gyro))):
            _log.warning(remark)
        return setup


def drive_and_judge(
    board: Board, setup: Setup, order: Order, going: Callable[[Log], bool], log: Log | None = None
) -> tuple[Run, Log]:
    """A physical rover has no true pose, so its run is judged by its own reckoning."""
    if isinstance(board.port, VirtualBoard):
        return drive_on_board(board, setup, order, going, log)
    radius_m = board.rover().body.radius_m
    log = board.drive(order, going, log)
    if setup.task and setup.errand:
        *via, goal = setup.errand.goals
        setup = setup._replace(task=setup.task._replace(goal=goal, via=tuple(via)))
    run = score(setup, log.trace(), log.outcome, radius_m, "odometry")
    return replace(run, beliefs=log.beliefs() if setup.errand else None), log
