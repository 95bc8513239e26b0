"""Tutors, who drive an episode while the learner watches. The reflex still overrides them."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import shapely

from trundle.grounds import Ground, Point, Pose
from trundle.policy.model import Route
from trundle.runs.task import Task
from trundle.sim.run import Driver, Rig, advance, believed_pose
from trundle.tables import read_table
from trundle_core import actions, controller, odometry, prior, seeking

# Given the true pose and the one by odometry: an action, or None to let the rover decide.
Tutor = Callable[[Pose, Pose], int | None]

KEYS = "w or ↑ ahead, a d or ← → turn 30°, A D turn 60°, g let it finish alone"

_REACHED_M = 0.15
_PASSED_M = 0.4  # so near, a waypoint that has begun to recede is done with
_AHEAD_DECISIONS = 6  # for one press: about 0.2 m
_MOVES = {
    "w": [actions.AHEAD] * _AHEAD_DECISIONS,
    "a": [actions.LEFT30],
    "d": [actions.RIGHT30],
    "A": [actions.LEFT60],
    "D": [actions.RIGHT60],
}
_ARROWS = {"\x1b[A": "w", "\x1b[D": "a", "\x1b[C": "d", "W": "w"}


def tutored(tutor: Tutor, passed: list[tuple[Pose, Pose]] | None = None) -> Driver:
    """`passed` is given both poses at each decision."""

    def drive(rig: Rig) -> None:
        body, brain = rig.body, rig.brain
        while advance(rig):
            true = Pose(float(body["x"]), float(body["y"]), math.degrees(body["heading"]))
            poses = true, believed_pose(brain)
            if passed is not None:
                passed.append(poses)
            if (action := tutor(*poses)) is None:
                seeking.decide(brain, seeking.NO_TUTOR)
            else:
                controller.obey(brain, action)

    return drive


class WaypointTutor:
    """Steers for each waypoint in turn, then to where the rover believes the goal to be."""

    def __init__(self, waypoints: Sequence[Point], goal: Point) -> None:
        self._ahead, self._goal = list(waypoints), goal
        self._nearest_m = math.inf

    def __call__(self, true: Pose, believed: Pose) -> int:
        while self._ahead:
            gap_m = math.dist(true[:2], self._ahead[0])
            self._nearest_m = min(self._nearest_m, gap_m)
            if gap_m > _REACHED_M and not self._nearest_m + 0.03 < gap_m < _PASSED_M:
                return _toward(true, self._ahead[0])
            del self._ahead[0]
            self._nearest_m = math.inf
        return _toward(believed, self._goal)


class KeyboardTutor:
    """The rover waits for each key. `next_key` is told its pose, and returns "" at the end."""

    def __init__(self, next_key: Callable[[Pose], str]) -> None:
        self._next_key = next_key
        self._moves: list[int] = []
        self._done = False

    def __call__(self, true: Pose, _believed: Pose) -> int | None:
        while not self._moves and not self._done:
            key = self._next_key(true)
            self._moves = list(_MOVES.get(_ARROWS.get(key, key), ()))
            self._done = key.lower() in ("", "g")
        return self._moves.pop() if self._moves else None


def read_waypoints(path: Path, ground: Ground, task: Task, radius_m: float) -> list[Point]:
    """A table with the columns x_m and y_m. Each leg must be straight and wide enough."""
    clear = shapely.union_all(ground.reach(radius_m))
    shapely.prepare(clear)
    waypoints = [Point(*task.start[:2])]
    for row in read_table(path, ("x_m", "y_m")):
        point = Point(row.number("x_m"), row.number("y_m"))
        where = f"({point.x_m:g}, {point.y_m:g})"
        if not shapely.intersects_xy(clear, *point):
            raise row.fault(f"the rover does not fit at {where} on {ground.name}")
        if not clear.covers(shapely.LineString([waypoints[-1], point])):
            raise row.fault(f"something is in the way to {where}; add a waypoint before it")
        waypoints.append(point)
    if not clear.covers(shapely.LineString([waypoints[-1], task.goal])):
        raise row.fault(f"something is in the way from {where} to the goal; add a waypoint")
    return waypoints[1:]


def left_out(
    passed: list[tuple[Pose, Pose]], route: Route, waypoints: Sequence[Point]
) -> list[Point]:
    """The waypoints that the best route misses or, with none, the furthest place that it does."""
    true, believed = np.moveaxis(np.array(passed)[..., :2], 1, 0)
    corners_m = (np.array([*route.best_cm, (0, 0)]) * 10 + route.goal_mm) / 1000
    # The route is by odometry, so it is set beside where the rover believed itself to be.
    gaps_m = shapely.distance(shapely.LineString(corners_m), np.asarray(shapely.points(believed)))
    places = waypoints or [Point(*true[gaps_m.argmax()].tolist())]
    return [place for place in places if gaps_m[np.hypot(*(true - place).T).argmin()] > _PASSED_M]


def _toward(pose: Pose, point: Point) -> int:
    bearing = math.atan2(point.y_m - pose.y_m, point.x_m - pose.x_m)
    turn = math.remainder(bearing - math.radians(pose.heading_deg), math.tau)
    return prior.nearest_action(round(turn / math.tau * odometry.TURN))
