"""Putting furniture down at random."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

Footprint = tuple[BaseGeometry, bool]  # and whether it stands on four legs
Post = tuple[float, float, float]

_TRIES = 20
_M2_A_ROOM = 15


def against_a_wall(width_m: float, depth_m: float, random: np.random.Generator) -> BaseGeometry:
    half_length, depth = random.uniform(0.3, 0.9), random.uniform(0.3, 0.7)
    along, side = random.random(), int(random.integers(2))
    if random.random() < 0.5:
        x, y, half_x, half_y = along * width_m, side * depth_m, half_length, depth
    else:
        x, y, half_x, half_y = side * width_m, along * depth_m, depth, half_length
    return shapely.box(x - half_x, y - half_y, x + half_x, y + half_y)


def loose_things(floor_m2: float, random: np.random.Generator) -> Iterator[Footprint]:
    """For each room's worth of floor, on average: half a table, a chair and half a box."""
    for _ in range(max(round(floor_m2 / _M2_A_ROOM), 1)):
        if random.random() < 0.5:
            yield shapely.box(0, 0, random.uniform(0.9, 1.4), random.uniform(0.6, 0.9)), True
        for _ in range(random.integers(3)):
            yield shapely.box(0, 0, 0.42, 0.42), True
        if random.random() < 0.5:
            yield shapely.box(0, 0, random.uniform(0.3, 0.7), random.uniform(0.3, 0.5)), False


def strew(
    things: Iterable[Footprint],
    vacant: BaseGeometry,
    bounds: Sequence[float],
    random: np.random.Generator,
) -> tuple[list[BaseGeometry], list[Post]]:
    """Stand each where it touches nothing, at any angle. Return the solid ones, and the legs."""
    boxes, legs = [], []
    for footprint, on_legs in things:
        for _ in range(_TRIES):
            turned = affinity.rotate(footprint, random.uniform(0, 360), origin=(0, 0))
            piece = affinity.translate(turned, *random.uniform(bounds[:2], bounds[2:]))
            if vacant.contains(piece):
                break
        else:
            continue
        vacant -= piece.buffer(0.1, quad_segs=1)
        if on_legs:
            radius_m = random.uniform(0.015, 0.03)
            legs += [(x, y, radius_m) for x, y in shapely.get_coordinates(piece)[:4].tolist()]
        else:
            boxes.append(piece)
    return boxes, legs
