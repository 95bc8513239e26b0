"""Random tracks and furnished rooms."""

import math
from collections.abc import Iterator

import numpy as np
import shapely
from shapely import affinity
from shapely.geometry.base import BaseGeometry

from trundle.grounds.ground import Ground, corridor, polygon_ground, turns_of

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
        floor -= _against_a_wall(width_m, depth_m, random)

    def stand(footprint: BaseGeometry) -> BaseGeometry | None:
        """Put a piece where it touches nothing, at any angle."""
        for _ in range(20):
            turned = affinity.rotate(footprint, random.uniform(0, 360), origin=(0, 0))
            piece = affinity.translate(turned, *random.uniform(0, [width_m, depth_m]))
            if vacant.contains(piece):
                return piece
        return None

    vacant = floor
    legs = []
    for footprint, on_legs in _furniture(floor.area, random):
        if (piece := stand(footprint)) is None:
            continue
        vacant -= piece.buffer(0.1, quad_segs=1)
        if on_legs:
            radius_m = random.uniform(0.015, 0.03)
            legs += [(x, y, radius_m) for x, y in shapely.get_coordinates(piece)[:4].tolist()]
        else:
            floor -= piece
    return polygon_ground(name, max(shapely.get_parts(floor), key=lambda part: part.area), legs)


def _against_a_wall(width_m: float, depth_m: float, random: np.random.Generator) -> BaseGeometry:
    half_length, depth = random.uniform(0.3, 0.9), random.uniform(0.3, 0.7)
    along, side = random.random(), int(random.integers(2))
    if random.random() < 0.5:
        x, y, half_x, half_y = along * width_m, side * depth_m, half_length, depth
    else:
        x, y, half_x, half_y = side * width_m, along * depth_m, depth, half_length
    return shapely.box(x - half_x, y - half_y, x + half_x, y + half_y)


def _furniture(floor_m2: float, random: np.random.Generator) -> Iterator[tuple[BaseGeometry, bool]]:
    """Footprints, and whether each stands on four legs."""
    yield shapely.box(0, 0, random.uniform(0.9, 1.5), random.uniform(0.6, 0.9)), True
    for _ in range(random.integers(1, 2 + int(floor_m2 / 10))):
        yield shapely.box(0, 0, random.uniform(0.3, 0.9), random.uniform(0.3, 0.6)), False
    for _ in range(random.integers(1, 2 + int(floor_m2 / 10))):
        side_m = random.uniform(0.38, 0.46)
        yield shapely.box(0, 0, side_m, side_m), True


GENERATORS = {"track": random_track, "room": random_room}


def generate(kind: str, number: int, stream: int = 0) -> Ground:
    """Stream 0 holds the grounds that users name, such as `room:7`. Training never draws on it."""
    random = np.random.default_rng([list(GENERATORS).index(kind), stream, number])
    return GENERATORS[kind](f"{kind}:{number}" + (f"/{stream}" if stream else ""), random)


def by_turns(count: int, stream: int) -> list[Ground]:
    """So many of each kind, mixed evenly."""
    return [generate(kind, number, stream) for number in range(count) for kind in GENERATORS]
