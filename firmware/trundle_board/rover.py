"""What the user's program gets from `import rover`. docs/homes.md explains each function."""

from time import ticks_add, ticks_diff, ticks_ms
from typing import Any

from trundle_core import controller, odometry, parts, protocol, sensing

program: Any = None


def go(place: "str | tuple[float, float]", radius_m: float = 0.3, seconds: float = 600) -> str:
    if not 0.2 <= radius_m <= 10:
        raise ValueError("radius_m is from 0.2 to 10")
    reason = program.drive(seconds, _millimetres(place), round(radius_m * 1000))
    return str(protocol.STATES[reason or protocol.TIMEOUT])


def roam(seconds: float) -> str:
    reason = program.drive(seconds)
    return protocol.STATES[reason] if reason else "done"


def wait(seconds: float) -> None:
    until = ticks_add(ticks_ms(), int(min(seconds, 86400) * 1000))
    while ticks_diff(until, ticks_ms()) > 0:
        program.check(20)


def ranges_mm() -> "list[int | None]":
    program.check()
    senses, ranges = program.run.brain[parts.SENSES], []
    sensing.forget(senses)
    for sensor, reading_mm in enumerate(program.hardware.sweep()):
        ranges.append(sensing.record(senses, sensor, reading_mm) if reading_mm >= 0 else None)
    return ranges


def where() -> "tuple[float, float, float]":
    pose = program.run.brain[parts.POSE]
    degrees = odometry.heading(pose) * 360 / odometry.TURN
    return odometry.x_mm(pose) / 1000, odometry.y_mm(pose) / 1000, degrees


def set_down(place: "str | tuple[float, float, float]") -> None:
    program.check()
    brain, numbers = program.run.brain, _millimetres(place)
    if len(numbers) != 3:
        raise ValueError("set_down needs a place with a heading")
    program.hardware.left.take_counts()
    program.hardware.right.take_counts()
    controller.set_down(
        brain, numbers[0], numbers[1], numbers[2] // 1000 % 360 * odometry.TURN // 360
    )
    if brain[parts.STATUS][parts.ON_PLAN]:
        controller.use_plan(brain)


def _millimetres(place: "str | tuple[float, ...]") -> "list[int]":
    places: dict[str, list[int]] = program.run.places
    if not isinstance(place, str):
        if not 2 <= len(place) <= 3 or max(abs(place[0]), abs(place[1])) > 3600:
            raise ValueError("a place is a name, or (x, y) in metres")
        return [round(number * 1000) for number in place]
    for name, numbers in places.items():
        if name.lower() == place.lower():
            return numbers
    raise ValueError(f"no place is called {place}; the plan has: " + (", ".join(places) or "none"))
