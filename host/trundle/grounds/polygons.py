"""Grounds written as TOML polygons."""

import re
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
from trundle.errors import InputError
from trundle.files import Table, Version
from trundle.grounds.ground import (
    MAX_OFFSET_M,
    Ground,
    Point,
    Pose,
    corridor,
    furnished,
    polygon_ground,
)
from trundle.grounds.images import read_image

MAX_SHAPES = 2000
MAX_DROP_CORNERS = 200
MAX_PLACES = 20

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


def _name(name: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w '-]{0,23}", name):
        raise ValueError("a place's name is up to 24 letters, digits and spaces, a letter first")
    return name


def _place(numbers: list[float]) -> list[float]:
    if len(numbers) not in (2, 3):
        raise ValueError("a place is [x, y], or [x, y, heading] if a run may start there")
    return numbers


Name = Annotated[str, AfterValidator(_name)]
Place = Annotated[list[Metres], AfterValidator(_place)]


class _Track(Table):
    centreline: Polygon
    width_m: Annotated[float, Field(gt=0, le=10)]


class _GroundFile(Table):
    version: Version
    outline: Polygon | None = None
    track: _Track | None = None
    map: str | None = None
    scale_m: float | None = None
    obstacles: Annotated[list[Polygon], Field(max_length=MAX_SHAPES)] = []
    drops: Annotated[list[Polygon], AfterValidator(_few_corners)] = []
    keep_out: Annotated[list[Polygon], AfterValidator(_few_corners)] = []
    places: Annotated[dict[Name, Place], Field(max_length=MAX_PLACES)] = {}
    posts: Annotated[
        list[tuple[Metres, Metres, Annotated[float, Field(gt=0, le=5)]]],
        Field(max_length=MAX_SHAPES),
    ] = []
    start: tuple[Metres, Metres, float] | None = None
    goal: tuple[Metres, Metres] | None = None

    @model_validator(mode="after")
    def _one_floor(self) -> Self:
        if [self.outline, self.track, self.map].count(None) != 2:
            raise ValueError("a ground needs one of an outline, a map or a [track]")
        if self.scale_m is not None and self.map is None:
            raise ValueError("scale_m is for a map that is a drawing; an outline is in metres")
        if len({name.casefold() for name in self.places}) < len(self.places):
            raise ValueError("two places' names differ only in their capitals")
        return self


def read_polygons(path: Path, name: str) -> Ground:
    file = files.read_toml(path, _GroundFile)
    centreline = mapped = None
    if file.track:
        ring = shapely.remove_repeated_points(shapely.LinearRing(file.track.centreline))
        centreline = shapely.get_coordinates(ring)
        floor = corridor(centreline, file.track.width_m)
    elif file.map is not None:
        mapped = _read_map(path, file.map, file.scale_m)
        floor = mapped.floor
    else:
        floor = shapely.Polygon(file.outline)
    shapes = {
        kind: np.array([shapely.Polygon(corners) for corners in getattr(file, kind)], object)
        for kind in ("obstacles", "drops", "keep_out")
    }
    obstacles = shapely.union_all(shapes["obstacles"])
    if mapped:
        ground = furnished(mapped, obstacles, file.posts)
    else:
        ground = polygon_ground(name, floor - obstacles, file.posts, centreline)
    return replace(
        ground,
        name=name,
        start=Pose(*file.start) if file.start else None,
        goal=Point(*file.goal) if file.goal else None,
        drops=shapely.union_all(shapes["drops"]),
        keep_out=shapely.union_all(shapes["keep_out"]),
        places={key: (Pose if len(at) == 3 else Point)(*at) for key, at in file.places.items()},
        files=(path, *ground.files),
        doubts=(*ground.doubts, *_doubts(file, floor, shapes)),
    )


def _read_map(path: Path, name: str, scale_m: float | None) -> Ground:
    try:
        return read_image(path.parent / name, scale_m, "scale_m")
    except InputError as error:
        raise InputError(f"{path}: its map {error}") from None


def _doubts(
    file: _GroundFile, floor: BaseGeometry, shapes: dict[str, NDArray[Any]]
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
        *((kind, shapely.intersects(floor, each)) for kind, each in shapes.items()),
        ("posts", shapely.distance(floor, np.asarray(shapely.points(posts[:, :2]))) <= posts[:, 2]),
    ):
        if len(strays := np.flatnonzero(~on_floor) + 1):
            listed = ", ".join(f"#{number}" for number in strays[:5]) + ", ..." * (len(strays) > 5)
            yield f"{kind} {listed}: outside the outline, and so left out; lengths are in metres"
