"""Random flats: rooms, doors, furniture against the walls, and loose things that a plan lacks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from trundle.grounds.furniture import against_a_wall, loose_things, strew
from trundle.grounds.ground import Ground, Point, Pose, polygon_ground
from trundle.grounds.pixels import pixel_ground

ROOM_NAMES = ("kitchen", "bedroom", "lounge", "study", "bathroom", "hall", "nursery", "pantry")

_WALL_M = 0.12
_PIXEL_M = 0.05
_MOST_SHRUNK = 0.9
_NARROWEST_ROOM_M = 2.3
_FEWEST_ROOMS = 5  # so every home has the first four names
_SPARE_DOORS = 0.4  # the chance of a door between rooms that are joined already
_BEFORE_A_DOOR_M = 0.6  # is kept clear
_ROOMY_M = 0.25  # the half-width of a way that must lead to every place
_PLACE_CLEAR_M = 0.4


class Flat(NamedTuple):
    rooms: list[BaseGeometry]
    doors: Sequence[BaseGeometry]  # each fills its doorway
    floor: BaseGeometry  # within the walls alone


def random_flat(random: np.random.Generator) -> Flat:
    """From 8 by 6 to 13 by 9 m. Doors are 0.7 to 0.9 m wide, and most flats have a ring of them."""
    rooms: list[BaseGeometry] = []
    while len(rooms) < _FEWEST_ROOMS:
        width_m, depth_m = random.uniform([8, 6], [13, 9])
        rooms = list(_divided(0, 0, width_m, depth_m, random))
    groups, doors = list(range(len(rooms))), []
    pairs = list(combinations(range(len(rooms)), 2))
    for one, other in random.permutation(pairs).tolist():
        wall = rooms[one] & rooms[other]
        joined = groups[one] == groups[other]
        if wall.length < 1.5 or (joined and random.random() > _SPARE_DOORS):
            continue
        middle_m, half_m = random.uniform(0.7, wall.length - 0.7), random.uniform(0.35, 0.45)
        jambs = shapely.line_interpolate_point(wall, [middle_m - half_m, middle_m + half_m])
        doors.append(shapely.LineString(jambs).buffer(_WALL_M / 2 + 1e-3, cap_style="flat"))
        groups = [groups[one] if group == groups[other] else group for group in groups]
    insides = shapely.buffer(rooms, -_WALL_M / 2, join_style="mitre")
    return Flat(list(insides), doors, shapely.union_all([*insides, *doors]).simplify(2e-3))


def random_home(name: str, random: np.random.Generator) -> Ground:
    while True:
        if home := furnish(name, random_flat(random), random):
            return home


def furnish(name: str, flat: Flat, random: np.random.Generator) -> Ground | None:
    """With a dock, and a place in each other room. None if the furniture shuts a room off."""
    floor, doorways = flat.floor, shapely.union_all(flat.doors).buffer(_BEFORE_A_DOOR_M, 2)
    for room in flat.rooms:
        left, bottom, right, top = room.bounds
        for _ in range(random.integers(2, 4)):
            piece = against_a_wall(right - left, top - bottom, random)
            piece = affinity.translate(piece, left, bottom) & room.buffer(0.01, join_style="mitre")
            if not piece.intersects(doorways):
                floor -= piece
    floor = max(shapely.get_parts(floor), key=lambda part: part.area)
    things = loose_things(flat.floor.area, random)
    boxes, legs = strew(things, floor - doorways, floor.bounds, random)
    home = polygon_ground(name, floor - shapely.union_all(boxes), legs)

    clear = home.reach(_ROOMY_M)[0].buffer(_ROOMY_M - _PLACE_CLEAR_M, 2)
    spots = []
    for room in flat.rooms:
        tries = random.uniform(room.bounds[:2], room.bounds[2:], (200, 2)).round(2)
        if not len(inside := tries[shapely.contains_xy(clear, *tries.T)]):
            return None
        spots.append(Point(*inside[0].tolist()))
    dock = Pose(*spots.pop(0), 15 * int(random.integers(24)))
    spots.sort(key=lambda spot: -math.dist(spot, dock[:2]))
    places: dict[str, Point | Pose] = {"dock": dock, **dict(zip(ROOM_NAMES, spots, strict=False))}
    bare = replace(polygon_ground(name, floor), places=places, start=dock, goal=spots[0])
    return replace(home, places=places, start=dock, goal=spots[0], bare=bare)


def _divided(
    left: float, bottom: float, right: float, top: float, random: np.random.Generator
) -> Iterator[BaseGeometry]:
    width_m, depth_m = right - left, top - bottom
    if width_m * depth_m < random.uniform(16, 28) or max(width_m, depth_m) < 5:
        yield shapely.box(left, bottom, right, top)
    elif width_m > depth_m:
        x_m = random.uniform(left + _NARROWEST_ROOM_M, right - _NARROWEST_ROOM_M)
        yield from _divided(left, bottom, x_m, top, random)
        yield from _divided(x_m, bottom, right, top, random)
    else:
        y_m = random.uniform(bottom + _NARROWEST_ROOM_M, top - _NARROWEST_ROOM_M)
        yield from _divided(left, bottom, right, y_m, random)
        yield from _divided(left, y_m, right, top, random)


def scanned(home: Ground, random: np.random.Generator) -> Ground:
    """As a robot's map would have it: askew, in pixels, and with a ragged blot for each leg.

    It is shrunk too, since real homes are more cramped than generated ones.
    """
    blots = shapely.buffer(
        shapely.points(home.posts[:, :2]), random.uniform(0.03, 0.1, len(home.posts)), quad_segs=1
    )
    floor = affinity.rotate(
        home.floor - shapely.union_all(blots), random.uniform(0, 90), origin=(0, 0)
    )
    scale = random.uniform(_MOST_SHRUNK, 1)
    floor = affinity.scale(floor, scale, scale)
    left, bottom, right, top = floor.bounds
    x, y = np.meshgrid(np.arange(left, right, _PIXEL_M), np.arange(bottom, top, _PIXEL_M))
    free = shapely.contains_xy(floor, *random.normal([x, y], _PIXEL_M / 4))
    return pixel_ground(home.name, np.asarray(free), _PIXEL_M, (0, 0, 0), {})
