"""What can be wrong with a virtual rover, or with the floor under it."""

from dataclasses import dataclass, field
from typing import Literal

SensorFault = Literal["unplugged", "stuck high", "slow clone", "hears the floor", "blocked"]
GyroFault = Literal["unplugged", "clock held", "data held", "frozen"]


@dataclass
class Faults:
    """Change these at any time."""

    # By a sensor's name, or by `left_cliff` or `right_cliff` for "unplugged" and "stuck high".
    sensors: dict[str, SensorFault] = field(default_factory=dict)
    gyro: GyroFault | None = None  # nine clocks end "data held"
    jammed_wheel: Literal["left", "right"] | None = None
    # Its wheels turn and it stays. It can back off a rug's edge, which ends that fault.
    beached: Literal["on a rug", "fast"] | None = None
    drag: float = 0  # of a soft floor, as a share of the motors' back EMF
    battery_v: float | None = None  # in place of what the noise has drawn
    battery_ohm: float = 0.15
    write_stall_s: float = 0  # as native USB does when the host is not reading
