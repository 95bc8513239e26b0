"""What makes a rover unsafe to drive, whatever its rules."""

from collections.abc import Iterator

from trundle.errors import InputError
from trundle.rover.description import Rover
from trundle.rover.integers import sweep_s
from trundle.rover.wiring import pin_uses
from trundle_core.protocol import NO_ODOMETRY
from trundle_core.sensing import SLOT_MS

_FORWARD_DEG = 60  # a sensor aimed further aside does not guard the way ahead
_OCTAL_PSRAM_PINS = range(35, 38)


class Unsafe(InputError):  # noqa: N818
    """The rover would run into things."""


def check_safe(rover: Rover) -> None:
    if faults := list(hazards(rover)):
        raise Unsafe(f"the rover is not safe to drive: {' | '.join(faults)}")


def stopping_m(rover: Rover, noticing_s: float) -> float:
    """From something coming into range to standing still."""
    speed_m_s = max(rover.pace.ahead_m_s, rover.pace.turn30_m_s, rover.pace.turn60_m_s)
    return speed_m_s * noticing_s + speed_m_s**2 / (2 * rover.wheels.acceleration_m_s2)


def require_odometry(rover: Rover) -> None:
    if not rover.encoders:
        raise InputError(f"this rover can only roam: {NO_ODOMETRY}")


def hazards(rover: Rover) -> Iterator[str]:
    for name, side in (("left", 1), ("front_left", 1), ("front_right", -1), ("right", -1)):
        if name in rover.sensors and side * (aim_deg := rover.sensors[name].aim_deg) < 0:
            yield (
                f"its sensor {name} looks {'right' if side > 0 else 'left'} "
                f"(aim_deg = {aim_deg:g}); angles are anticlockwise, with left positive"
            )
    guards = (each for each in rover.sensors.values() if abs(each.aim_deg) <= _FORWARD_DEG)
    reflex_m = max((sensor.alarm_m for sensor in guards), default=0)
    if (needed_m := stopping_m(rover, sweep_s(rover))) > reflex_m:
        yield (
            f"it needs {needed_m:.2f} m to stop, and its reflex looks only {reflex_m:g} m "
            "ahead; raise the sensors' reflex_m, which is in metres, or lower the pace"
        )
    yield from _cliff_hazards(rover)
    if rover.board.chip == "esp32s3" and rover.board.octal_psram:
        for key, pin, _ in pin_uses(rover.model_dump()):
            if pin in _OCTAL_PSRAM_PINS:
                yield (
                    f"{key} is GPIO {pin}, which an S3 module with octal PSRAM (R8 or R16) uses; "
                    "move it, or if yours has none, add octal_psram = false to [board]"
                )


def _cliff_hazards(rover: Rover) -> Iterator[str]:
    foremost_m = max(support.real for support in rover.body.supports_m)
    needed_m = stopping_m(rover, SLOT_MS / 1000)
    for name, side, place in zip(("left", "right"), (1, -1), rover.cliffs_m, strict=False):
        if side * place.imag < rover.body.track_m / 2:
            yield (
                f"its {name} cliff sensor is not outside its {name} wheel, which could slip over "
                "an edge unseen; angles are anticlockwise, with left positive"
            )
        elif place.real - foremost_m < needed_m:
            yield (
                f"its {name} cliff sensor leads the foremost wheel or caster by "
                f"{place.real - foremost_m:.3f} m, and it needs {needed_m:.3f} m to stop; "
                "see body.casters_m"
            )
