"""From a grid of free cells to walls.

Ranges and contact use the cells' exact edges. Sound sees the normals of a smoothed outline, so
that a slanted wall is not a staircase of mirrors and concave corners.
"""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import affinity

from trundle.errors import InputError
from trundle.grounds.ground import MAX_WALLS, Floats, Ground, concave_corners, normals_of, rings_of

_SMOOTHING_CELLS = 1.0
_MAX_SMOOTHING_M = 0.1  # a coarser map's steps are real
_SPECK_CELLS = 2  # so small an obstacle shows no shape; it is taken for a round leg


def pixel_ground(
    name: str,
    free: NDArray[np.bool_],
    resolution_m: float,
    origin: tuple[float, float, float],
    cells: dict[str, int],
) -> Ground:
    """`free` is indexed by row from the bottom, then column. `origin` is x, y and yaw."""
    if not free.any():
        raise InputError(f"{name}: has no free cell, so nowhere to drive")
    x_m, y_m, yaw = origin
    cos, sin = resolution_m * math.cos(yaw), resolution_m * math.sin(yaw)
    floor = affinity.affine_transform(shape_of(name, free), [cos, -sin, sin, cos, x_m, y_m])
    walls, corners = zip(*(_smooth(ring, resolution_m) for ring in rings_of(floor)), strict=True)
    return Ground(name, floor, np.vstack(walls), np.empty((0, 3)), np.vstack(corners), cells=cells)


def shape_of(name: str, chosen: NDArray[np.bool_]) -> shapely.MultiPolygon:
    """The chosen cells as polygons, with a cell as the unit."""
    # Each straight edge ends at a corner, and corners are far cheaper to count.
    padded = np.pad(chosen, 1).view(np.int8)
    if (count := np.count_nonzero(np.diff(np.diff(padded, axis=0), axis=1))) > MAX_WALLS:
        raise InputError(
            f"{name}: its outline has {count:,} corners, past the limit of {MAX_WALLS:,}; "
            "clean the speckle off the image, or use a coarser one"
        )
    edges = np.vstack([_edges(chosen), _edges(chosen.T)[:, :, ::-1]])
    faces = shapely.get_parts(shapely.polygonize(np.asarray(shapely.linestrings(edges))))
    columns, rows = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
    return shapely.MultiPolygon(list(faces[chosen[rows, columns]]))


def _edges(free: NDArray[np.bool_]) -> Floats:
    """The longest horizontal stretches between free and other cells, as pairs of points."""
    sides = np.diff(np.pad(free, 1).view(np.int8), axis=0)
    rows, columns = np.nonzero(np.diff(sides, axis=1))
    starts = np.flatnonzero(sides[rows, columns + 1])
    points = np.column_stack([columns, rows]).astype(float)
    return np.stack([points[starts], points[starts + 1]], axis=1)


def _smooth(ring: Floats, resolution_m: float) -> tuple[Floats, Floats]:
    """One outline's walls and concave corners."""
    # Simplifying keeps the first point, so begin at one that is surely a real corner.
    first = np.argmax(np.hypot(*(ring[:-1] - ring.mean(axis=0)).T))
    ring = np.vstack([ring[first:-1], ring[: first + 1]])
    tolerance_m = min(_SMOOTHING_CELLS * resolution_m, _MAX_SMOOTHING_M) * 1.001
    line = shapely.LineString(ring)
    smooth = shapely.get_coordinates(line.simplify(tolerance_m, preserve_topology=False))
    if len(smooth) < 3 or line.length < 4 * _SPECK_CELLS * tolerance_m:
        return np.hstack([ring[:-1], ring[1:], np.zeros((len(ring) - 1, 2))]), np.empty((0, 2))
    kept = np.isin(ring[:-1] @ [1, 1j], smooth @ [1, 1j])
    normals = normals_of(smooth)[np.minimum(np.cumsum(kept), len(smooth) - 1) - 1]
    # A wall one cell thick smooths to a line, whose two ends are no corners.
    corners = concave_corners(smooth) if len(smooth) > 3 else np.empty((0, 2))
    return np.hstack([ring[:-1], ring[1:], normals]), corners
