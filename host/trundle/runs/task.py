"""How a run is set up: where it starts, and any goal."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.rover.integers import milli
from trundle_core import odometry, pilot, rng

FULL_RUN_S = 600
GOAL_RADIUS_M = 0.3
MAX_RUNS = 100_000
NO_LIMIT = 1 << 28

_DECISIONS_A_S = 7.5
_MAX_COORDINATE_M = 3600  # odometry wraps at 4 km


class Task(NamedTuple):
    """A route to drive."""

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
        (goal_x, goal_y), radius_mm = map(milli, goal), milli(self.radius_m)
        return milli(x_m), milli(y_m), heading, goal_x, goal_y, radius_mm, self.max_decisions


class Setup(NamedTuple):
    """All that makes one run differ from another of the same policy and rover."""

    ground: Ground
    start: Pose
    seed: int  # of its noise
    seconds: float = FULL_RUN_S
    task: Task | None = None


def check_runs(runs: int, grounds: int) -> None:
    if runs < 1 or runs * grounds > MAX_RUNS:
        raise InputError(
            f"{runs:,} runs on each of {grounds:,} grounds: the limit is 1 to {MAX_RUNS:,} in all"
        )


def draw_setups(
    ground: Ground,
    radius_m: float,
    runs: int = 1,
    seed: int = 0,
    seconds: float = FULL_RUN_S,
    start: Pose | None = None,
    goal: Point | None = None,
    goal_radius_m: float = GOAL_RADIUS_M,
) -> list[Setup]:
    """They depend on the ground's shape and `seed` alone, not on its name or its company."""
    shape = zlib.crc32(np.append(ground.walls[:, :2], ground.posts).round(3).tobytes())
    places, noises = np.random.default_rng([seed, shape]).spawn(2)
    starts = [start] * runs if start else ground.random_starts(radius_m, runs, places)
    if start or goal:
        ground.check_places(radius_m, starts[0], goal)
    return [
        Setup(ground, pose, noise, seconds, goal and Task(pose, goal, goal_radius_m))
        for pose, noise in zip(starts, noises.integers(rng.PERIOD, size=runs).tolist(), strict=True)
    ]
