"""What a rover file holds. docs/formats.md explains each key."""

import cmath
import math
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from trundle.files import Table, Version, one_of
from trundle.rover.pins import Level, Pin
from trundle.rover.sensors import Sensor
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
LARGEST_RADIUS_M = 0.25

_ALIKE_DEG = 3
_FINE_COUNT_M = 0.0021  # coarser encoders cannot end a turn well
_IMAGINED_COUNTS = 1000  # in a turn of a wheel that has no encoder

Pins = Annotated[tuple[Pin, ...], Field(min_length=1, max_length=2)]
Side = Annotated[float, Field(ge=0.06, le=0.48)]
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


class Body(Table):
    """A disc round the axle's middle, or a rectangle, whose `radius_m` is what a spin sweeps."""

    radius_m: Annotated[float, Field(ge=0.04, le=LARGEST_RADIUS_M)] = 0
    length_m: Side | None = None
    width_m: Side | None = None
    front_m: Annotated[float, Field(ge=0.01, le=LARGEST_RADIUS_M)] | None = None  # from the axle
    track_m: Annotated[float, Field(ge=0.05, le=0.5)]
    casters_m: (
        Annotated[
            tuple[Annotated[float, Field(ge=-0.25, le=0.25)], ...],
            Field(min_length=1, max_length=2),
        ]
        | None
    ) = None

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        given = self.model_fields_set & {"radius_m", "length_m", "width_m", "front_m"}
        if given not in ({"radius_m"}, {"length_m", "width_m", "front_m"}):
            raise ValueError("give radius_m for a round body, or length_m, width_m and front_m")
        if self.box_m:
            front_m, tail_m, half_m = self.box_m
            if tail_m < 0.01:
                raise ValueError("front_m, from the axle to the front, must be less than length_m")
            vars(self)["radius_m"] = round(math.hypot(max(front_m, tail_m), half_m) + 5e-4, 3)
            if self.radius_m > LARGEST_RADIUS_M:
                raise ValueError(
                    f"a corner is {self.radius_m:g} m from the axle's middle; "
                    f"the limit is {LARGEST_RADIUS_M}"
                )
        return self

    @property
    def box_m(self) -> tuple[float, float, float] | None:
        """A rectangle's front, tail and side, from the axle's middle."""
        if self.length_m and self.width_m and self.front_m:
            return self.front_m, self.length_m - self.front_m, self.width_m / 2
        return None

    def rim_m(self, bearing_deg: float) -> complex:
        """Its edge, seen from the axle's middle: so far ahead, plus i times so far left."""
        way = cmath.rect(1, math.radians(bearing_deg))
        if not self.box_m:
            return self.radius_m * way
        front_m, tail_m, half_m = self.box_m
        return way / max(way.real / front_m, -way.real / tail_m, abs(way.imag) / half_m)

    def face_m(self, sensor: Sensor) -> complex:
        """Where it looks from, as `rim_m`."""
        recess = cmath.rect(sensor.recess_m, math.radians(sensor.aim_deg))
        return self.rim_m(sensor.position_deg) - recess

    @property
    def supports_m(self) -> list[complex]:
        """Where it stands, as `rim_m`. A rectangle's caster is under its longer end."""
        half_m = self.track_m / 2
        usual_m: tuple[float, ...] = half_m, -half_m
        if self.box_m:
            usual_m = (0.85 * max(self.box_m[0], -self.box_m[1], key=abs),)
        return [half_m * 1j, -half_m * 1j, *(self.casters_m or usual_m)]


class Wheels(Table):
    left_diameter_m: Diameter
    right_diameter_m: Diameter
    counts_per_turn: Annotated[float, Field(ge=16, le=20000)] = _IMAGINED_COUNTS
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


class Board(Table):
    chip: Annotated[str, one_of("chip", ["esp32", "esp32s3", "esp32c3"])]
    led_pin: Pin | None = None
    button_pin: Pin
    octal_psram: bool = True  # an S3 may have it, unless the file says otherwise


class Motors(Table):
    """Each side has a bridge's two inputs or, with `pwm_pins`, one pin for its direction."""

    driver: Annotated[str, one_of("driver", ["tb6612", "drv8833", "l298n", "dir-pwm"])]
    enable_pin: Pin | None = None
    pwm_pins: tuple[Pin, Pin] | None = None
    left_pins: Pins
    right_pins: Pins
    forward: tuple[Level, Level] = ("high", "high")  # of each direction pin
    rated_v: Annotated[float, Field(ge=2, le=24)] = 6
    supply_v: Annotated[float, Field(ge=3, le=30)] = 7.4  # the battery's nominal voltage

    @model_validator(mode="after")
    def _pins_fit_driver(self) -> Self:
        wanted = 1 if self.has_direction_pins else 2
        if {len(self.left_pins), len(self.right_pins)} != {wanted}:
            raise ValueError(
                'left_pins and right_pins have two pins each, or with driver = "dir-pwm" one each'
            )
        if self.has_direction_pins and not self.pwm_pins:
            raise ValueError("a dir-pwm driver needs pwm_pins, the left one and the right one")
        if not self.has_direction_pins and "forward" in self.model_fields_set:
            raise ValueError("forward is for a dir-pwm driver; swap a motor's two pins instead")
        return self

    @property
    def has_direction_pins(self) -> bool:
        return self.driver == "dir-pwm"

    @property
    def enable_pins(self) -> list[int]:
        """Those that are high for as long as the motors may run."""
        held = () if self.has_direction_pins else self.pwm_pins or ()
        return [pin for pin in (self.enable_pin, *held) if pin is not None]

    @property
    def pins(self) -> list[int]:
        """All of them, in a safe order for setting them low."""
        gates = [*self.enable_pins, *(self.pwm_pins or ())]
        return list(dict.fromkeys([*gates, *self.left_pins, *self.right_pins]))

    @property
    def drop_v(self) -> float:
        """What the driver keeps for itself."""
        return 2.0 if self.driver == "l298n" else 0.0

    def rated_power(self, supply_v: float) -> float:
        """The share of full power that gives a motor its rated voltage. It may be above 1."""
        return self.rated_v / max(supply_v - self.drop_v, 1)


class Encoders(Table):
    left_pins: Pins
    right_pins: Pins

    @model_validator(mode="after")
    def _alike(self) -> Self:
        if len(self.left_pins) != len(self.right_pins):
            raise ValueError("both wheels have two channels, or both have one")
        return self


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
    no_floor: Level = "high"


class Cliffs(Table):
    left: Cliff
    right: Cliff


class Rover(Table):
    """Checks across tables belong to the later one's field, so that other faults hide none."""

    version: Version
    body: Body
    wheels: Wheels
    pace: Pace
    board: Board
    motors: Motors
    battery: Battery | None = None
    gyro: Gyro | None = None
    encoders: Encoders | None = Field(None, validate_default=True)
    cliffs: Cliffs | None = None
    sensors: dict[SensorName, Sensor]

    @property
    def numbered(self) -> dict[int, Sensor]:
        """The sensors that it has, by their places in the state."""
        return {SENSOR_NAMES.index(name): sensor for name, sensor in self.sensors.items()}

    @property
    def twins(self) -> dict[int, int] | None:
        """Each sensor's mirror image, which may be itself; or None if some sensor has none."""
        sensors, last = self.numbered, len(SENSOR_NAMES) - 1
        twins = {
            number: last - number if last - number in sensors else number for number in sensors
        }
        symmetric = all(
            sensors[one].kind == sensors[other].kind
            and abs(sensors[one].aim_deg + sensors[other].aim_deg) < _ALIKE_DEG
            and abs(sensors[one].position_deg + sensors[other].position_deg) < _ALIKE_DEG
            for one, other in twins.items()
        )
        return twins if symmetric else None

    @property
    def channels(self) -> int:
        """Of each encoder: 2, 1 or 0."""
        return len(self.encoders.left_pins) if self.encoders else 0

    @property
    def has_fine_encoders(self) -> bool:
        return self.channels == 2 and max(self.wheels.count_m) <= _FINE_COUNT_M

    @property
    def cliffs_m(self) -> list[complex]:
        """Where the left and the right cliff sensor look, as `Body.rim_m`."""
        return [self.body.rim_m(each.position_deg) for _, each in self.cliffs or ()]

    @field_validator("pace")
    @classmethod
    def _within_top_speed(cls, pace: Pace, so_far: ValidationInfo) -> Pace:
        fastest, wheels = pace.fastest_wheel_m_s, so_far.data.get("wheels")
        if wheels and fastest > wheels.top_speed_m_s + 1e-9:
            raise ValueError(f"asks {fastest:g} m/s of a wheel, above wheels.top_speed_m_s")
        return pace

    @field_validator("encoders")
    @classmethod
    def _can_tell_turns(cls, encoders: Encoders | None, so_far: ValidationInfo) -> Encoders | None:
        if not encoders and so_far.data.get("gyro", "faulty") is None:
            raise ValueError("missing; with no [gyro] either, it could not tell how far it turns")
        wheels = so_far.data.get("wheels")
        if encoders and wheels and "counts_per_turn" not in wheels.model_fields_set:
            raise ValueError("need wheels.counts_per_turn")
        return encoders

    @field_validator("sensors")
    @classmethod
    def _can_stop(cls, sensors: dict[str, Sensor]) -> dict[str, Sensor]:
        if not any(sensor.alarm_m for sensor in sensors.values()):
            raise ValueError("no sensor has a reflex_m, so nothing would stop the rover")
        return {name: sensors[name] for name in SENSOR_NAMES if name in sensors}
