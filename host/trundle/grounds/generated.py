"""Random tracks, rooms and homes."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from trundle.grounds.furniture import Footprint, against_a_wall, strew
from trundle.grounds.ground import Ground, corridor, polygon_ground, turns_of
from trundle.grounds.homes import random_home

_SHARPEST_TURN = math.radians(110)
_SLIGHTEST_TURN = math.radians(20)  # a track must turn at least this much each way


def random_track(name: str, random: np.random.Generator) -> Ground:
    """A closed corridor 0.65 to 1.1 m wide, with turns both ways of up to 110 degrees."""
    width_m = random.uniform(0.65, 1.1)
    while True:
        count = random.integers(7, 13)
        angles = (np.arange(count) + random.uniform(-0.3, 0.3, count)) * math.tau / count
        spokes = random.uniform(1.6, 4.2, count) * np.exp(1j * (angles + random.uniform(0, 7)))
        ring = np.column_stack([spokes.real, spokes.imag])[[*range(count), 0]]
        turns = turns_of(ring)
        lengths = np.hypot(*np.diff(ring, axis=0).T)
        if abs(turns).max() > _SHARPEST_TURN or turns.min() > -_SLIGHTEST_TURN:
            continue
        floor = corridor(ring, width_m)
        # Where a corridor runs into itself, its area falls short of length times width.
        if lengths.min() > 1.2 and math.isclose(floor.area, lengths.sum() * width_m, rel_tol=1e-6):
            return polygon_ground(name, floor, centreline=ring)


def random_room(name: str, random: np.random.Generator) -> Ground:
    """A room of 12 to 42 m², at times L-shaped, with cupboards, boxes, a table and chairs."""
    width_m, depth_m = random.uniform(4, 7), random.uniform(3, 6)
    floor: BaseGeometry = shapely.box(0, 0, width_m, depth_m)
    if random.random() < 0.4:
        corner = random.uniform(0.6, 0.8, 2) * (width_m, depth_m)
        floor -= shapely.box(corner[0], corner[1], width_m, depth_m)
    for _ in range(random.integers(2, 5)):
        floor -= against_a_wall(width_m, depth_m, random)

    boxes, legs = strew(_furniture(floor.area, random), floor, (0, 0, width_m, depth_m), random)
    for box in boxes:
        floor -= box
    return polygon_ground(name, max(shapely.get_parts(floor), key=lambda part: part.area), legs)


def _furniture(floor_m2: float, random: np.random.Generator) -> Iterator[Footprint]:
    yield shapely.box(0, 0, random.uniform(0.9, 1.5), random.uniform(0.6, 0.9)), True
    for _ in range(random.integers(1, 2 + int(floor_m2 / 10))):
        yield shapely.box(0, 0, random.uniform(0.3, 0.9), random.uniform(0.3, 0.6)), False
    for _ in range(random.integers(1, 2 + int(floor_m2 / 10))):
        side_m = random.uniform(0.38, 0.46)
        yield shapely.box(0, 0, side_m, side_m), True


GENERATORS = {"track": random_track, "room": random_room, "home": random_home}


def generate(kind: str, number: int, stream: int = 0) -> Ground:
    """Stream 0 holds the grounds that users name, such as `room:7`. Training never draws on it."""
    random = np.random.default_rng([list(GENERATORS).index(kind), stream, number])
    return GENERATORS[kind](f"{kind}:{number}" + (f"/{stream}" if stream else ""), random)


def by_turns(count: int, stream: int, kinds: Sequence[str] = ("track", "room")) -> list[Ground]:
    """So many of each kind, mixed evenly."""
    return [generate(kind, number, stream) for number in range(count) for kind in kinds]
