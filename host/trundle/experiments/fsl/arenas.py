"""Grounds made for experiments: traps, places to tune in, and obstacles put on a route."""

import numpy as np
import shapely
from shapely import affinity

from trundle.grounds import Ground, Point, Pose
from trundle.grounds.ground import polygon_ground
from trundle.runs.trace import Trace, places_of

_WALL_M = 0.1
_MARGIN_M = 1.2  # round the U, and from the start to its mouth
_BEHIND_M = 0.9  # from its back to the goal
_BOX_M = 0.4


def u_trap(width_m: float, depth_m: float) -> Ground:
    """The U opens toward the start, and the goal is behind it."""
    mouth_m, half_m = 0.6 + _MARGIN_M, width_m / 2
    back_m = mouth_m + depth_m
    block = shapely.box(mouth_m, -half_m, back_m, half_m)
    hollow = shapely.box(0, _WALL_M - half_m, back_m - _WALL_M, half_m - _WALL_M)
    room = shapely.box(0, -half_m - _MARGIN_M, back_m + _BEHIND_M + 0.7, half_m + _MARGIN_M)
    return polygon_ground(
        f"U {width_m:g} x {depth_m:g} m",
        room - (block - hollow),
        start=Pose(0.6, 0, 0),
        goal=Point(back_m + _BEHIND_M, 0),
    )


def false_lead() -> Ground:
    """A wall across the way, whose far end lies on the side that the goal does."""
    floor = shapely.box(0, -2.4, 5.4, 3.6) - shapely.box(2.6, -0.7, 2.6 + _WALL_M, 2.5)
    return polygon_ground("false lead", floor, start=Pose(0.6, -0.2, 0), goal=Point(4.2, 0.4))


def practice_grounds() -> list[Ground]:
    """For tuning, and never for a score: a partition, and a diamond."""
    room = shapely.box(0, 0, 3.8, 3.2)
    obstacles = shapely.box(1.8, 1.3, 2.1, 3.2), shapely.Point(1.9, 1.7).buffer(0.7, quad_segs=1)
    return [
        polygon_ground("practice", room - obstacle, start=Pose(0.5, 2, 0), goal=Point(3.3, 1.9))
        for obstacle in obstacles
    ]


def obstructed(ground: Ground, trace: Trace) -> Ground:
    """The ground with a box set squarely across the path, half way along it."""
    path = shapely.LineString(places_of(trace))
    here, onward = (path.interpolate(path.length / 2 + ahead_m) for ahead_m in (0, _BOX_M))
    angle = np.arctan2(onward.y - here.y, onward.x - here.x)
    square = here.buffer(_BOX_M / 2, cap_style="square")
    box = affinity.rotate(square, angle, use_radians=True)
    return polygon_ground(
        ground.name, ground.floor - box, ground.posts, None, ground.start, ground.goal
    )
