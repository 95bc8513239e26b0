"""Checks of a board and its rover. Each finding says what to do."""

import statistics
from collections.abc import Callable, Iterator
from typing import Any

from trundle.deploy.bundle import firmware_id
from trundle.deploy.releases import OLDEST_RELEASE, download_advice
from trundle.errors import BoardError
from trundle.link.board import Board
from trundle.rover import SENSOR_NAMES, Rover
from trundle.rover.description import GYRO_COUNTS
from trundle.workshop.finding import Finding, reading_text
from trundle.workshop.operator import Operator
from trundle.workshop.sensors import checks
from trundle_core import gyro

_SWEEPS = 32
_GYRO_READINGS = 16
_MOST_OFFSET_DEG_S = 25
_LEAST_HEAP_BYTES = 20_000
_TEST_POWER = 0.6
_TEST_S = 0.8
_STILL_M = 0.01


def examine(
    board: Board, on_sweep: Callable[[dict[str, str]], None] = lambda _: None
) -> Iterator[Finding]:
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
        readings = dict(zip(SENSOR_NAMES, sweeps[-1].readings_mm, strict=True))
        on_sweep({name: reading_text(readings[name]) for name in rover.sensors})
    yield from (check.finding(sweeps) for check in checks(rover.sensors))
    if rover.gyro:
        yield _gyro(board, rover)
    yield from _power_and_button(rover, sweeps)


def examine_wheels(board: Board, operator: Operator) -> Iterator[Finding]:
    """No motor runs unless the operator says that the wheels are lifted."""
    rover = board.rover()
    if not operator.lift():
        yield Finding("wheels", "lift them, and confirm it or pass --lifted", tried=False)
        yield from [Finding("cliffs", "lift it, as for the wheels", tried=False)] * bool(
            rover.cliffs
        )
        return
    for wheel in range(2):
        yield from _wheel(board, rover, operator, wheel)
    if rover.cliffs:
        in_air = board.feel().cliffs
        on_floor = board.feel().cliffs if operator.lower() else None
        for side, (name, cliff) in enumerate(rover.cliffs):
            floor = None if on_floor is None else not on_floor >> side & 1
            yield _cliff(name, cliff.pin, bool(in_air >> side & 1), floor)


def _gyro(board: Board, rover: Rover) -> Finding:
    assert rover.gyro
    rates = []
    for _ in range(_GYRO_READINGS):
        board.feel()  # which starts it again, if it has failed
        board.port.wait(0.04)
        rates.append(board.feel().rate)
    if gyro.NO_RATE in rates:
        wires = f"SDA to GPIO {rover.gyro.sda_pin}, and SCL to GPIO {rover.gyro.scl_pin}"
        seen = board.info()["gyro_fault"] or "answers only now and then"
        return Finding("gyro", seen, f"check its 3.3 V and ground, {wires}")
    if len(set(rates)) == 1:
        return Finding("gyro", "always gives the same rate", "switch it off and on, or replace it")
    offset, spread = statistics.mean(rates) / GYRO_COUNTS, (max(rates) - min(rates)) / GYRO_COUNTS
    advice = "keep the rover still and try again; if it was still, replace the gyro"
    seen = f"{offset:+.1f}°/s at rest, varying by {spread:.1f}"
    return Finding("gyro", seen, advice * (abs(offset) > _MOST_OFFSET_DEG_S or spread > 1))


def _cliff(side: str, pin: int, sees_air: bool, sees_floor: bool | None) -> Finding:
    subject = f"{side} cliff"
    if not sees_air and sees_floor is False:
        return Finding(
            subject, "reads the wrong way round", "run `trundle calibrate --only cliffs`"
        )
    if not sees_air:
        advice = "clear what is under it, or turn its screw; until then it will not see stairs"
        return Finding(subject, "sees floor in the air", advice)
    if sees_floor is None:
        return Finding(subject, "on the floor; in the air it is right", tried=False)
    advice = (
        f"check GPIO {pin}, lower it to 1 cm, or turn its screw; a black floor reads as an edge"
    )
    return (
        Finding(subject, "tells floor from air")
        if sees_floor
        else Finding(subject, "never sees the floor", advice)
    )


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
    seen, motors = operator.saw(side), rover.motors
    reverse = f"swap the two numbers in motors.{side}_pins"
    if motors.has_direction_pins:
        reverse = f"give the {side} motor the other level in motors.forward"
    gates = [*motors.enable_pins, *(motors.pwm_pins or ())] or motors.pins
    advice = {
        "forward": "",
        "backward": f"{reverse}, and deploy with --rover",
        "other": "exchange motors.left_pins and motors.right_pins, and deploy with --rover",
        "nothing": "check the battery, the motor's wires and GPIO "
        + ", ".join(map(str, dict.fromkeys(gates))),
    }[seen]
    what = {"other": "drives the other wheel", "nothing": "does not turn"}.get(
        seen, f"turns {seen}"
    )
    yield Finding(f"{side} motor", what, advice)
    if seen not in ("forward", "backward") or not rover.encoders:
        return
    subject, key = f"{side} encoder", f"encoders.{side}_pins"
    if abs(own_m) < _STILL_M < abs(other_m):
        yield Finding(subject, "is the other wheel's", "exchange the encoders' left and right pins")
    elif abs(own_m) < _STILL_M:
        yield Finding(subject, "counts nothing", f"check its 3.3 V, ground and {key}")
    elif rover.channels == 1:
        yield Finding(subject, "counts")
    elif (own_m > 0) != (seen == "forward"):
        yield Finding(subject, "counts backward", f"swap the two numbers in {key}")
    else:
        yield Finding(subject, "counts the right way")
