"""A sensor as a rover file gives it, and each kind as the host knows it.

docs/architecture.md tells how to add a kind.
"""

from abc import ABC, abstractmethod
from typing import Annotated, Self

from pydantic import Field, model_validator

from trundle.files import Table, one_of
from trundle.rover.pins import Job, Level, Pin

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


class Sensor(Table):
    kind: Annotated[str, one_of("sensor kind", KINDS)]
    position_deg: Annotated[float, Field(ge=-180, le=180)]
    aim_deg: Annotated[float, Field(ge=-180, le=180)]
    recess_m: Annotated[float, Field(ge=0, le=0.1)] = 0
    reflex_m: Annotated[float, Field(ge=0, le=0.6)] | None = None  # from the body
    pin: Pin
    trigger_pin: Pin | None = None
    trip_m: Annotated[float, Field(ge=0.02, le=0.3)] | None = None
    near: Level = "low"  # a switch's pin, when something is there
    # A sonar's range is scale × the nominal one + offset_m. An IR gives gain_v_m / range + floor_v.
    scale: Annotated[float, Field(ge=0.8, le=1.25)] = 1
    offset_m: Annotated[float, Field(ge=-0.05, le=0.05)] = 0
    gain_v_m: Annotated[float, Field(ge=0.08, le=0.8)] = 0.21
    floor_v: Annotated[float, Field(ge=-0.2, le=0.6)] = 0.19
    dead_below_v: Annotated[float, Field(ge=0, le=0.4)] = 0.15  # the ADC reads ground as less

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def alarm_m(self) -> float:
        """The reflex acts on what is nearer to the body than this."""
        if self.reflex_m is None:  # a switch, which reads as its reach whenever it is on
            return round(self.traits.reach_m(self) - self.recess_m + 0.001, 3)
        return self.reflex_m

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        kind, faults = self.traits, []
        for key in sorted({key for each in KINDS.values() for key in each.needs}):
            if (getattr(self, key) is None) == (key in kind.needs):
                faults.append(f"needs a {key}" if key in kind.needs else f"takes no {key}")
        if kind.measures and self.reflex_m is None:
            faults.append("needs a reflex_m, which may be 0")
        if not kind.measures and self.reflex_m:
            faults.append("sets off the reflex whenever it is on, so leave out reflex_m or give 0")
        if not faults and kind.reach_m(self) < self.recess_m:
            faults.append("cannot sense past the body's edge from that recess_m")
        if faults:
            raise ValueError(f"{kind.noun} {' and '.join(faults)}")
        return self
