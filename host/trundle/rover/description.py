"""What a rover file holds. docs/formats.md explains each key."""

import cmath
import math
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, Field, field_validator, model_validator

from trundle.files import Table, Version, one_of
from trundle.spelling import unknown

# By where they look, from left to right: the order of the state's bits.
SENSOR_NAMES = (
    "left",
    "front_left",
    "ahead_left",
    "cross_left",
    "cross_right",
    "ahead_right",
    "front_right",
    "right",
)

FULL_CHARGE = 1.14  # a full battery's voltage, over its nominal one
GYRO_COUNTS = 65.5  # for a degree a second, in the range that the firmware sets

Pin = Annotated[int, Field(ge=0, le=48, strict=True)]
Speed = Annotated[float, Field(ge=0.02, le=1)]
Diameter = Annotated[float, Field(ge=0.02, le=0.2)]


def _known_sensor(name: str) -> str:
    if name not in SENSOR_NAMES:
        raise ValueError(unknown("sensor", name, SENSOR_NAMES))
    return name


def _near_one(scale: float) -> float:
    if abs(scale) < 0.8:
        raise ValueError("is near 1, or near -1 for a gyro that is upside down")
    return scale


SensorName = Annotated[str, AfterValidator(_known_sensor)]
Entry = TypeVar("Entry")


def every_sensor(table: dict[str, Entry]) -> dict[str, Entry]:
    """Put a table with a key for each sensor in their order, or say which are missing."""
    if missing := [f"sensor {name!r} is missing" for name in SENSOR_NAMES if name not in table]:
        raise ValueError(", ".join(missing))
    return {name: table[name] for name in SENSOR_NAMES}


class Body(Table):
    radius_m: Annotated[float, Field(ge=0.04, le=0.25)]
    track_m: Annotated[float, Field(ge=0.05, le=0.5)]
    casters_m: (
        Annotated[
            tuple[Annotated[float, Field(ge=-0.25, le=0.25)], ...],
            Field(min_length=1, max_length=2),
        ]
        | None
    ) = None

    @property
    def supports_m(self) -> list[complex]:
        """Where it stands on the floor: ahead of the axle's middle, and to the left."""
        half_m = self.track_m / 2
        return [half_m * 1j, -half_m * 1j, *(self.casters_m or (half_m, -half_m))]


class Wheels(Table):
    left_diameter_m: Diameter
    right_diameter_m: Diameter
    counts_per_turn: Annotated[float, Field(ge=100, le=20000)]
    top_speed_m_s: Annotated[float, Field(ge=0.1, le=2)]
    acceleration_m_s2: Annotated[float, Field(ge=0.5, le=20)]
    left_dead_band: Annotated[float, Field(ge=0, le=0.8)]
    right_dead_band: Annotated[float, Field(ge=0, le=0.8)]

    @property
    def count_m(self) -> tuple[float, float]:
        """How far the left and the right wheel roll for one encoder count."""
        per_diameter = math.pi / self.counts_per_turn
        return self.left_diameter_m * per_diameter, self.right_diameter_m * per_diameter


class Pace(Table):
    ahead_m_s: Speed
    turn30_m_s: Annotated[float, Field(ge=0, le=1)]
    turn60_m_s: Annotated[float, Field(ge=0, le=1)]
    swing_m_s: Speed
    spin_m_s: Speed

    @property
    def fastest_wheel_m_s(self) -> float:
        turning_m_s = max(self.turn30_m_s, self.turn60_m_s) + self.swing_m_s
        return max(self.ahead_m_s, turning_m_s, self.spin_m_s)


class Sensor(Table):
    kind: Annotated[str, one_of("sensor kind", ["sonar", "ir"])]
    position_deg: Annotated[float, Field(ge=-180, le=180)]
    aim_deg: Annotated[float, Field(ge=-180, le=180)]
    recess_m: Annotated[float, Field(ge=0, le=0.1)] = 0
    reflex_m: Annotated[float, Field(ge=0, le=0.6)]
    pin: Pin
    trigger_pin: Pin | None = None
    # A sonar's range is scale × the nominal one + offset_m. An IR gives gain_v_m / range + floor_v.
    scale: Annotated[float, Field(ge=0.8, le=1.25)] = 1
    offset_m: Annotated[float, Field(ge=-0.05, le=0.05)] = 0
    gain_v_m: Annotated[float, Field(ge=0.08, le=0.8)] = 0.21
    floor_v: Annotated[float, Field(ge=-0.2, le=0.6)] = 0.19
    dead_below_v: Annotated[float, Field(ge=0, le=0.4)] = 0.15  # the ADC reads ground as less

    @property
    def is_sonar(self) -> bool:
        return self.kind == "sonar"

    def face_m(self, radius_m: float) -> complex:
        """Where it looks from, on a body of that radius: so far ahead, plus i times so far left."""
        rim = cmath.rect(radius_m, math.radians(self.position_deg))
        return rim - cmath.rect(self.recess_m, math.radians(self.aim_deg))

    @model_validator(mode="after")
    def _trigger_fits_kind(self) -> Self:
        if self.is_sonar != (self.trigger_pin is not None):
            raise ValueError("a sonar needs a trigger_pin, and an IR sensor takes none")
        return self


class Board(Table):
    chip: Annotated[str, one_of("chip", ["esp32", "esp32s3", "esp32c3"])]
    led_pin: Pin
    button_pin: Pin
    octal_psram: bool = True  # an S3 may have it, unless the file says otherwise


class Motors(Table):
    driver: Annotated[str, one_of("driver", ["tb6612", "drv8833", "l298n"])]
    enable_pin: Pin
    left_pins: tuple[Pin, Pin]
    right_pins: tuple[Pin, Pin]
    rated_v: Annotated[float, Field(ge=2, le=24)] = 6
    supply_v: Annotated[float, Field(ge=3, le=30)] = 7.4  # the battery's nominal voltage

    @property
    def drop_v(self) -> float:
        """What the driver keeps for itself."""
        return 2.0 if self.driver == "l298n" else 0.0

    def rated_power(self, supply_v: float) -> float:
        """The share of full power that gives a motor its rated voltage. It may be above 1."""
        return self.rated_v / max(supply_v - self.drop_v, 1)


class Encoders(Table):
    left_pins: tuple[Pin, Pin]
    right_pins: tuple[Pin, Pin]


class Battery(Table):
    pin: Pin
    divider: Annotated[float, Field(ge=1, le=20)]
    low_v: Annotated[float, Field(ge=2, le=30)]


class Gyro(Table):
    """An MPU-6050. Its `scale` is the true rate over its own, and negative if it is upside down."""

    sda_pin: Pin
    scl_pin: Pin
    scale: Annotated[float, Field(ge=-1.2, le=1.2), AfterValidator(_near_one)] = 1


class Cliff(Table):
    """A switch on the rim that looks at the floor."""

    position_deg: Annotated[float, Field(ge=-90, le=90)]
    pin: Pin
    no_floor: Annotated[str, one_of("level", ["high", "low"])] = "high"


class Cliffs(Table):
    left: Cliff
    right: Cliff


class Rover(Table):
    version: Version
    body: Body
    wheels: Wheels
    pace: Pace
    board: Board
    motors: Motors
    encoders: Encoders
    battery: Battery | None = None
    gyro: Gyro | None = None
    cliffs: Cliffs | None = None
    sensors: dict[SensorName, Sensor]

    _ordered = field_validator("sensors")(every_sensor)

    @property
    def cliffs_m(self) -> list[complex]:
        """Where the left and the right cliff sensor look, as `Body.supports_m`."""
        sides = (self.cliffs.left, self.cliffs.right) if self.cliffs else ()
        return [cmath.rect(self.body.radius_m, math.radians(each.position_deg)) for each in sides]

    @model_validator(mode="after")
    def _can_drive_safely(self) -> Self:
        fastest = self.pace.fastest_wheel_m_s
        if fastest > self.wheels.top_speed_m_s + 1e-9:
            raise ValueError(f"pace asks {fastest:g} m/s of a wheel, above wheels.top_speed_m_s")
        if not any(sensor.reflex_m for sensor in self.sensors.values()):
            raise ValueError("no sensor has a reflex_m, so nothing would stop the rover")
        return self
