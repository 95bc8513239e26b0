"""The shortest path for a round body, which routes are measured against."""

import heapq
import math

import numpy as np
import shapely

from trundle.grounds import Ground
from trundle.grounds.ground import Floats, rings_of, turns_of
from trundle.sim.goal import Task

_SLACK_M = 1e-6  # so that a path may run along the edge of the floor


def shortest_path(ground: Ground, task: Task, radius_m: float) -> Floats:
    """Its corners, from the start to the goal's centre: A* over the visibility graph."""
    ground.check_places(radius_m, task.start, task.goal)
    start = shapely.Point(task.start[:2])
    region = next(region for region in ground.reach(radius_m) if region.intersects(start))
    bends = [ring[:-1][turns_of(ring) < 0] for ring in rings_of(region)]
    nodes = np.vstack([task.start[:2], task.goal, *bends])
    roomy = region.buffer(_SLACK_M, join_style="mitre")
    shapely.prepare(roomy)

    to_goal = np.hypot(*(nodes - task.goal).T)
    before = np.full(len(nodes), -1)
    # An edge is looked at only when it is the most promising, since looking is the slow part.
    queue = [(0.0, 0.0, 0, 0)]
    while before[1] < 0:
        _, driven_m, node, parent = heapq.heappop(queue)
        if before[node] >= 0 or (node and not roomy.covers(_line(nodes, parent, node))):
            continue
        before[node] = parent
        onward = driven_m + np.hypot(*(nodes - nodes[node]).T)
        for other in np.flatnonzero(before < 0).tolist():
            heapq.heappush(queue, (onward[other] + to_goal[other], onward[other], other, node))
    path = [1]
    while path[-1]:
        path.append(before[path[-1]])
    return nodes[path[::-1]]


def shortest_m(ground: Ground, task: Task, radius_m: float) -> float:
    """To the edge of the goal, though the rover itself drives on toward the middle."""
    corners = shortest_path(ground, task, radius_m)
    return max(sum(map(math.dist, corners, corners[1:])) - task.radius_m, 0)


def _line(nodes: Floats, one: int, other: int) -> shapely.LineString:
    return shapely.LineString(nodes[[one, other]])
