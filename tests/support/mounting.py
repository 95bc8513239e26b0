"""A rover's parts, to size. `python -m tests.support.mounting` prints docs/mounting.svg."""

import cmath
import math
from itertools import combinations, permutations

import shapely

from trundle.rover import load_rover

# Stood on end, in metres: width and depth. An HC-SR04's board is 45 x 20 mm, with 12 mm cans and
# its parts behind. A GP2Y0A21 is 13 mm high and 13.5 mm deep.
SIZES = {"sonar": (0.020, 0.018), "ir": (0.013, 0.0135)}
HALF_BEAMS_DEG = {"sonar": 15, "ir": 2}
TYRE_M = 0.026
COLOURS = {"sonar": "#1c7ed6", "ir": "#e03131", "cliff": "#2f9e44", "wheel": "#adb5bd"}


def deck_of(name, sensor):
    """The wheels rise through deck 0, where the crossing sonars stand."""
    if name.startswith("cross"):
        return 0
    return 2 if sensor.is_sonar and not name.startswith("ahead") else 1


def _shape(rover, sensor, corners):
    aim = cmath.rect(1, math.radians(sensor.aim_deg))
    face = (
        cmath.rect(rover.body.radius_m, math.radians(sensor.position_deg)) - sensor.recess_m * aim
    )
    return shapely.Polygon([((face + aim * z).real, (face + aim * z).imag) for z in corners])


def footprint(rover, sensor):
    width, depth = SIZES[sensor.kind]
    side = width / 2 * 1j
    return _shape(rover, sensor, [side, -side, -side - depth, side - depth])


def beam(rover, sensor, length_m=0.2):
    side = SIZES[sensor.kind][0] / 2 * 1j
    edge = cmath.rect(length_m, math.radians(HALF_BEAMS_DEG[sensor.kind]))
    return _shape(rover, sensor, [-side, side, side + edge, -side + edge.conjugate()])


def wheels(rover):
    half_m, middle_m = rover.wheels.left_diameter_m / 2, rover.body.track_m / 2
    return {
        f"{side} wheel": shapely.box(-half_m, y - TYRE_M / 2, half_m, y + TYRE_M / 2)
        for side, y in (("left", middle_m), ("right", -middle_m))
    }


def faults(rover):
    parts = {name: (deck_of(name, s), footprint(rover, s)) for name, s in rover.sensors.items()}
    parts |= {name: (0, shape) for name, shape in wheels(rover).items()}
    body = shapely.Point(0, 0).buffer(rover.body.radius_m + 1e-4, 64)
    found = [f"{name} sticks out" for name, (_, shape) in parts.items() if not body.covers(shape)]
    for one, other in combinations(parts, 2):
        if parts[one][0] == parts[other][0] and parts[one][1].intersects(parts[other][1]):
            found.append(f"{one} overlaps {other}")
    for one, other in permutations(parts, 2):
        level = one in rover.sensors and parts[one][0] == parts[other][0]
        if level and beam(rover, rover.sensors[one]).intersects(parts[other][1]):
            found.append(f"{other} stands before {one}")
    return found


def drawing(rover):
    """Each deck from above, with the rover facing up the page."""
    lines = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1100 520" font-family="sans-serif" '
        'font-size="15" text-anchor="middle">',
        '<rect width="1100" height="520" fill="white"/>',
    ]
    for deck, title in enumerate(("The lower deck", "The upper deck")):
        centre = 240 + 560 * deck

        def at(x_m, y_m, centre=centre):
            return round(centre - 1300 * y_m), round(350 - 1300 * x_m)

        def draw(shape, kind, opacity=1):
            points = " ".join("{},{}".format(*at(*point)) for point in shape.exterior.coords)
            lines.append(f'<polygon points="{points}" fill="{COLOURS[kind]}" opacity="{opacity}"/>')

        def label(text, kind, x_m, y_m):
            x, y = at(x_m, y_m)
            lines.append(f'<text x="{x}" y="{y}" fill="{COLOURS[kind]}">{text}</text>')

        radius = round(1300 * rover.body.radius_m)
        lines.append(f'<circle cx="{centre}" cy="350" r="{radius}" fill="#f1f3f5" stroke="gray"/>')
        lines.append(f'<text x="{centre}" y="508">{title}</text>')
        for shape in wheels(rover).values() if deck == 0 else ():
            draw(shape, "wheel")
        for place in rover.cliffs_m if deck == 0 else ():
            draw(shapely.Point(place.real, place.imag).buffer(0.003, 2), "cliff")
            label("cliff (home)", "cliff", place.real, place.imag * 1.55)
        for name, sensor in rover.sensors.items():
            if deck_of(name, sensor) == deck:
                length_m = 0.19 if sensor.is_sonar else 0.13
                draw(beam(rover, sensor, length_m), sensor.kind, 0.18)
                draw(footprint(rover, sensor), sensor.kind)
                end = _shape(rover, sensor, [length_m + 0.012 + z / 1e3 for z in (1, 1j, -1j)])
                x_m, y_m = end.centroid.coords[0]
                label(name, sensor.kind, x_m, y_m * (1 if deck else 3))
    return "\n".join([*lines, "</svg>\n"])


if __name__ == "__main__":
    print(drawing(load_rover("home")), end="")
