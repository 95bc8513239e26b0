"""What a rover file comes to, in words."""

from trundle.rover.description import Rover
from trundle.rover.mounting import Spans, blind_corners, blind_lanes, blind_slants
from trundle.rover.wiring import pin_uses


def body_words(rover: Rover) -> str:
    body = rover.body
    if not body.box_m:
        return f"round, {2 * body.radius_m:g} m across"
    return (
        f"{body.length_m:g} by {body.width_m:g} m, with the axle {body.front_m:g} m from the "
        f"front; a spin swings a corner {body.radius_m - body.box_m[2]:.2f} m beyond its side"
    )


def odometry_words(rover: Rover) -> str:
    """What its encoders and gyro let it do. docs/your-own-rover.md has the table."""
    if not rover.encoders:
        return (
            "a gyro and no encoders: it roams, but takes no goal or plan, and its pace follows "
            "the battery"
        )
    count = f"{max(rover.wheels.count_m) * 1000:.2g} mm a count"
    kind = f"{'one' if rover.channels == 1 else 'two'}-channel encoders of {count}"
    if rover.gyro:
        return f"{kind}, and a gyro: it roams, and runs errands on a plan"
    if rover.has_fine_encoders:
        return f"{kind}: it roams, and runs errands on a plan"
    return f"{kind}, and no gyro: it roams, but may lose its way on an errand; add a gyro"


def blind_words(rover: Rover) -> list[str]:
    def side(value: float, unit: str) -> str:
        return (
            f"{abs(value):.0f}{unit} {'left' if value > 0 else 'right'}" if value else "the middle"
        )

    def told(spans: Spans, scale: int, unit: str) -> str:
        return ", or ".join(f"{side(scale * a, unit)} to {side(scale * b, unit)}" for a, b in spans)

    spots = {
        "a chair's leg in its way, from {}": told(blind_lanes(rover), 100, " cm"),
        "a box's corner, met head-on, from {}; beams that cross in front would see it": told(
            blind_corners(rover), 100, " cm"
        ),
        "a smooth wall whose nearest point lies from {}": told(blind_slants(rover), 1, "°"),
    }
    return [words.format(where) for words, where in spots.items() if where]


def pin_table(rover: Rover) -> dict[int, list[str]]:
    """The keys that name each pin. A key with two pins is numbered."""
    uses = [(key, pin) for key, pin, _ in pin_uses(rover.model_dump())]
    table: dict[int, list[str]] = {}
    for key, pin in sorted(uses, key=lambda use: use[1]):
        pins = [each for other, each in uses if other == key]
        table.setdefault(pin, []).append(key + f" #{pins.index(pin) + 1}" * (len(pins) > 1))
    return table
