"""A ground indexed for the simulator, so that a reading costs the same on any size of map.

The floor is cut into square cells. For each cell there is a list of the pieces (walls, posts and
corners) that a body there could touch, and for each sector of aim and each kind of sensor, a list
of those that it could see. Each list is sorted by distance, so a search stops early. The lists only
leave out what cannot matter: every range and contact comes from the exact geometry.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record, compiled
from trundle.grounds import Ground
from trundle.grounds.ground import Floats, rings_of
from trundle.rover.sensors import IR_REACH_M, SONAR_REACH_M

Span = tuple[np.uint64, np.uint64]

WIDEST_HALF_CONE = math.radians(15)
WALL = -1.0  # in place of a radius; a corner's is 0

SECTORS = 16
SONAR_LISTS = 0
IR_LISTS = SECTORS
TOUCH_LIST = 2 * SECTORS

_LISTS = 2 * SECTORS + 1
_CELL_M = 0.2
_CELL_RADIUS_M = _CELL_M * 0.7072
_TOUCH_REACH_M = 0.3  # the largest body, and a step

_PIECE = np.dtype(
    [(name, "f4") for name in ("x", "y", "dx", "dy", "nx", "ny", "radius", "inverse")]
)
_ENTRY = np.dtype([("piece", "u4"), ("nearest", "f4")])


class Scene(NamedTuple):
    x_m: float  # of the first cell's corner
    y_m: float
    cells: NDArray[np.uint32]  # where each cell's lists begin in `starts`; 0 if they are all empty
    starts: NDArray[np.uint32]  # where each list begins in `entries`
    entries: NDArray[Any]  # a piece, and a distance that no point of the cell is nearer than
    pieces: NDArray[Any]
    drops: Floats  # the ends of each edge


@lru_cache(maxsize=64)
def scene_of(ground: Ground) -> Scene:
    pieces = _pieces(ground)
    # The margin holds a sensor that noise or a last step has put just off the floor.
    left, bottom, right, top = np.add(ground.floor.bounds, [-0.4, -0.4, 0.4, 0.4])
    cells = np.zeros((int((top - bottom) / _CELL_M) + 1, int((right - left) / _CELL_M) + 1), "u4")
    edges = [np.hstack([ring[:-1], ring[1:]]) for ring in rings_of(ground.drops)]
    drops = np.vstack([np.empty((0, 4)), *edges])
    scene = Scene(
        float(left), float(bottom), cells, np.empty(0, "u4"), np.empty(0, _ENTRY), pieces, drops
    )

    # Three passes: which cells see anything, how long their lists are, and what is in them.
    _survey(scene)
    seeing = cells > 0
    count = int(seeing.sum())
    cells[seeing] = np.arange(1, count + 1) * _LISTS
    scene = scene._replace(starts=np.zeros((count + 1) * _LISTS + 1, "u4"))
    _survey(scene)
    np.cumsum(scene.starts, out=scene.starts)
    scene = scene._replace(entries=np.empty(int(scene.starts[-1]) + 1, _ENTRY))
    _survey(scene)
    _sort(scene)
    return scene


def _pieces(ground: Ground) -> NDArray[Any]:
    walls, posts, corners = ground.walls, ground.posts, ground.corners
    table = np.zeros((len(walls) + len(posts) + len(corners), _PIECE.itemsize // 4), "f4")
    along = walls[:, 2:4] - walls[:, :2]
    inverse = 1 / (along**2).sum(axis=1)
    table[: len(walls)] = np.column_stack(
        [walls[:, :2], along, walls[:, 4:], np.full(len(walls), WALL), inverse]
    )
    table[len(walls) :, :2] = np.vstack([posts[:, :2], corners])
    table[len(walls) : len(walls) + len(posts), 6] = posts[:, 2]
    return table.view(_PIECE)[:, 0].copy()


@compiled
def span(scene: Scene, x: float, y: float, which: int) -> Span:
    """Where list `which` of the cell that holds a point begins and ends in `entries`."""
    row = np.uint64(np.int64((y - scene.y_m) * (1 / _CELL_M)))
    column = np.uint64(np.int64((x - scene.x_m) * (1 / _CELL_M)))
    at = np.uint64(scene.cells[row, column] + which)
    return np.uint64(scene.starts[at]), np.uint64(scene.starts[at + np.uint64(1)])


@compiled
def gap_squared(x: float, y: float, dx: float, dy: float, inverse: float) -> float:
    """From (x, y) to the segment from the origin to (dx, dy). `inverse` is 1 / its length²."""
    part = min(max((x * dx + y * dy) * inverse, 0.0), 1.0)
    return (x - part * dx) ** 2 + (y - part * dy) ** 2


@compiled
def _survey(scene: Scene) -> None:
    rows, columns = scene.cells.shape
    for number in range(len(scene.pieces)):
        piece = scene.pieces[number]
        margin = SONAR_REACH_M + _CELL_M + max(piece.radius, 0.0)
        low_x = (piece.x + min(piece.dx, 0.0) - margin - scene.x_m) / _CELL_M
        high_x = (piece.x + max(piece.dx, 0.0) + margin - scene.x_m) / _CELL_M
        low_y = (piece.y + min(piece.dy, 0.0) - margin - scene.y_m) / _CELL_M
        high_y = (piece.y + max(piece.dy, 0.0) + margin - scene.y_m) / _CELL_M
        for row in range(max(int(low_y), 0), min(int(high_y) + 1, rows)):
            for column in range(max(int(low_x), 0), min(int(high_x) + 1, columns)):
                _survey_cell(scene, number, row, column)


@compiled
def _survey_cell(scene: Scene, number: int, row: int, column: int) -> None:
    piece = scene.pieces[number]
    x = scene.x_m + (column + 0.5) * _CELL_M - piece.x
    y = scene.y_m + (row + 0.5) * _CELL_M - piece.y
    blur = _CELL_RADIUS_M + max(piece.radius, 0.0)
    nearest = math.sqrt(gap_squared(x, y, piece.dx, piece.dy, piece.inverse)) - blur
    if nearest > SONAR_REACH_M:
        return
    if len(scene.starts) == 0:
        scene.cells[row, column] = 1
        return
    lists = scene.cells[row, column]
    if nearest < _TOUCH_REACH_M and piece.radius != 0:
        _enter(scene, lists + TOUCH_LIST, number, nearest)
    if (piece.dx * y - piece.dy * x) * math.sqrt(piece.inverse) < -_CELL_RADIUS_M:
        return  # the whole cell is behind this wall
    low, high = _bearings(piece, x, y, blur) if nearest > 0 else (0.0, math.tau)
    _enter_sectors(
        scene, lists + SONAR_LISTS, number, nearest, low - WIDEST_HALF_CONE, high + WIDEST_HALF_CONE
    )
    if nearest < IR_REACH_M and piece.radius != 0:
        _enter_sectors(scene, lists + IR_LISTS, number, nearest, low, high)


@compiled
def _bearings(piece: Record, x: float, y: float, blur: float) -> tuple[float, float]:
    """The bearings from within `blur` of (x, y) to the part of a piece that is in reach."""
    foot = (x * piece.dx + y * piece.dy) * piece.inverse
    reach = (SONAR_REACH_M + blur) * math.sqrt(piece.inverse)
    first, last = max(foot - reach, 0.0), min(foot + reach, 1.0)
    x1, y1 = first * piece.dx - x, first * piece.dy - y
    x2, y2 = last * piece.dx - x, last * piece.dy - y
    one = math.atan2(y1, x1)
    other = one + math.atan2(x1 * y2 - y1 * x2, x1 * x2 + y1 * y2)
    spread1 = math.asin(min(blur / math.sqrt(x1 * x1 + y1 * y1), 1.0))
    spread2 = math.asin(min(blur / math.sqrt(x2 * x2 + y2 * y2), 1.0))
    return min(one - spread1, other - spread2), max(one + spread1, other + spread2)


@compiled
def _enter_sectors(
    scene: Scene, lists: int, number: int, nearest: float, low: float, high: float
) -> None:
    first = math.floor(low * SECTORS / math.tau)
    for sector in range(first, min(math.floor(high * SECTORS / math.tau) + 1, first + SECTORS)):
        _enter(scene, lists + sector % SECTORS, number, nearest)


@compiled
def _enter(scene: Scene, which: int, number: int, nearest: float) -> None:
    """Count an entry or, once there is room, fill its list from the end back to its start."""
    if len(scene.entries) == 0:
        scene.starts[which] += 1
    else:
        scene.starts[which] -= 1
        entry = scene.entries[scene.starts[which]]
        entry.piece = number
        entry.nearest = nearest


@compiled
def _sort(scene: Scene) -> None:
    entries = scene.entries
    for which in range(len(scene.starts) - 1):
        first = np.int64(scene.starts[which])
        for unsorted in range(first + 1, scene.starts[which + 1]):
            piece, nearest = entries[unsorted].piece, entries[unsorted].nearest
            at = unsorted
            while at > first and entries[at - 1].nearest > nearest:
                entries[at] = entries[at - 1]
                at -= 1
            entries[at].piece, entries[at].nearest = piece, nearest
