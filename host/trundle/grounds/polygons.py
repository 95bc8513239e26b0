"""Grounds written as TOML polygons."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import shapely
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator
from shapely.geometry.base import BaseGeometry

from trundle import files
from trundle.files import Table, Version
from trundle.grounds.ground import MAX_OFFSET_M, Ground, Point, Pose, corridor, polygon_ground

MAX_SHAPES = 2000
MAX_DROP_CORNERS = 200

_VAST_M = 100  # no room is so wide both ways

Metres = Annotated[float, Field(ge=-MAX_OFFSET_M, le=MAX_OFFSET_M)]
Corners = list[tuple[Metres, Metres]]


def _simple(corners: Corners) -> Corners:
    polygon = shapely.Polygon(corners)
    if not polygon.is_valid:
        raise ValueError(f"not a simple polygon: {shapely.is_valid_reason(polygon)}")
    return corners


Polygon = Annotated[Corners, Field(min_length=3, max_length=MAX_SHAPES), AfterValidator(_simple)]


def _few_corners(polygons: list[Corners]) -> list[Corners]:
    if sum(map(len, polygons)) > MAX_DROP_CORNERS:
        raise ValueError(f"the limit is {MAX_DROP_CORNERS} corners in all")
    return polygons


class _Track(Table):
    centreline: Polygon
    width_m: Annotated[float, Field(gt=0, le=10)]


class _GroundFile(Table):
    version: Version
    outline: Polygon | None = None
    track: _Track | None = None
    obstacles: Annotated[list[Polygon], Field(max_length=MAX_SHAPES)] = []
    drops: Annotated[list[Polygon], AfterValidator(_few_corners)] = []
    posts: Annotated[
        list[tuple[Metres, Metres, Annotated[float, Field(gt=0, le=5)]]],
        Field(max_length=MAX_SHAPES),
    ] = []
    start: tuple[Metres, Metres, float] | None = None
    goal: tuple[Metres, Metres] | None = None

    @model_validator(mode="after")
    def _one_floor(self) -> Self:
        if (self.outline is None) == (self.track is None):
            raise ValueError("a ground needs either an outline or a [track]")
        return self


def read_polygons(path: Path, name: str) -> Ground:
    file = files.read_toml(path, _GroundFile)
    centreline = None
    if file.track:
        ring = shapely.remove_repeated_points(shapely.LinearRing(file.track.centreline))
        centreline = shapely.get_coordinates(ring)
        floor = corridor(centreline, file.track.width_m)
    else:
        floor = shapely.Polygon(file.outline)
    obstacles = np.array([shapely.Polygon(corners) for corners in file.obstacles], object)
    ground = polygon_ground(
        name,
        floor - shapely.union_all(obstacles),
        file.posts,
        centreline,
        Pose(*file.start) if file.start else None,
        Point(*file.goal) if file.goal else None,
    )
    drops = np.array([shapely.Polygon(corners) for corners in file.drops], object)
    doubts = tuple(_doubts(file, floor, obstacles, drops))
    return replace(ground, drops=shapely.union_all(drops), files=(path,), doubts=doubts)


def _doubts(
    file: _GroundFile, floor: BaseGeometry, obstacles: NDArray[Any], drops: NDArray[Any]
) -> Iterator[str]:
    left, bottom, right, top = floor.bounds
    if min(right - left, top - bottom) >= _VAST_M:
        yield (
            f"is {right - left:g} m by {top - bottom:g} m; lengths are in metres, "
            "so if these are centimetres, divide them by 100"
        )
    shapely.prepare(floor)
    posts = np.reshape(file.posts, (-1, 3))
    for kind, on_floor in (
        ("obstacles", shapely.intersects(floor, obstacles)),
        ("drops", shapely.intersects(floor, drops)),
        ("posts", shapely.distance(floor, np.asarray(shapely.points(posts[:, :2]))) <= posts[:, 2]),
    ):
        if len(strays := np.flatnonzero(~on_floor) + 1):
            listed = ", ".join(f"#{number}" for number in strays[:5]) + ", ..." * (len(strays) > 5)
            yield f"{kind} {listed}: outside the outline, and so left out; lengths are in metres"
