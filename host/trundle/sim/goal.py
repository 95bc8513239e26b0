"""A route to drive, and how the core is told of it."""

import math
from typing import NamedTuple

from trundle.errors import InputError
from trundle.grounds import Point, Pose
from trundle.rover.integers import milli
from trundle_core import odometry, pilot

GOAL_RADIUS_M = 0.3
NO_LIMIT = 1 << 28

_DECISIONS_A_S = 7.5
_MAX_COORDINATE_M = 3600  # odometry wraps at 4 km


class Task(NamedTuple):
    start: Pose
    goal: Point
    radius_m: float = GOAL_RADIUS_M
    max_decisions: int = NO_LIMIT

    def within(self, seconds: float) -> "Task":
        """With a step limit that leaves a rover of the usual pace time to stop of itself."""
        return self._replace(max_decisions=min(self.max_decisions, int(seconds * _DECISIONS_A_S)))

    def integers(self) -> tuple[int, int, int, int, int, int, int]:
        """The arguments of `controller.aim`."""
        (x_m, y_m, heading_deg), goal = self.start, self.goal
        if max(map(abs, (x_m, y_m, *goal))) > _MAX_COORDINATE_M:
            raise InputError(f"a route lies within {_MAX_COORDINATE_M} m of the ground's origin")
        if milli(math.dist((x_m, y_m), goal)) > pilot.MAX_REACH_MM:
            raise InputError(f"the goal is over {pilot.MAX_REACH_MM // 1000} m from the start")
        heading = round(heading_deg % 360 / 360 * odometry.TURN) % odometry.TURN
        return (
            milli(x_m),
            milli(y_m),
            heading,
            milli(goal.x_m),
            milli(goal.y_m),
            milli(self.radius_m),
            self.max_decisions,
        )
