"""Checks of a board and its rover. Each finding says what to do."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from trundle.deploy.bundle import firmware_id
from trundle.deploy.releases import OLDEST_RELEASE, download_advice
from trundle.errors import BoardError
from trundle.link.board import Board
from trundle.rover import Rover, Sensor
from trundle.workshop.operator import Operator
from trundle_core import sensing

_SWEEPS = 20
_LEAST_HEAP_BYTES = 20_000
_TEST_POWER = 0.6
_TEST_S = 0.8
_STILL_M = 0.01


class Finding(NamedTuple):
    subject: str
    seen: str
    advice: str = ""  # empty when all is well

    @property
    def ok(self) -> bool:
        return not self.advice


def examine(board: Board, on_sweep: Callable[[Any], None] = lambda _: None) -> Iterator[Finding]:
    """All that can be checked with the motors off."""
    info = board.info()
    yield Finding("port", f"{board.port.name} answers as {board.name}")
    version = tuple(info["micropython"])
    yield Finding(
        "MicroPython",
        f"{'.'.join(map(str, version))} on {info['machine']}",
        "" if version >= OLDEST_RELEASE else f"{download_advice()}, and run `trundle flash`",
    )
    if info["firmware"] == firmware_id():
        yield Finding("firmware", "matches this Trundle")
    else:
        yield Finding("firmware", "is from another Trundle", "run `trundle deploy`")
    cramped = info["heap_free"] < _LEAST_HEAP_BYTES
    advice = "use a plain MicroPython release" if cramped else ""
    yield Finding("heap", f"{info['heap_free'] // 1024} KB free", advice)
    try:
        yield Finding("policy", f"{len(board.pull().rules)} rules")
    except BoardError:
        yield Finding("policy", "missing or damaged", "run `trundle push default`")
    if info.get("unsaved"):
        yield Finding("flash", "is full", "delete some of your files from it with mpremote")
    if info["fault"]:
        yield Finding(
            "drivers", info["fault"], "run `trundle deploy --no-bench --rover FILE`, with its pins"
        )
        return

    rover = board.rover()
    sweeps = []
    for _ in range(_SWEEPS):
        sweeps.append(board.sense())
        on_sweep(sweeps[-1])
    for number, (name, sensor) in enumerate(rover.sensors.items()):
        yield _sensor(name, sensor, [sweep.readings_mm[number] for sweep in sweeps])
    yield from _power_and_button(rover, sweeps)


def examine_wheels(board: Board, operator: Operator) -> Iterator[Finding]:
    """No motor runs unless the operator says that the wheels are lifted."""
    rover = board.rover()
    if operator.lift():
        for wheel in range(2):
            yield from _wheel(board, rover, operator, wheel)
    else:
        yield Finding("wheels", "not tried; lift them, and confirm it or pass --lifted")


def reading_text(reading_mm: int) -> str:
    words = {sensing.NOTHING: "nothing in reach", sensing.DEAD: "dead"}
    return words.get(reading_mm, f"{reading_mm / 1000:.2f} m" if reading_mm >= 0 else "no answer")


def _sensor(name: str, sensor: Sensor, readings_mm: list[int]) -> Finding:
    good = [reading for reading in readings_mm if reading >= 0]
    if sensing.DEAD not in readings_mm and good:
        return Finding(name, reading_text(statistics.median_low(good)))
    wires = (
        f"TRIG to GPIO {sensor.trigger_pin}, and ECHO through its divider to GPIO {sensor.pin}; "
        "if it recovers when powered off and on, it is a clone with no time-out: replace it"
        if sensor.is_sonar
        else f"and its output to GPIO {sensor.pin}; keep things 10 cm from its face"
    )
    return Finding(name, "dead", f"check its 5 V and ground, {wires}")


def _power_and_button(rover: Rover, sweeps: list[Any]) -> Iterator[Finding]:
    if rover.battery:
        volts = sweeps[-1].battery_mv / 1000
        advice = "charge it, or switch it on" if volts < rover.battery.low_v else ""
        yield Finding("battery", f"{volts:.1f} V", advice)
    if all(sweep.button for sweep in sweeps):
        yield Finding("button", "always pressed", f"check GPIO {rover.board.button_pin}")


def _wheel(board: Board, rover: Rover, operator: Operator, wheel: int) -> Iterator[Finding]:
    side = ("left", "right")[wheel]
    before = board.sense().counts
    operator.watch(side)
    try:
        board.jog(_TEST_POWER * (1 - wheel), _TEST_POWER * wheel, _TEST_S)
    finally:
        board.stop()
    after = board.sense().counts
    own_m, other_m = ((after[w] - before[w]) * rover.wheels.count_m[w] for w in (wheel, 1 - wheel))
    seen = operator.saw(side)
    advice = {
        "forward": "",
        "backward": f"swap the two numbers in motors.{side}_pins, and deploy with --rover",
        "other": "exchange motors.left_pins and motors.right_pins, and deploy with --rover",
        "nothing": f"check the battery, the motor's wires and GPIO {rover.motors.enable_pin}",
    }[seen]
    what = {"other": "drives the other wheel", "nothing": "does not turn"}.get(
        seen, f"turns {seen}"
    )
    yield Finding(f"{side} motor", what, advice)
    if seen not in ("forward", "backward"):
        return
    subject, key = f"{side} encoder", f"encoders.{side}_pins"
    if abs(own_m) < _STILL_M < abs(other_m):
        yield Finding(subject, "is the other wheel's", "exchange the encoders' left and right pins")
    elif abs(own_m) < _STILL_M:
        yield Finding(subject, "counts nothing", f"check its 3.3 V, ground and {key}")
    elif (own_m > 0) != (seen == "forward"):
        yield Finding(subject, "counts backward", f"swap the two numbers in {key}")
    else:
        yield Finding(subject, "counts the right way")
