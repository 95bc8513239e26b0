"""What makes a rover unsafe to drive, whatever its rules."""

from collections.abc import Iterator

from trundle.rover.description import Rover
from trundle.rover.integers import sweep_s

_FORWARD_DEG = 60  # a sensor aimed further aside does not guard the way ahead


def stopping_m(rover: Rover) -> float:
    """From something coming into range to standing still: a whole sweep, and then braking."""
    speed_m_s = max(rover.pace.ahead_m_s, rover.pace.turn30_m_s, rover.pace.turn60_m_s)
    return speed_m_s * sweep_s(rover) + speed_m_s**2 / (2 * rover.wheels.acceleration_m_s2)


def hazards(rover: Rover) -> Iterator[str]:
    for name, side in (("left", 1), ("front_left", 1), ("front_right", -1), ("right", -1)):
        if side * (aim_deg := rover.sensors[name].aim_deg) < 0:
            yield (
                f"its sensor {name} looks {'right' if side > 0 else 'left'} "
                f"(aim_deg = {aim_deg:g}); angles are anticlockwise, with left positive"
            )
    guards = (each for each in rover.sensors.values() if abs(each.aim_deg) <= _FORWARD_DEG)
    reflex_m = max((sensor.reflex_m for sensor in guards), default=0)
    if stopping_m(rover) > reflex_m:
        yield (
            f"it needs {stopping_m(rover):.2f} m to stop, and its reflex looks only {reflex_m:g} m "
            "ahead; raise the sensors' reflex_m, which is in metres, or lower the pace"
        )
