"""A rover's parts to size: whether they can be built as its file says, and what they cannot see.

Shapes are in metres from the axle's middle, with x ahead and y to the left.
"""

import cmath
import math
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby, product

import numpy as np
import shapely
from shapely.affinity import rotate, translate
from shapely.geometry.base import BaseGeometry

from trundle.rover.description import Body, Rover
from trundle.rover.hazards import stopping_m
from trundle.rover.integers import sweep_s
from trundle.rover.sensors import Sensor

MOST_DECKS = 3
TYRE_M = 0.026

_LEG_RADIUS_M = 0.02
_BOX_M = 0.3
_LANE_M = 0.005
_SLANTS_DEG = range(-80, 81)  # of a wall's normal from the heading

Spans = list[tuple[float, float]]


def outline(body: Body) -> BaseGeometry:
    if not body.box_m:
        return shapely.Point(0, 0).buffer(body.radius_m, 32)
    front_m, tail_m, side_m = body.box_m
    return shapely.box(-tail_m, -side_m, front_m, side_m)


def standing_at(body: Body, pose: tuple[float, float, float]) -> BaseGeometry:
    """Its outline on a ground."""
    return translate(rotate(outline(body), pose[2], origin=(0, 0)), *pose[:2])


def wheels(rover: Rover) -> BaseGeometry:
    half_m, middle_m = rover.wheels.left_diameter_m / 2, rover.body.track_m / 2
    return shapely.MultiPolygon(
        [
            shapely.box(-half_m, y - TYRE_M / 2, half_m, y + TYRE_M / 2)
            for y in (middle_m, -middle_m)
        ]
    )


def footprint(body: Body, sensor: Sensor) -> BaseGeometry:
    width_m, depth_m = sensor.traits.size_m
    side = width_m / 2 * 1j
    return _placed(body, sensor, [side, -side, -side - depth_m, side - depth_m])


def beam(body: Body, sensor: Sensor, length_m: float, share: float = 1) -> BaseGeometry:
    """From its face, with that `share` of its widest spread."""
    side = sensor.traits.size_m[0] / 2 * 1j
    spread = np.linspace(-1, 1, 9) * math.radians(sensor.traits.half_beam_deg) * share
    arc = length_m * np.exp(1j * spread) + side * np.linspace(-1, 1, 9)
    return _placed(body, sensor, [side, -side, *arc])


def sticks_out(body: Body, sensor: Sensor) -> bool:
    return not outline(body).buffer(1e-3).covers(footprint(body, sensor))


def decks(rover: Rover, most: int = MOST_DECKS) -> dict[str, int] | None:
    """The lowest deck for each sensor, so that none is in another's way; or None if there is none.

    The wheels rise through deck 0.
    """
    body, names = rover.body, list(rover.sensors)
    parts = [footprint(body, sensor) for sensor in rover.sensors.values()]
    views = [beam(body, sensor, 2 * body.radius_m) for sensor in rover.sensors.values()]
    in_way = [
        (one, other)
        for one, other in combinations(range(len(names)), 2)
        if parts[one].intersects(parts[other] | views[other]) or views[one].intersects(parts[other])
    ]
    lowest = shapely.intersects(wheels(rover), shapely.union(parts, views)).astype(int)
    ways = np.array(list(product(*(range(first, most) for first in lowest))), int)
    for one, other in in_way if len(ways) else ():
        ways = ways[ways[:, one] != ways[:, other]]
    if not len(ways):
        return None
    best = min(ways.tolist(), key=lambda way: (max(way), sum(way)))
    return dict(zip(names, best, strict=True))


def building_faults(rover: Rover) -> Iterator[str]:
    for name, sensor in rover.sensors.items():
        if sticks_out(rover.body, sensor):
            yield f"{name} sticks out of the body, so it would touch first: raise its recess_m"
        if sensor.recess_m < sensor.traits.least_recess_m:
            yield (
                f"{name} reads what is very near as far: set it back, with recess_m = "
                f"{sensor.traits.least_recess_m}"
            )
    if decks(rover) is None:
        yield f"the sensors are in each other's way, even on {MOST_DECKS} decks"


def blind_lanes(rover: Rover) -> Spans:
    """Where across its way a chair's leg would come up to it, too late for the reflex to spin."""
    body, shape = rover.body, shapely.Point(0, 0).buffer(rover.body.radius_m)
    zones = [
        beam(body, sensor, sensor.alarm_m + sensor.recess_m, 0.5).buffer(_LEG_RADIUS_M)
        for sensor in rover.sensors.values()
        if sensor.alarm_m
    ]
    late = translate(shape, stopping_m(rover, sweep_s(rover))) | shape
    in_time = shapely.union_all(zones) - late.convex_hull.buffer(_LEG_RADIUS_M)
    return _spans(
        (y, not in_time.intersects(shapely.LineString([(0, y), (1, y)]))) for y in _lanes(body)
    )


def blind_corners(rover: Rover) -> Spans:
    """Where across its way a box's corner, met head-on, would not be seen in time.

    Both faces slant by 45 degrees, and the corner itself gives no echo.
    """
    body, stop_m = rover.body, stopping_m(rover, sweep_s(rover))

    def is_seen(y: float, side: int) -> bool:
        x = stop_m + math.sqrt(max(body.radius_m**2 - y**2, 0))
        face = shapely.LineString([(x, y), (x + _BOX_M, y + side * _BOX_M)])
        return any(
            beam(body, each, each.alarm_m + each.recess_m, 0.5).intersects(face)
            for each in rover.sensors.values()
            if each.alarm_m and abs(each.aim_deg + side * 45) <= each.traits.deaf_beyond_deg
        )

    return _spans((y, not (is_seen(y, 1) or is_seen(y, -1))) for y in _lanes(body))


def blind_slants(rover: Rover) -> Spans:
    """The bearings of a smooth wall's nearest point at which it would be met too late."""
    stop_m = stopping_m(rover, sweep_s(rover))

    def is_blind(slant_deg: int) -> bool:
        normal = cmath.rect(1, -math.radians(slant_deg))
        too_late_m = rover.body.radius_m + stop_m * normal.real
        return not any(
            (rover.body.face_m(each) * normal).real
            + (each.alarm_m + each.recess_m) * math.cos(math.radians(each.aim_deg - slant_deg))
            >= too_late_m
            for each in rover.sensors.values()
            if each.alarm_m and abs(each.aim_deg - slant_deg) <= each.traits.deaf_beyond_deg
        )

    return _spans((slant_deg, is_blind(slant_deg)) for slant_deg in _SLANTS_DEG)


def _lanes(body: Body) -> list[float]:
    count = 2 * round(body.radius_m / _LANE_M) + 1
    return [round(float(y), 3) for y in np.linspace(-body.radius_m, body.radius_m, count)]


def _spans(marked: Iterable[tuple[float, bool]]) -> Spans:
    runs = ([at for at, _ in run] for blind, run in groupby(marked, lambda m: m[1]) if blind)
    return [(run[0], run[-1]) for run in runs]


def _placed(body: Body, sensor: Sensor, corners: Iterable[complex]) -> BaseGeometry:
    aim = cmath.rect(1, math.radians(sensor.aim_deg))
    points = (body.face_m(sensor) + aim * corner for corner in corners)
    return shapely.Polygon([(point.real, point.imag) for point in points])
