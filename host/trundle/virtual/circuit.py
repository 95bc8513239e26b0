"""What is wired to the chip's pins: motors, encoders, sensors, gyro, button and battery."""

import math
import struct
from random import Random

from trundle.compiled import Record, compiled
from trundle.grounds import Ground, Pose
from trundle.rover import Rover
from trundle.sim import body as bodies
from trundle.sim.noise import Noise
from trundle.sim.scene import Scene, scene_of
from trundle.virtual import drivetrain
from trundle.virtual.faults import Faults
from trundle.virtual.mpu6050 import Mpu6050
from trundle.virtual.rangers import IR_UPDATE_US, Rangers
from trundle.virtual.standins import bus
from trundle_core import sensing

_FULL_DUTY = 65535
_ADC_LEAST_MV = 142
_ADC_MOST_MV = 3150
_SHORTEST_STEP_US = 500
_BROWN_OUT = 0.57  # of the battery's nominal voltage: below it, the regulators drop out
_FOOTINGS = {None: drivetrain.ROLLING, "fast": drivetrain.HELD, "on a rug": drivetrain.ON_A_RUG}


class Circuit:
    """`rover` is the truth here. The firmware knows only what was deployed to it."""

    def __init__(self, rover: Rover, ground: Ground, noise: Noise) -> None:
        self.rover, self.faults, self.noise = rover, Faults(), noise
        self.duties = dict.fromkeys(range(bus.PINS), 0)  # a plain output is 0 or _FULL_DUTY
        self.pwm_pins: set[int] = set()
        self.button_down = self.browned_out = False
        self.hand_m_s: tuple[float, float] | None = None  # each wheel's, while a person moves it
        self.lifted = False  # on a stand: the wheels turn, and the rover stays
        self.misuses: list[str] = []  # what firmware must never do
        self.path: list[tuple[int, float, float, float]] | None = None  # kept if it is a list
        self.contact_us: int | None = None
        self.body = bodies.make_body(rover, noise)
        self.rangers = Rangers(rover, self.faults, lambda n: _read(self._scene, self.body, n))
        self.gyro: Mpu6050 | None = None
        if rover.gyro:
            self.gyro = Mpu6050(
                rover.gyro, self.faults, lambda: _gyro(self.body, self._train["filtered_rate"])
            )
        self._counters = [([0], 0, 0, 0)] * 2  # which totals, wheel, direction and starting count
        self.wheel_counts, self._edges = [0, 0], [0, 0]  # with their direction, and without
        self._now_us = self._moved_us = 0
        self._pins = bytearray(bus.SNAPSHOT_BYTES - bus.LEVELS_AT)
        self._moving, self._has_enable_pins = False, bool(rover.motors.enable_pins)
        self.ground = ground

    def place(self, pose: Pose, seed: int, ground: Ground | None = None) -> None:
        """Carry the rover somewhere, and draw its noise anew."""
        self.furnish(ground or self.ground)
        bodies.place(self.body, 0.0, 0.0, 0.0, seed)
        self.rangers.random = Random(seed)
        self._train = drivetrain.draw_train(self.rover, self.noise, Random(-1 - seed))
        self._drawn_v = float(self._train["drawn_v"])
        self._conditions: drivetrain.Conditions | None = None
        self.stand(pose)

    def stand(self, pose: Pose) -> None:
        x_m, y_m, heading_deg = map(float, pose)
        bodies.stand(self.body, x_m, y_m, heading_deg)
        self._ir_due_us, self.contact_us = self._now_us, None
        if self.path is not None:
            self.path = [(self._now_us, x_m, y_m, math.radians(heading_deg))]

    def furnish(self, ground: Ground) -> None:
        self.ground, self._scene = ground, scene_of(ground)

    @property
    def battery_v(self) -> float:
        """At its terminals."""
        if self._moving:
            return float(self._train["terminal_v"])
        return self.faults.battery_v or self._drawn_v

    @property
    def pose(self) -> Pose:
        return Pose(self.body["x"], self.body["y"], math.degrees(self.body["heading"]))

    @property
    def enabled(self) -> bool:
        """Whether either bridge is on. One with no pin to enable it is on while it has an input."""
        motors = self.rover.motors
        return any(self.duties[pin] for pin in motors.enable_pins or motors.pwm_pins or motors.pins)

    def powers(self) -> tuple[float, float]:
        """Each motor's drive, from -1 to 1."""
        motors, duties = self.rover.motors, self.duties
        if motors.enable_pin is not None and not duties[motors.enable_pin]:
            return 0.0, 0.0
        sides = [motors.left_pins, motors.right_pins]
        if motors.has_direction_pins:
            ahead = [level == "high" for level in motors.forward]
            drives = [
                1.0 if bool(duties[pin]) == ahead[side] else -1.0
                for side, (pin,) in enumerate(sides)
            ]
        else:
            drives = [(duties[one] - duties[other]) / _FULL_DUTY for one, other in sides]
        for side, pin in enumerate(motors.pwm_pins or ()):
            drives[side] *= duties[pin] / _FULL_DUTY
        return drives[0], drives[1]

    def output(self, pin: int, level: int) -> None:
        falling = self.duties[pin] and not level
        self.duties[pin] = _FULL_DUTY * level
        self.pwm_pins.discard(pin)
        if falling:
            if self.rangers.trigger(pin, self._now_us):
                self.misuses.append(f"triggered GPIO {pin} while its echo was high")
            if self.gyro:
                self.gyro.pulse(pin)
        elif level and pin in self.rover.motors.enable_pins and any(self.powers()):
            self.misuses.append("enabled the motors with power already set")

    def pwm(self, pin: int, duty: int) -> None:
        self.duties[pin] = duty
        self.pwm_pins.add(pin)

    def count(self, unit: int, *pins: int) -> None:
        """Count on two channels, or on the first alone if the second is NO_PIN."""
        self._counters[unit], pins = ([0], 0, 0, 0), tuple(pin for pin in pins if pin != bus.NO_PIN)
        for wheel, (_, wired) in enumerate(self.rover.encoders or ()):
            if set(pins) == set(wired):
                totals = self.wheel_counts if len(pins) == 2 else self._edges
                self._counters[unit] = (totals, wheel, 1 if pins == wired else -1, totals[wheel])

    def counts(self) -> list[int]:
        return [(totals[wheel] - start) * sign for totals, wheel, sign, start in self._counters]

    def echo_on(self, pin: int) -> tuple[int, int]:
        """When the latest pulse on a pin rises and falls."""
        return self.rangers.sonars[pin].echo() if pin in self.rangers.sonars else (0, 0)

    def advance(self, now_us: int) -> None:
        self._now_us = now_us = max(now_us, self._now_us)
        began_us, train, faults = self._moved_us, self._train, self.faults
        if now_us - began_us < _SHORTEST_STEP_US:
            return
        self._moved_us, powers = now_us, self.powers()
        if not (any(powers) or self._moving or self.hand_m_s):
            return
        footing = drivetrain.HELD if self.lifted else _FOOTINGS[faults.beached]
        conditions = drivetrain.Conditions(
            footing=drivetrain.BY_HAND if self.hand_m_s else footing,
            enabled=self.enabled or not self._has_enable_pins,
            hand_m_s=self.hand_m_s or (0, 0),
            jammed=(faults.jammed_wheel == "left", faults.jammed_wheel == "right"),
            battery_v=faults.battery_v or self._drawn_v,
            battery_ohm=faults.battery_ohm,
            drag=faults.drag,
            gyro_lag_s=self.gyro.lag_s if self.gyro else 1e-6,
        )
        if conditions != self._conditions:  # they seldom change, and a record is slow to write
            self._conditions = conditions
            for name, value in conditions._asdict().items():
                train[name] = value
        body, seconds = self.body, (now_us - began_us) / 1e6
        *rolled, self._moving = drivetrain.run(self._scene, body, train, *powers, seconds)
        if train["footing"] != conditions.footing:
            faults.beached = self._conditions = None  # it has backed off the rug
        for wheel, counts in enumerate(rolled):
            self.wheel_counts[wheel] += counts
            self._edges[wheel] += abs(counts)
        self.browned_out |= train["lowest_v"] < _BROWN_OUT * self.rover.motors.supply_v
        if body["contact"] and self.contact_us is None:
            self.contact_us = now_us
        if self.path is not None:
            if not self._moving:
                self.path.append((began_us, *self.path[-1][1:]))
            self.path.append((now_us, body["x"], body["y"], body["heading"]))

    def inputs(self) -> bytearray:
        """Each pin's level, then each pin's voltage, as a snapshot holds them."""
        pins, now_us = self._pins, self._now_us
        pins[self.rover.board.button_pin] = not self.button_down
        for pin, part in self.rangers.by_pin.items():
            driven = part.level(now_us)
            pins[pin] = bus.UNDRIVEN if driven is None else driven
        if self.rover.cliffs:
            bits = sensing.BOTH_CLIFFS if self.lifted else _cliffs(self._scene, self.body)
            for side, (name, cliff) in enumerate(self.rover.cliffs):
                fault = self.faults.sensors.get(f"{name}_cliff")
                level = bits >> side & 1 == (cliff.no_floor == "high") or fault == "stuck high"
                pins[cliff.pin] = bus.UNDRIVEN if fault == "unplugged" else level
        if now_us >= self._ir_due_us:
            self._ir_due_us = now_us + IR_UPDATE_US - (now_us - self._ir_due_us) % IR_UPDATE_US
            for pin, part in self.rangers.by_pin.items():
                if (millivolts := part.millivolts()) is not None:
                    self._set_voltage(pin, millivolts)
            if battery := self.rover.battery:
                self._set_voltage(battery.pin, 1000 * self.battery_v / battery.divider)
        return pins

    def _set_voltage(self, pin: int, millivolts: float) -> None:
        measured = min(max(round(millivolts), _ADC_LEAST_MV), _ADC_MOST_MV)
        struct.pack_into("<H", self._pins, bus.PINS + 2 * pin, measured)


@compiled
def _read(scene: Scene, body: Record, number: int) -> int:
    return bodies.read(scene, body, number)


@compiled
def _cliffs(scene: Scene, body: Record) -> int:
    return bodies.cliffs(scene, body)


@compiled
def _gyro(body: Record, turn_rate: float) -> float:
    return bodies.gyro_deg_s(body, turn_rate)
