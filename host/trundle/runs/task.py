"""How a run is set up: where it starts, and any goal."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import shapely

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.grounds.charts import Chart, chart_of
from trundle.grounds.places import point_on, pose_on
from trundle.rover.integers import angle, milli
from trundle_core import pilot, rng, tour

FULL_RUN_S = 600
GOAL_RADIUS_M = 0.3
LEAST_RADIUS_ON_PLAN_M = 0.2
MAX_RUNS = 100_000
NO_LIMIT = 1 << 28

_DECISIONS_A_S = 7.5
_DRIFT_A_M2 = 0.01  # unequal wheels bend the path, so the error grows as its length squared
_GYRO_DRIFT = 0.02
_MAX_COORDINATE_M = 3600  # odometry wraps at 4 km


class Task(NamedTuple):
    """A route to drive."""

    start: Pose
    goal: Point
    radius_m: float = GOAL_RADIUS_M
    max_decisions: int = NO_LIMIT
    via: tuple[Point, ...] = ()  # goals to visit first, in order

    @property
    def goals(self) -> tuple[Point, ...]:
        return (*self.via, self.goal)

    def within(self, seconds: float) -> "Task":
        """With a step limit that leaves a rover of the usual pace time to stop of itself."""
        return self._replace(max_decisions=min(self.max_decisions, int(seconds * _DECISIONS_A_S)))


class Errand(NamedTuple):
    """What a rover with a plan is told, in the plan's own metres. With no goals, it roams."""

    chart: Chart
    start: Pose
    goals: tuple[Point, ...] = ()


def course(task: Task | None, errand: Errand | None = None) -> tuple[int, ...]:
    """The end of an order, for `rehearsal.direct`."""
    told = errand or task
    (x_m, y_m, heading_deg), goals = (told.start, told.goals) if told else ((0, 0, 0), ())
    if max(abs(m) for place in [(x_m, y_m), *goals] for m in place) > _MAX_COORDINATE_M:
        raise InputError(f"a route lies within {_MAX_COORDINATE_M} m of the ground's origin")
    if any(milli(math.dist(*leg)) > pilot.MAX_REACH_MM for leg in pairwise([(x_m, y_m), *goals])):
        raise InputError(f"the goal is over {pilot.MAX_REACH_MM // 1000} m from the start")
    if len(goals) > tour.MAX_GOALS:
        raise InputError(f"{len(goals)} goals are more than the limit of {tour.MAX_GOALS}")
    goal_x, goal_y, *more = (milli(m) for goal in goals or [(0, 0)] for m in goal)
    limits = (milli(task.radius_m), task.max_decisions) if task else (0, 0)
    return milli(x_m), milli(y_m), angle(heading_deg), goal_x, goal_y, *limits, *more


class Setup(NamedTuple):
    """All that makes one run differ from another of the same policy and rover."""

    ground: Ground
    start: Pose
    seed: int  # of its noise
    seconds: float = FULL_RUN_S
    task: Task | None = None
    errand: Errand | None = None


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
    start: Pose | str | None = None,
    goal: Point | str | None = None,
    goal_radius_m: float = GOAL_RADIUS_M,
    via: Sequence[Point | str] = (),
    plan: Ground | None = None,
) -> list[Setup]:
    """They depend on the ground's shape and `seed` alone, not on its name or its company.

    A named place is where the plan has it for the rover, and where the ground has it for the score.
    """
    shape = zlib.crc32(np.append(ground.walls[:, :2], ground.posts).round(3).tobytes())
    random, noises = np.random.default_rng([seed, shape]).spawn(2)
    wanted, plan = [*via, goal] if goal else [], plan and (plan.bare or plan)
    goals = tuple(point_on(each, ground, plan) for each in wanted)
    if start:
        starts = [pose_on(start, ground, plan)] * runs
    elif plan and not plan.keep_out.is_empty:
        starts = replace(ground, drops=ground.drops | plan.keep_out).random_starts(
            radius_m, runs, random
        )
    else:
        starts = ground.random_starts(radius_m, runs, random)
    for point in goals or [None] * bool(start):
        ground.check_places(radius_m, starts[0], point)
    setups, told_goals = [], [point_on(each, plan or ground, ground) for each in wanted]
    for pose, noise in zip(starts, noises.integers(rng.PERIOD, size=runs).tolist(), strict=True):
        task = Task(pose, goals[-1], goal_radius_m, via=goals[:-1]) if goals else None
        told = pose_on(start, plan, ground) if start and plan else pose
        errand = errand_on(plan, radius_m, told, told_goals) if plan else None
        setups.append(Setup(ground, pose, noise, seconds, task, errand))
    if plan and goals and goal_radius_m < LEAST_RADIUS_ON_PLAN_M:
        raise InputError(
            f"on a plan it cannot be sure of its place to within {goal_radius_m:g} m; "
            f"--goal-radius is {LEAST_RADIUS_ON_PLAN_M} or more"
        )
    course(setups[0].task, setups[0].errand)  # which refuses what a board could not hold
    return setups


def errand_on(plan: Ground, radius_m: float, start: Pose, goals: Sequence[Point]) -> Errand:
    """Refuse one that the plan itself rules out."""
    chart = chart_of(plan, radius_m, Point(*start[:2]))
    for place in (None, *goals):
        plan.check_places(radius_m, start, place)
    here = shapely.Point(start[:2])
    if plan.keep_out.intersects(here):
        raise InputError(
            f"{plan.name}: the start ({start.x_m:g}, {start.y_m:g}) is in a keep-out area"
        )
    allowed = min(shapely.get_parts(chart.floor), key=here.distance)
    for goal in goals:
        if not shapely.contains_xy(allowed, *goal):
            raise InputError(
                f"{plan.name}: the goal ({goal.x_m:g}, {goal.y_m:g}) is in, beside or beyond a "
                "keep-out area or a drop"
            )
    return Errand(chart, start, tuple(goals))


def drift_remark(task: Task, has_gyro: bool) -> str | None:
    """A word for the user, if a rover with no plan is unlikely to find these goals."""
    length_m = sum(math.dist(*leg) for leg in pairwise([task.start[:2], *task.goals]))
    drift_m = _GYRO_DRIFT * length_m if has_gyro else _DRIFT_A_M2 * length_m**2
    if drift_m <= task.radius_m:
        return None
    return (
        f"With no plan it goes by odometry alone, which over {length_m:.0f} m may drift by "
        f"{drift_m:.1f} m or more: it may well stop outside the goal, and not know it. "
        "Give it a floor plan with --plan."
    )
