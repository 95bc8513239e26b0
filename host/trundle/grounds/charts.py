"""Making the chart that a rover carries from a floor plan. `trundle_core.plan` reads it."""

import math
import struct
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from trundle.errors import InputError
from trundle.grounds.ground import Floats, Ground, Point, rings_of
from trundle_core import plan

FINEST_SPACING_M = 0.2
COARSEST_SPACING_M = 0.5  # coarser places would miss doorways

_MARGIN_M = 0.25
_SIGHT_M = 0.9  # a wall so far from where the rover can go is still on the chart
_RASTER_M = 0.05

# In clearance beyond the body: a way is open, or is kept only if it is the only one.
_OPEN_M = 0.1
_SQUEEZE_M = 0.02
_TOLL_CLEARANCES_M = (0.33, 0.27, 0.21, 0.16, 0.12)  # each that a place lacks doubles its toll
_NO_WALL_IN_SIGHT_M = 0.75
_FENCE_M = 0.08
_ADRIFT_BERTH_M = 2
_ADRIFT_TOLL = 2
_FAR_AROUND_M = (-9, -9, 9, 9)  # so that the edge of the chart is no fence
_LOOKOUT_RAYS = 16
_LOOKOUT_CROSSING = 4  # about twice the rays that must meet a second wall


@dataclass(frozen=True, eq=False)
class Chart:
    name: str
    head: Any  # a `plan.HEAD`
    grids: bytes
    floor: BaseGeometry  # where it may send the rover's centre
    keep_out: BaseGeometry

    def image(self, notes: bytes = b"") -> bytes:
        data = struct.pack(plan.HEAD.format, *self.head._replace(notes=len(notes)))
        data += self.grids + notes
        return data + struct.pack("<I", zlib.crc32(data))


class _Distances:
    """From the edge of a shape, and negative outside it, anywhere within some bounds."""

    def __init__(self, shape: BaseGeometry, corner: complex, size: complex) -> None:
        self._corner = corner
        xs, ys = (np.arange(side / _RASTER_M + 2) * _RASTER_M for side in (size.real, size.imag))
        x, y = np.meshgrid(xs + corner.real, ys + corner.imag)
        inside = shapely.contains_xy(shape, x, y)
        # Only the few cells of wall that are near the floor matter.
        near = np.pad(inside, 3)
        for axis in (0, 1):
            near = np.any([np.roll(near, step, axis) for step in range(-3, 4)], axis=0)
        near = near[3:-3, 3:-3]
        edges = np.vstack([np.stack([ring[:-1], ring[1:]], 1) for ring in rings_of(shape)])
        tree = shapely.STRtree(np.asarray(shapely.linestrings(edges)))
        points = shapely.points(x[near], y[near])
        self._table = np.full(x.shape, 3 * _RASTER_M)
        self._table[near] = tree.query_nearest(points, return_distance=True, all_matches=False)[1]
        self._table[~inside] *= -1

    def __call__(self, points: NDArray[Any]) -> Floats:
        offsets, table = (points - self._corner) / _RASTER_M, self._table
        u = np.clip(offsets.real, 0, table.shape[1] - 1.001)
        v = np.clip(offsets.imag, 0, table.shape[0] - 1.001)
        (du, column), (dv, row) = np.modf(u), np.modf(v)
        at = (row * table.shape[1] + column).astype(int)
        low, high = (
            table.flat[first] * (1 - du) + table.flat[first + 1] * du
            for first in (at, at + table.shape[1])
        )
        return np.asarray(low * (1 - dv) + high * dv)


def chart_of(ground: Ground, radius_m: float, start: Point | None = None) -> Chart:
    """Of the floor that the rover can reach from `start`, or else of the largest such part."""
    regions = ground.reach(radius_m)
    if not regions:
        raise InputError(f"{ground.name}: a rover {2 * radius_m:g} m wide fits nowhere on it")
    region = min(regions, key=shapely.Point(start).distance) if start else regions[0]
    return _chart_of(ground, radius_m, region)


@lru_cache(maxsize=32)
def _chart_of(ground: Ground, radius_m: float, region: BaseGeometry) -> Chart:
    in_sight = shapely.box(*np.add(region.bounds, np.repeat([-_SIGHT_M, _SIGHT_M], 2)))
    left, bottom, right, top = (in_sight & ground.floor.envelope).bounds
    corner = complex(round(left - _MARGIN_M, 3), round(bottom - _MARGIN_M, 3))
    size = complex(right + _MARGIN_M, top + _MARGIN_M) - corner
    spacing_m, places = _grid(corner, size, FINEST_SPACING_M, plan.MAX_PLACES)
    if spacing_m > COARSEST_SPACING_M or max(size.real, size.imag) * 1000 > plan.MAX_SIDE_MM - 1000:
        side_m = (math.sqrt(plan.MAX_PLACES) - 2) * COARSEST_SPACING_M
        raise InputError(
            f"{ground.name}: is {right - left:.0f} m by {top - bottom:.0f} m; the limit for a plan "
            f"is {side_m:.0f} m square, or as much area up to {plan.MAX_SIDE_MM // 1000 - 2} m long"
        )
    walls = _Distances(ground.solid_free, corner, size)
    cell_m, cells = _grid(corner, size, plan.FINEST_MM / 1000, plan.MAX_CELLS)
    levels = np.round(walls(cells).ravel() * 1000 / plan.LEVEL_MM) + plan.WALL_LEVEL
    halves = np.append(levels, [0] * (len(levels) % 2)).clip(0, plan.TOP_LEVEL).astype(np.uint8)

    banned = ground.keep_out | ground.drops
    fence_m = radius_m + _FENCE_M + spacing_m / 2
    allowed = shapely.box(*np.add([corner.real, corner.imag, right, top], _FAR_AROUND_M)) - banned
    fence = None if banned.is_empty else _Distances(allowed, corner, size)
    table = _place_bytes(places, spacing_m, radius_m, walls, fence, fence_m).tobytes()
    numbers = plan.HEAD(
        magic=plan.MAGIC,
        version=plan.VERSION,
        mark=ground.fingerprint,
        cell_mm=round(cell_m * 1000),
        field_rows=cells.shape[0],
        field_columns=cells.shape[1],
        notes=0,
        x_mm=round(corner.real * 1000),
        y_mm=round(corner.imag * 1000),
        spacing_mm=round(spacing_m * 1000),
        rows=places.shape[0],
        columns=places.shape[1],
    )
    head = plan.HEAD.unpack(struct.pack(plan.HEAD.format, *numbers))
    grids = table + (halves[::2] | halves[1::2] << 4).tobytes()
    return Chart(
        ground.name, head, grids, region - banned.buffer(fence_m + spacing_m / 2), ground.keep_out
    )


def _grid(corner: complex, size: complex, finest_m: float, most: int) -> tuple[float, NDArray[Any]]:
    """The finest grid that covers the chart with no more than `most` points."""
    step_mm = max(round(finest_m * 1000), int(1000 * math.sqrt(size.real * size.imag / most)))
    while True:
        across, up = (math.ceil(side * 1000 / step_mm) + 1 for side in (size.real, size.imag))
        if across * up <= most:
            steps = np.arange(across) + 1j * np.arange(up)[:, None]
            return step_mm / 1000, corner + steps * step_mm / 1000
        step_mm += 1


def _place_bytes(
    places: NDArray[Any],
    spacing_m: float,
    radius_m: float,
    walls: _Distances,
    fence: _Distances | None,
    fence_m: float,
) -> NDArray[np.uint8]:
    def room(points: NDArray[Any]) -> Floats:
        """Beyond the body. A fence is less exact than a wall, so it is given a wider berth."""
        beyond_m = walls(points) - radius_m
        return (
            np.minimum(beyond_m, (fence(points) - fence_m) / 2 + _SQUEEZE_M) if fence else beyond_m
        )

    # A doorway may fall between the grid's lines, so each place is judged at its best spot.
    nudges = np.linspace(-0.4, 0.4, 5) * spacing_m
    nudges = (nudges + 1j * nudges[:, None]).ravel()
    tried = places.ravel()[:, None] + nudges
    merit = np.minimum(room(tried), _TOLL_CLEARANCES_M[0]) - abs(nudges) / 5
    spots = tried[np.arange(places.size), merit.argmax(axis=1)]

    columns = places.shape[1]
    ways = np.array([plan.east(way) + plan.north(way) * columns for way in range(plan.WAYS)])
    others = np.minimum(np.arange(places.size)[:, None] + ways, places.size - 1)
    lines = np.linspace(spots[:, None], spots[others], round(2 * spacing_m / _RASTER_M) + 1)
    neighbours = abs(places.flat[others] - places.ravel()[:, None]) < 1.5 * spacing_m
    widths = np.where(neighbours & (walls(lines).min(axis=0) > 0), room(lines).min(axis=0), -np.inf)
    opened = _opened(widths, others)

    room_m = np.minimum(room(spots), room(places.ravel()) + spacing_m / 4)
    tolls = 1 + (room_m[:, None] < _TOLL_CLEARANCES_M).sum(axis=1)
    adrift = walls(spots) > _NO_WALL_IN_SIGHT_M
    tolls += adrift
    if fence:
        # With no wall in sight it grows unsure of its place, which is worst near a fence.
        tolls += _ADRIFT_TOLL * (adrift & (fence(spots) < _ADRIFT_BERTH_M))
        tolls = tolls.clip(max=plan.FORBIDDEN - 1)
        tolls[fence(places.ravel()) < fence_m] = plan.FORBIDDEN
    lookouts = _lookouts(places.ravel(), walls) & (tolls <= 2)
    table = (
        opened @ (1 << np.arange(plan.WAYS)) | tolls << plan.TOLL_SHIFT | lookouts * plan.LOOKOUT
    )
    return np.asarray(table, np.uint8)


def _opened(widths: Floats, others: NDArray[Any]) -> NDArray[np.bool_]:
    """Every wide way; and of the rest, the widest that join what is not yet joined (Kruskal).

    One too narrow for the body only leads out of a spot where the rover may wrongly think it is.
    """
    opened = widths >= _OPEN_M
    leaders, roomy = list(range(len(widths))), [False] * len(widths)

    def leader(place: int) -> int:
        while leaders[place] != place:
            leaders[place] = leaders[leaders[place]]
            place = leaders[place]
        return place

    widest_first = np.argsort(-widths, axis=None, kind="stable")[: np.isfinite(widths).sum()]
    for at in widest_first.tolist():
        one, other = leader(at // plan.WAYS), leader(others.flat[at])
        passable = widths.flat[at] >= _SQUEEZE_M
        if one != other and (passable or not (roomy[one] and roomy[other])):
            leaders[one], opened.flat[at] = other, True
            roomy[other] = roomy[one] or roomy[other] or widths.flat[at] >= _OPEN_M
    return opened


def _lookouts(places: NDArray[Any], walls: _Distances) -> NDArray[np.bool_]:
    """Where a turn on the spot shows walls that face two ways, which fixes both coordinates."""
    ranges_m = np.arange(0.3, _NO_WALL_IN_SIGHT_M, _RASTER_M)
    rays = np.exp(1j * np.linspace(0, math.tau, _LOOKOUT_RAYS, endpoint=False))[:, None] * ranges_m
    met = walls(places[:, None, None] + rays) < _RASTER_M
    ends = places[:, None] + rays[np.arange(len(rays)), met.argmax(axis=2)]
    normals = sum(
        way * (walls(ends + way * _RASTER_M) - walls(ends - way * _RASTER_M)) for way in (1, 1j)
    )
    facings = np.exp(2j * np.angle(normals)) * met.any(axis=2)
    return np.asarray(abs(facings).sum(axis=1) - abs(facings.sum(axis=1)) > _LOOKOUT_CROSSING)
