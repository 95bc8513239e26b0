"""The shortest path for a round body, which routes are measured against."""

import heapq
import math
from functools import lru_cache
from itertools import pairwise

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from trundle.grounds import Ground, Point, Pose
from trundle.grounds.ground import Floats, rings_of, turns_of
from trundle.runs.task import Task

_SLACK_M = 1e-6  # so that a path may run along the edge of the floor


def shortest_path(ground: Ground, task: Task, radius_m: float) -> Floats:
    """Its corners, from the start to the goal's centre: A* over the visibility graph."""
    ground.check_places(radius_m, task.start, task.goal)
    start = shapely.Point(task.start[:2])
    region = next(region for region in ground.reach(radius_m) if region.intersects(start))
    ends = np.array([[task.start[:2]] * 3, [task.goal] * 3], float)
    corners, roomy = _prepared(region)
    bends = np.vstack([ends, corners])
    nodes, arms = bends[:, 1], (bends[:, ::2] - bends[:, 1:2]) @ [1, 1j]

    to_goal = np.hypot(*(nodes - task.goal).T)
    before = np.full(len(nodes), -1)
    # An edge is looked at only when it is the most promising, since looking is the slow part.
    queue = [(0.0, 0.0, 0, 0)]
    while before[1] < 0:
        _, driven_m, node, parent = heapq.heappop(queue)
        if before[node] >= 0 or (node and not roomy.covers(_line(nodes, parent, node))):
            continue
        before[node] = parent
        legs = (nodes - nodes[node]) @ [1, 1j]
        onward = driven_m + abs(legs)
        # A taut string only grazes the bends at its ends.
        taut = _grazes(legs, arms) & _grazes(legs, arms[node])
        for other in np.flatnonzero(taut & (before < 0)).tolist():
            heapq.heappush(queue, (onward[other] + to_goal[other], onward[other], other, node))
    path = [1]
    while path[-1]:
        path.append(before[path[-1]])
    return nodes[path[::-1]]


def shortest_m(ground: Ground, task: Task, radius_m: float) -> float:
    """Through each goal to the edge of the last, though the rover drives on toward its middle."""
    length_m = 0.0
    for start, goal in pairwise([Point(*task.start[:2]), *task.goals]):
        corners = shortest_path(ground, Task(Pose(*start, 0), goal), radius_m)
        length_m += sum(map(math.dist, corners, corners[1:]))
    return max(length_m - task.radius_m, 0)


@lru_cache(maxsize=4)
def _prepared(region: BaseGeometry) -> tuple[Floats, BaseGeometry]:
    roomy = region.buffer(_SLACK_M, join_style="mitre")
    shapely.prepare(roomy)
    return np.vstack(list(map(_bends, rings_of(region)))), roomy


def _bends(ring: Floats) -> Floats:
    """Each corner that juts into the floor, between the points before and after it."""
    points = ring[:-1]
    threes = np.stack([np.roll(points, 1, axis=0), points, np.roll(points, -1, axis=0)], axis=1)
    return threes[turns_of(ring) < 0]


def _grazes(legs: NDArray[np.complex128], arms: NDArray[np.complex128]) -> NDArray[np.bool_]:
    """Whether both of a bend's arms lie to one side of a leg."""
    sides = (legs.conj()[:, None] * arms).imag
    return np.asarray(sides.prod(axis=1) >= -(_SLACK_M**2))


def _line(nodes: Floats, one: int, other: int) -> shapely.LineString:
    return shapely.LineString(nodes[[one, other]])
