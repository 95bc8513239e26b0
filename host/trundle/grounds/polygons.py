"""Grounds written as TOML polygons."""

from pathlib import Path
from typing import Annotated, Self

import numpy as np
import shapely
from pydantic import AfterValidator, Field, model_validator

from trundle import files
from trundle.files import Table, Version
from trundle.grounds.ground import MAX_OFFSET_M, Ground, Point, Pose, corridor, polygon_ground

MAX_SHAPES = 2000

Metres = Annotated[float, Field(ge=-MAX_OFFSET_M, le=MAX_OFFSET_M)]
Corners = list[tuple[Metres, Metres]]


def _simple(corners: Corners) -> Corners:
    polygon = shapely.Polygon(corners)
    if not polygon.is_valid:
        raise ValueError(f"not a simple polygon: {shapely.is_valid_reason(polygon)}")
    return corners


Polygon = Annotated[Corners, Field(min_length=3, max_length=MAX_SHAPES), AfterValidator(_simple)]


class _Track(Table):
    centreline: Polygon
    width_m: Annotated[float, Field(gt=0, le=10)]


class _GroundFile(Table):
    version: Version
    outline: Polygon | None = None
    track: _Track | None = None
    obstacles: Annotated[list[Polygon], Field(max_length=MAX_SHAPES)] = []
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
    return polygon_ground(
        name,
        floor - shapely.union_all(obstacles),
        file.posts,
        centreline,
        Pose(*file.start) if file.start else None,
        Point(*file.goal) if file.goal else None,
    )
