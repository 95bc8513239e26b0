"""The kinds of sensor, as the host knows them. docs/architecture.md tells how to add one."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from trundle.rover.jobs import Job

if TYPE_CHECKING:
    from trundle.rover.description import Sensor

# How the simulator finds a reading.
ECHO, RAY, TRIP, PAD = range(4)

SONAR_REACH_M = 1.05  # beyond the core's cap on ranges, noise included
IR_REACH_M = 0.8
PAD_M = 0.06  # a bumper's width
PAD_TRAVEL_M = 0.004


class Kind(ABC):
    """Lengths are from the sensor's face. Its size is that of the part, stood on end."""

    noun: str
    senses_by: int
    pins: dict[str, Job]
    needs: frozenset[str] = frozenset()  # keys that other kinds do not take
    size_m: tuple[float, float]  # width and depth
    half_beam_deg: float = 2
    deaf_beyond_deg: float = 90  # of its aim off a wall's normal, at the worst
    least_recess_m: float = 0
    levels_mm = (240, 450, 740)  # for a policy that gives none
    read_every_slots: int | None = 1  # None if it must have a slot to itself
    loses_readings = False  # so the nearer of its last two is used
    measures = True  # or else it tells only that something is within its reach

    @abstractmethod
    def reach_m(self, sensor: "Sensor") -> float: ...

    def sure_m(self, sensor: "Sensor") -> float:
        """Its silence shows that nothing is within so far."""
        return self.reach_m(sensor)

    @abstractmethod
    def driver(self, sensor: "Sensor") -> tuple[str, dict[str, int | None]]:
        """The firmware's module for it, and what that needs beside its pin."""


class Sonar(Kind):
    noun, senses_by, size_m = "an HC-SR04 sonar", ECHO, (0.020, 0.018)
    pins = {"pin": Job.INPUT, "trigger_pin": Job.TRIGGER}
    needs = frozenset({"trigger_pin"})
    levels_mm = (220, 400, 850)
    half_beam_deg, deaf_beyond_deg = 15, 22
    read_every_slots, loses_readings = None, True

    def reach_m(self, sensor: "Sensor") -> float:
        return SONAR_REACH_M

    def sure_m(self, sensor: "Sensor") -> float:
        return 0  # a slanting wall is silent

    def driver(self, sensor: "Sensor") -> tuple[str, dict[str, int | None]]:
        return "sonar", {
            "trigger_pin": sensor.trigger_pin,
            "mm_per_m": round(sensor.scale * 1000),
            "offset_mm": round(sensor.offset_m * 1000),
        }


class Infrared(Kind):
    noun, senses_by, size_m = "a Sharp IR sensor", RAY, (0.013, 0.0135)
    pins = {"pin": Job.ANALOGUE}
    least_recess_m = 0.05  # what is very near reads as far
    read_every_slots = 2  # its output changes every 38 ms

    def reach_m(self, sensor: "Sensor") -> float:
        return IR_REACH_M

    def sure_m(self, sensor: "Sensor") -> float:
        return 0.75

    def driver(self, sensor: "Sensor") -> tuple[str, dict[str, int | None]]:
        return "infrared", {
            "gain_mv_mm": round(sensor.gain_v_m * 1e6),
            "floor_mv": round(sensor.floor_v * 1000),
            "dead_below_mv": round(sensor.dead_below_v * 1000),
        }


class _Switch(Kind):
    pins = {"pin": Job.SWITCH}
    measures = False
    drives_its_pin: bool  # so a loose wire can be told from either state

    def driver(self, sensor: "Sensor") -> tuple[str, dict[str, int | None]]:
        return "switch", {
            "level": int(sensor.near == "high"),
            "reach_mm": round(self.reach_m(sensor) * 1000),
            "driven": int(self.drives_its_pin),
        }


class OnOff(_Switch):
    noun, senses_by, size_m = "an on/off IR module", TRIP, (0.014, 0.045)
    needs = frozenset({"trip_m"})
    drives_its_pin = True

    def reach_m(self, sensor: "Sensor") -> float:
        return sensor.trip_m or 0


class Bumper(_Switch):
    noun, senses_by, size_m = "a bumper switch", PAD, (0.020, 0.010)
    drives_its_pin = False

    def reach_m(self, sensor: "Sensor") -> float:
        return 0


KINDS: dict[str, Kind] = {"sonar": Sonar(), "ir": Infrared(), "on-off": OnOff(), "bumper": Bumper()}
