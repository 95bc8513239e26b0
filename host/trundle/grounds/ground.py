"""A ground's geometry, in metres in its own frame."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from trundle.errors import InputError

Floats = NDArray[np.float64]

MAX_SIDE_M = 500
MAX_WALLS = 100_000
MAX_OFFSET_M = 10_000  # from the frame's origin; the simulator's walls are 32-bit floats

_NOWHERE = shapely.MultiPolygon()
_CORNER_TURN = math.radians(45)  # a blunter concave corner does not send sound back
_START_MARGINS_M = (0.15, 0.05, 0.01)
_LEAST_REACHED = 0.9  # of the floor; any less is worth telling the user
_MANY_HOLES = 1000
_THINNEST = 1e-4  # of its bounding box: random points would seldom hit a thinner region


class Point(NamedTuple):
    x_m: float
    y_m: float


class Pose(NamedTuple):
    x_m: float
    y_m: float
    heading_deg: float


@dataclass(frozen=True, eq=False)
class Ground:
    name: str
    floor: BaseGeometry  # bounded by the walls; the posts stand on it
    walls: Floats  # x1, y1, x2, y2, floor to the left; then the unit normal that sound sees
    posts: Floats  # x, y, radius
    corners: Floats  # x, y of each concave corner
    centreline: Floats | None = None  # a track's; a ground without one is scored as a room
    cells: dict[str, int] | None = None  # an image map's free, occupied and unknown counts
    start: Pose | None = None  # with `goal`, the route that an arena was drawn for
    goal: Point | None = None
    drops: BaseGeometry = _NOWHERE  # stairs and the like: no wall stands before them
    keep_out: BaseGeometry = _NOWHERE  # no sensor sees it, so only a plan keeps the rover out
    places: Mapping[str, Point | Pose] = field(default_factory=dict)  # by name
    bare: "Ground | None" = None  # as a plan, if that leaves loose things out
    files: tuple[Path, ...] = ()  # that it was read from
    doubts: tuple[str, ...] = ()  # ways in which it may not be what its author meant
    _reach: dict[float, list[BaseGeometry]] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.floor.is_empty:
            raise InputError(f"{self.name}: has no floor to drive on")
        left, bottom, right, top = self.floor.bounds
        if max(right - left, top - bottom) > MAX_SIDE_M:
            raise InputError(f"{self.name}: wider than the limit of {MAX_SIDE_M} m")
        if max(map(abs, self.floor.bounds)) > MAX_OFFSET_M:
            raise InputError(f"{self.name}: over {MAX_OFFSET_M} m from its origin; move the origin")

    @cached_property
    def solid_free(self) -> BaseGeometry:
        """The floor less the posts: what a range sensor finds empty."""
        discs = shapely.buffer(shapely.points(self.posts[:, :2]), self.posts[:, 2], quad_segs=4)
        return self.floor.difference(shapely.union_all(discs)) if len(self.posts) else self.floor

    @cached_property
    def free(self) -> BaseGeometry:
        """And less the drops."""
        return self.solid_free if self.drops.is_empty else self.solid_free - self.drops

    @cached_property
    def fingerprint(self) -> int:
        """From 1 to 2^30 - 1. It follows the shape alone, however that was written down."""
        middle = self.floor.centroid
        measures = [self.floor.area, self.floor.length, middle.x, middle.y, *self.posts.sum(axis=0)]
        # People type round numbers, so the steps are put where rounding errors will not cross them.
        steps = np.floor(np.multiply(measures, 100) + 1 / math.pi).astype("<i8")
        return zlib.crc32(steps.tobytes()) >> 2 or 1

    def reach(self, radius_m: float) -> list[BaseGeometry]:
        """The connected regions where a body's centre can be, the largest first."""
        if radius_m not in self._reach:
            parts = shapely.get_parts(_eroded(self.free, radius_m, 4))
            self._reach[radius_m] = sorted(parts[shapely.area(parts) > 0], key=lambda p: -p.area)
        return self._reach[radius_m]

    def reachable_m2(self, radius_m: float, place: Pose | Point | None = None) -> float:
        """The floor that a body can pass over from `place`, or from where runs start."""
        regions = self.reach(radius_m)
        if place and len(regions) > 1:
            point = shapely.Point(place[:2])
            regions = [min(regions, key=point.distance)]
        if not regions:
            return 0
        # Steiner's formula for the area within a radius of a shape.
        region, holes = regions[0], shapely.get_num_interior_rings(regions[0])
        swept_m2 = region.area + radius_m * region.length + math.pi * radius_m**2 * (1 - holes)
        return float(min(swept_m2, self.free.area))

    def remarks(self, radius_m: float) -> list[str]:
        """What a user should know before trusting a score on it."""
        remarks = list(self.doubts)
        if (reached_m2 := self.reachable_m2(radius_m)) < _LEAST_REACHED * self.free.area:
            remarks.append(
                f"{self.free.area - reached_m2:.1f} of its {self.free.area:.1f} m2 of floor are "
                f"out of reach: shut off by a wall or a drawn line, or too narrow for a rover "
                f"{2 * radius_m:g} m wide; `trundle ground --out` shades the rest"
            )
        return [f"{self.name}: {remark}" for remark in remarks]

    def random_starts(self, radius_m: float, count: int, random: np.random.Generator) -> list[Pose]:
        """Clear poses on the largest connected floor, spread evenly, facing any way."""
        for margin_m in _START_MARGINS_M:
            for region in self.reach(radius_m)[:1]:
                clear = _shrunk(region, margin_m)
                if clear.area > _THINNEST * clear.envelope.area + 1e-6:
                    return _scatter(clear, count, random)
        raise InputError(
            f"{self.name}: its floor is everywhere too narrow for a rover {2 * radius_m:g} m wide; "
            "check its scale"
        )

    def check_places(self, radius_m: float, start: Pose | None, goal: Point | None = None) -> None:
        """Refuse a start or goal that the body cannot occupy, or cannot get to."""
        regions = []
        for role, place in (("start", start), ("goal", goal)):
            if place is None:
                continue
            where = f"{self.name}: the {role} ({place.x_m:g}, {place.y_m:g})"
            point = shapely.Point(place[:2])
            if not self.free.contains(point):
                raise InputError(f"{where} is inside a wall or off the floor")
            regions.append(next((r for r in self.reach(radius_m) if r.intersects(point)), None))
            if regions[-1] is None:
                gap_m = self.free.boundary.distance(point)
                raise InputError(
                    f"{where} is {gap_m:.2f} m from a wall or an edge: the rover does not fit"
                )
            if regions[0] is not regions[-1]:
                raise InputError(f"{where} is out of reach: no way there is wide enough")


def _eroded(shape: BaseGeometry, by_m: float, quad_segs: int) -> BaseGeometry:
    parts = shapely.get_parts(shape)
    if shapely.get_num_interior_rings(parts).sum() < _MANY_HOLES:
        return shape.buffer(-by_m, quad_segs=quad_segs)
    # Buffering compares every edge with every other, where most holes are far from most others.
    eroded = []
    for part in parts:
        shell, *holes = np.asarray(shapely.polygons(shapely.get_rings(part)))
        grown = shapely.disjoint_subset_union_all(shapely.buffer(holes, by_m, quad_segs=quad_segs))
        eroded.append(
            shell.buffer(-by_m, quad_segs=quad_segs) - grown
            if holes
            else _eroded(shell, by_m, quad_segs)
        )
    return shapely.MultiPolygon(list(shapely.get_parts(eroded)))


@lru_cache(maxsize=64)
def _shrunk(region: BaseGeometry, margin_m: float) -> BaseGeometry:
    return _eroded(region, margin_m, 2)


def _scatter(region: BaseGeometry, count: int, random: np.random.Generator) -> list[Pose]:
    bounds = np.reshape(region.bounds, (2, 2))
    poses: list[Pose] = []
    while len(poses) < count:
        tries = random.uniform([*bounds[0], -180], [*bounds[1], 180], (256, 3))
        inside = shapely.contains_xy(region, tries[:, 0], tries[:, 1])
        poses += [Pose(*pose) for pose in tries[inside].tolist()]
    return poses[:count]


def rings_of(floor: BaseGeometry) -> list[Floats]:
    """Each outline's points, the first repeated last, in the order that keeps the floor left."""
    rings = shapely.get_rings(shapely.get_parts(shapely.orient_polygons(floor)))
    return [shapely.get_coordinates(ring) for ring in shapely.remove_repeated_points(rings)]


def normals_of(ring: Floats) -> Floats:
    along = np.diff(ring, axis=0)
    normals: Floats = along[:, ::-1] * [-1, 1] / np.hypot(*along.T)[:, None]
    return normals


def turns_of(ring: Floats) -> Floats:
    """The angle turned at each point but the repeated one, positive to the left."""
    along = np.diff(ring, axis=0) @ [1, 1j]
    return np.angle(along / np.roll(along, 1))


def concave_corners(ring: Floats) -> Floats:
    return ring[:-1][turns_of(ring) > _CORNER_TURN]


def polygon_ground(
    name: str,
    floor: BaseGeometry,
    posts: Sequence[Sequence[float]] | Floats = (),
    centreline: Floats | None = None,
    start: Pose | None = None,
    goal: Point | None = None,
) -> Ground:
    rings = [] if floor.is_empty else rings_of(floor)
    walls = [np.hstack([ring[:-1], ring[1:], normals_of(ring)]) for ring in rings]
    return Ground(
        name,
        floor,
        walls=np.vstack([np.empty((0, 6)), *walls]),
        posts=np.reshape(np.asarray(posts, float), (-1, 3)),
        corners=np.vstack([np.empty((0, 2)), *map(concave_corners, rings)]),
        centreline=centreline,
        start=start,
        goal=goal,
    )


def furnished(
    ground: Ground, obstacles: BaseGeometry, posts: Sequence[Sequence[float]] | Floats = ()
) -> Ground:
    """With more things on it. A map's own walls keep the normals that sound sees."""
    added = polygon_ground(ground.name, ground.floor.envelope.buffer(1) - obstacles, posts)
    pieces = shapely.linestrings(added.walls[:, :4].reshape(-1, 2, 2))
    walls = added.walls[shapely.intersects(ground.floor, pieces)]
    return replace(
        ground,
        floor=ground.floor - obstacles,
        walls=np.vstack([ground.walls, walls]),
        posts=np.vstack([ground.posts, added.posts]),
    )


def corridor(centreline: Floats, width_m: float) -> BaseGeometry:
    """The floor of a closed track, with sharp corners."""
    return shapely.LinearRing(centreline).buffer(width_m / 2, join_style="mitre")
