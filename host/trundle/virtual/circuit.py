"""What is wired to the chip's pins: motors, encoders, sensors, button and battery."""

import math
import random
import struct
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record, compiled
from trundle.grounds import Ground, Pose
from trundle.rover import SENSOR_NAMES, Rover
from trundle.sim import body as bodies
from trundle.sim.scene import Scene, scene_of
from trundle.virtual.standins import bus
from trundle_core import sensing

SensorFault = Literal["unplugged", "stuck high", "slow clone"]

_FULL_DUTY = 65535
_ECHO_DELAY_US = 450
_NO_ECHO_US = 38_000
_CLONE_NO_ECHO_US = 180_000
_CLONE_GHOST_CHANCE = 0.3
_US_PER_MM = 5.8
_IR_UPDATE_US = 38_300
_IR_PEAK_MV = 3100
_ADC_LEAST_MV = 100
_ADC_MOST_MV = 3150


@dataclass
class Faults:
    """Change these at any time."""

    sensors: dict[str, SensorFault] = field(default_factory=dict)
    jammed_wheel: Literal["left", "right"] | None = None
    battery_v: float = 7.4
    write_stall_s: float = 0  # as native USB does when the host is not reading


class Circuit:
    """`rover` is the truth here. The firmware knows only what was deployed to it."""

    def __init__(self, rover: Rover, ground: Ground, noise: bodies.Noise) -> None:
        self.rover, self.faults = rover, Faults()
        self.duties = dict.fromkeys(range(bus.PINS), 0)  # a plain output is 0 or _FULL_DUTY
        self.pwm_pins: set[int] = set()
        self.button_down = False
        self.lifted = False  # on a stand: the wheels turn, and the rover stays
        self.misuses: list[str] = []  # what firmware must never do
        self.path: list[tuple[int, float, float, float]] | None = None  # kept if it is a list
        self.contact_us: int | None = None
        self.body = bodies.make_body(rover, noise)
        self._sensors = list(rover.sensors.values())
        self._echoes = {n: (0, 0) for n, sensor in enumerate(self._sensors) if sensor.is_sonar}
        self._timed_out: set[int] = set()
        self._counters = [(0, 0, 0), (0, 0, 0)]  # wheel, direction and starting count
        self.wheel_counts = [0, 0]
        self._now_us = 0
        self._state = np.zeros(_STATE_SIZE)
        self._pins = bytearray(bus.SNAPSHOT_BYTES - bus.LEVELS_AT)
        self._moving = False
        self.ground = ground

    def place(self, pose: Pose, seed: int, ground: Ground | None = None) -> None:
        """Carry the rover somewhere, and draw its noise anew."""
        self.ground = ground or self.ground
        self._scene = scene_of(self.ground)
        x_m, y_m, heading_deg = map(float, pose)
        bodies.place(self.body, x_m, y_m, heading_deg, seed)
        self._random = random.Random(seed)
        self._ir_due_us, self.contact_us = self._now_us, None
        if self.path is not None:
            self.path = [(self._now_us, x_m, y_m, math.radians(heading_deg))]

    @property
    def pose(self) -> Pose:
        return Pose(self.body["x"], self.body["y"], math.degrees(self.body["heading"]))

    @property
    def enabled(self) -> bool:
        return self.duties[self.rover.motors.enable_pin] > 0

    def powers(self) -> tuple[float, float]:
        """Each motor's drive, from -1 to 1."""
        if not self.enabled:
            return 0, 0
        duty, motors = self.duties, self.rover.motors
        left, right = (duty[a] - duty[b] for a, b in (motors.left_pins, motors.right_pins))
        return left / _FULL_DUTY, right / _FULL_DUTY

    def output(self, pin: int, level: int) -> None:
        falling = self.duties[pin] and not level
        self.duties[pin] = _FULL_DUTY * level
        self.pwm_pins.discard(pin)
        if falling:
            for number in self._echoes:
                if self._sensors[number].trigger_pin == pin:
                    self._ping(number)
        elif level and pin == self.rover.motors.enable_pin and any(self.powers()):
            self.misuses.append("enabled the motors with power already set")

    def pwm(self, pin: int, duty: int) -> None:
        self.duties[pin] = duty
        self.pwm_pins.add(pin)

    def count(self, unit: int, *pins: int) -> None:
        self._counters[unit] = (0, 0, 0)
        for wheel, wired in enumerate(
            (self.rover.encoders.left_pins, self.rover.encoders.right_pins)
        ):
            if set(pins) == set(wired):
                self._counters[unit] = (wheel, 1 if pins == wired else -1, self.wheel_counts[wheel])

    def counts(self) -> list[int]:
        return [(self.wheel_counts[wheel] - start) * sign for wheel, sign, start in self._counters]

    def echo_on(self, pin: int) -> tuple[int, int]:
        """When the latest pulse on a pin rises and falls."""
        for number, pulse in self._echoes.items():
            if self._sensors[number].pin == pin:
                stuck = self.faults.sensors.get(SENSOR_NAMES[number]) == "stuck high"
                return (0, 2**62) if stuck else pulse
        return 0, 0

    def advance(self, now_us: int) -> None:
        elapsed_s, self._now_us = (now_us - self._now_us) / 1e6, now_us
        left, right = self.powers()
        if not (left or right or self._moving) or not elapsed_s:
            return
        wheels = self.rover.wheels
        left = self._speed("left", left, wheels.left_dead_band)
        right = self._speed("right", right, wheels.right_dead_band)
        _roll(self._scene, self.body, left, right, elapsed_s, self.lifted, self._state)
        x_m, y_m, heading, left_counts, right_counts, contact, speed = self._state.tolist()
        self.wheel_counts[0] += int(left_counts)
        self.wheel_counts[1] += int(right_counts)
        if contact and self.contact_us is None:
            self.contact_us = now_us
        if self.path is not None:
            if not self._moving:
                self.path.append((now_us - round(elapsed_s * 1e6), *self.path[-1][1:]))
            self.path.append((now_us, x_m, y_m, heading))
        self._moving = speed > 0

    def inputs(self) -> bytearray:
        """Each pin's level, then each pin's voltage, as a snapshot holds them."""
        pins, faults = self._pins, self.faults.sensors
        pins[self.rover.board.button_pin] = not self.button_down
        for number, (rise_us, fall_us) in self._echoes.items():
            stuck = bool(faults) and faults.get(SENSOR_NAMES[number]) == "stuck high"
            pins[self._sensors[number].pin] = stuck or rise_us <= self._now_us < fall_us
        if self._now_us >= self._ir_due_us:
            self._ir_due_us = (
                self._now_us + _IR_UPDATE_US - (self._now_us - self._ir_due_us) % _IR_UPDATE_US
            )
            for number, sensor in enumerate(self._sensors):
                if not sensor.is_sonar:
                    self._set_voltage(sensor.pin, self._ir_mv(number))
            if battery := self.rover.battery:
                self._set_voltage(battery.pin, 1000 * self.faults.battery_v / battery.divider)
        return pins

    def _speed(self, side: str, power: float, dead_band: float) -> float:
        if side == self.faults.jammed_wheel:
            return 0.0
        share = max(abs(power) - dead_band, 0) / (1 - dead_band)
        return math.copysign(share * self.rover.wheels.top_speed_m_s, power)

    def _ping(self, number: int) -> None:
        sensor, name = self._sensors[number], SENSOR_NAMES[number]
        fault = self.faults.sensors.get(name)
        if self.echo_on(sensor.pin)[1] > self._now_us:
            self.misuses.append(f"triggered {name} while its echo was high")
            return
        if fault == "unplugged":
            return
        reading_mm = _read(self._scene, self.body, number)
        if number in self._timed_out and self._random.random() < _CLONE_GHOST_CHANCE:
            reading_mm = self._random.randint(50, 90)
        self._timed_out.discard(number)
        width_us = round(max(reading_mm - 1000 * sensor.offset_m, 1) / sensor.scale * _US_PER_MM)
        if reading_mm == sensing.NOTHING:
            width_us = _CLONE_NO_ECHO_US if fault == "slow clone" else _NO_ECHO_US
            if fault == "slow clone":
                self._timed_out.add(number)
        rise_us = self._now_us + _ECHO_DELAY_US
        self._echoes[number] = rise_us, rise_us + width_us

    def _ir_mv(self, number: int) -> float:
        sensor = self._sensors[number]
        if fault := self.faults.sensors.get(SENSOR_NAMES[number]):
            return _ADC_MOST_MV if fault == "stuck high" else 0
        range_mm = max(_read(self._scene, self.body, number), 1)
        return min(1e6 * sensor.gain_v_m / range_mm + 1000 * sensor.floor_v, _IR_PEAK_MV)

    def _set_voltage(self, pin: int, millivolts: float) -> None:
        measured = min(max(round(millivolts), _ADC_LEAST_MV), _ADC_MOST_MV)
        struct.pack_into("<H", self._pins, bus.PINS + 2 * pin, measured)


_STATE_SIZE = 7


@compiled
def _read(scene: Scene, body: Record, number: int) -> int:
    return bodies.read(scene, body, number)


@compiled
def _roll(
    scene: Scene,
    body: Record,
    left_m_s: float,
    right_m_s: float,
    seconds: float,
    lifted: bool,
    state: NDArray[np.float64],
) -> None:
    steps = math.ceil(seconds / bodies.LONGEST_STEP_S)
    stand = body.x, body.y, body.heading, body.cos, body.sin
    for _ in range(steps):
        bodies.roll(scene, body, left_m_s, right_m_s, seconds / steps)
        if lifted:
            body.x, body.y, body.heading, body.cos, body.sin = stand
    state[0], state[1], state[2] = body.x, body.y, body.heading
    state[3], state[4] = bodies.take_counts(body)
    state[5], state[6] = body.contact, abs(body.left_speed) + abs(body.right_speed)
