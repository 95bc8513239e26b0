"""A rover in the integers that the core and the firmware work in."""

import cmath
import math
from typing import Any

from trundle.rover.description import FULL_CHARGE, GYRO_COUNTS, Rover
from trundle.rover.sensors import PAD, Sensor
from trundle_core import beams, gyro, motion, odometry, recall, sensing, speed

_PWM_HZ, _L298N_PWM_HZ = 20_000, 2_000  # it switches slowly
_MOVING_M = 0.003  # a wheel that has rolled this far is not stalled
_STALL_SLOTS = 12  # beyond those that it takes to reach its speed
_LEAST_PING_SLOTS = 3  # so that a clone's long time-out is not taken for a dead sensor
_STRAIGHT_DEG, _AHEAD_DEG, _ASIDE_DEG = 5, 15, 60  # of a sensor's aim
_STEADY_COUNT_M = 0.001  # coarser counts would shake the speed loop, so it heeds them less
_PROPORTIONAL = 700  # as a rate
_MARGIN_M, _LEAD_M = 0.02, 0.1  # of the disc that the reflex keeps clear of marks
_WIDE_MARK_M = 0.25  # beyond this, a wide beam tells too little of where a thing is
_SLOT_S = sensing.SLOT_MS / 1000


def core_setup(rover: Rover) -> dict[str, Any]:
    """The argument of `controller.create`."""
    (left_m, right_m), motors = rover.wheels.count_m, rover.motors
    count_turns = rover.gyro.scale * _SLOT_S / GYRO_COUNTS / 360 if rover.gyro else 0
    return {
        "sensing": {
            "schedule": _schedule(rover),
            "sensors": [_sensing(rover, number) for number in range(sensing.SENSORS)],
            "ways": [_way_bits(rover, side) for side in (-1, 1)],
            "bumpers": [_bumper_bits(rover, side) for side in (1, -1)],
        },
        "odometry": {
            "left_count_nm": round(left_m * 1e9),
            "right_count_nm": round(right_m * 1e9),
            "track_um": round(rover.body.track_m * 1e6),
        },
        "beams": {"mounts": [_mount(rover, number) for number in range(sensing.SENSORS)]},
        "recall": {
            "radius_mm": milli(rover.body.radius_m + _MARGIN_M),
            "lead_mm": milli(_LEAD_M),
            "beams": [_recall(rover, number) for number in range(sensing.SENSORS)],
        },
        "motion": {"arcs": _arcs(rover)},
        "gyro": {
            "scale": round(count_turns * odometry.FINE_TURN * 2**gyro.SCALE_BITS),
            "trust": gyro.CHECKED if rover.has_fine_encoders else gyro.LEADING,
        },
        "speed": {
            "motors": _motors(rover),
            "channels": rover.channels,
            "rated": milli(motors.rated_power(motors.supply_v)),
            "most": milli(min(motors.rated_power(motors.supply_v * FULL_CHARGE), 1)),
        },
    }


def milli(value: float) -> int:
    return round(value * 1000)


def sweep_s(rover: Rover) -> float:
    """How long it takes to read every sensor."""
    schedule = _schedule(rover)
    fewest = min(sum(due >> number & 1 for due in schedule) for number in rover.numbered)
    return len(schedule) / fewest * _SLOT_S


def _sensing(rover: Rover, number: int) -> tuple[int, ...]:
    if not (sensor := rover.numbered.get(number)):
        return (0,) * sensing.SENSOR.size
    kind = sensor.traits
    # One that looks straight ahead, and has no twin, says nothing of which side has more room.
    lone = (
        abs(sensor.aim_deg) < _STRAIGHT_DEG and sensing.SENSORS - 1 - number not in rover.numbered
    )
    sure_m = kind.sure_m(sensor) if kind.measures else 0
    return sensing.SENSOR(
        recess_mm=milli(sensor.recess_m),
        filtered=int(kind.loses_readings),
        reflex_mm=milli(sensor.alarm_m),
        sure_mm=milli(sure_m - sensor.recess_m) if sure_m else sensing.FAR_MM,
        side=0 if lone else 1 if number < sensing.SENSORS // 2 else -1,
    )


def _way_bits(rover: Rover, side: int) -> int:
    """The state's bits for the sensors that look half left (1) or half right (-1).

    If none of them is sure to see a slanting wall, it is a value that no state holds.
    """
    looking = {
        n: each
        for n, each in rover.numbered.items()
        if _AHEAD_DEG < side * each.aim_deg <= _ASIDE_DEG
    }
    return sum(map(sensing.very_far, looking)) if any(map(_sees_slants, looking.values())) else -1


def _sees_slants(sensor: Sensor) -> bool:
    return sensor.traits.measures and sensor.traits.sure_m(sensor) > 0


def _bumper_bits(rover: Rover, side: int) -> int:
    """One in the middle counts as on the left. One behind the axle is no reason to back off."""
    return sum(
        1 << number
        for number, sensor in rover.numbered.items()
        if sensor.traits.senses_by == PAD
        and abs(sensor.position_deg) <= 90
        and (sensor.position_deg >= 0) == (side > 0)
    )


def _mount(rover: Rover, number: int) -> tuple[int, ...]:
    sensor = rover.numbered.get(number)
    if not sensor or not sensor.traits.measures:
        return beams.MOUNT(ahead_mm=0, left_mm=0, aim=0, narrow_mm=beams.NONE)
    face = rover.body.face_m(sensor)
    return beams.MOUNT(
        ahead_mm=milli(face.real),
        left_mm=milli(face.imag),
        aim=angle(sensor.aim_deg),
        narrow_mm=milli(sensor.traits.sure_m(sensor)),
    )


def _recall(rover: Rover, number: int) -> tuple[int, ...]:
    if not (sensor := rover.numbered.get(number)):
        return (0,) * recall.BEAM.size
    edge = rover.body.rim_m(sensor.position_deg)
    way = cmath.rect(2**odometry.SINE_BITS, math.radians(sensor.aim_deg))
    sure_mm = milli(sensor.traits.sure_m(sensor))
    return recall.BEAM(
        ahead_mm=milli(edge.real),
        left_mm=milli(edge.imag),
        cosine=round(way.real),
        sine=round(way.imag),
        kept_mm=sure_mm,
        # A sonar's mark is vague, and worth its false alarms only when rounding corners closely.
        kept_with_goal_mm=sure_mm or milli(_WIDE_MARK_M) * sensor.traits.measures,
    )


def angle(degrees: float) -> int:
    """As odometry's."""
    return round(degrees % 360 / 360 * odometry.TURN) % odometry.TURN


def _schedule(rover: Rover) -> list[int]:
    """Sonars take turns. Of the others, those that guard the rover are read in the last slot of a
    sweep, just before a decision."""
    every = {n: sensor.traits.read_every_slots for n, sensor in rover.numbered.items()}
    turns = [1 << number for number, slots in every.items() if not slots]
    turns += [0] * (_LEAST_PING_SLOTS - len(turns) if turns else 1)
    schedule = turns * (math.lcm(len(turns), *filter(None, every.values())) // len(turns))
    for number, slots in every.items():
        first = (slots or 1) - 1 if rover.numbered[number].alarm_m else 0
        for slot in range(first, len(schedule), slots) if slots else ():
            schedule[slot] |= 1 << number
    return schedule


def _arcs(rover: Rover) -> list[tuple[int, ...]]:
    """Forward speed, swing and closing angle for each of the core's actions."""
    pace = rover.pace
    lag_s2_m = 1 / (2 * rover.wheels.acceleration_m_s2)

    def arc(forward_m_s: float, swing_m_s: float = 0, radians: float = 0) -> tuple[int, ...]:
        forward, swing = milli(forward_m_s), milli(swing_m_s)
        return motion.ARC(
            forward_mm_s=forward, swing_mm_s=swing, angle=angle(math.degrees(radians))
        )

    def turn(forward_m_s: float, degrees: int) -> tuple[int, ...]:
        # It goes on turning while each wheel gets back to the speed ahead, and the end of the
        # arc is seen half a slot late on average.
        inner, outer = (pace.ahead_m_s - forward_m_s + way * pace.swing_m_s for way in (1, -1))
        lead_m = (inner * abs(inner) - outer * abs(outer)) * lag_s2_m
        coast = (lead_m + pace.swing_m_s * sensing.SLOT_MS / 1000) / rover.body.track_m
        closing = max(math.radians(abs(degrees)) - coast, math.radians(5))
        return arc(forward_m_s, math.copysign(pace.swing_m_s, degrees), closing)

    return [
        arc(pace.ahead_m_s),
        turn(pace.turn30_m_s, -30),
        turn(pace.turn60_m_s, -60),
        turn(pace.turn30_m_s, 30),
        turn(pace.turn60_m_s, 60),
        arc(0, pace.spin_m_s),
        arc(0, -pace.spin_m_s),
        arc(0),
        arc(-pace.spin_m_s, pace.spin_m_s / 2),
    ]


def _motors(rover: Rover) -> list[tuple[int, ...]]:
    wheels = rover.wheels
    step_m_s = wheels.acceleration_m_s2 * _SLOT_S
    dead_bands = wheels.left_dead_band, wheels.right_dead_band
    return [
        speed.MOTOR(
            count_mm_s=milli(count_m / _SLOT_S * 2**speed.COUNT_BITS),
            proportional=round(_PROPORTIONAL * min(_STEADY_COUNT_M / count_m, 1)),
            dead_band=milli(dead_band),
            top_mm_s=milli(wheels.top_speed_m_s),
            step_mm_s=milli(step_m_s),
            moving=milli(max(_MOVING_M, 1.5 * count_m) / _SLOT_S),
            stall_slots=_STALL_SLOTS + math.ceil(rover.pace.fastest_wheel_m_s / step_m_s),
        )
        for count_m, dead_band in zip(wheels.count_m, dead_bands, strict=True)
    ]


def hardware_setup(rover: Rover) -> dict[str, Any]:
    """The argument of the firmware's `Hardware`."""
    battery, cliffs, motors = rover.battery, rover.cliffs, rover.motors
    inputs = [*motors.left_pins, *motors.right_pins]
    levels = [int(level == "high") for level in motors.forward]
    return {
        "led_pin": rover.board.led_pin,
        "button_pin": rover.board.button_pin,
        "motors": {
            "enable_pins": motors.enable_pins,
            "pwm_pins": motors.pwm_pins if motors.has_direction_pins else inputs,
            "directions": list(zip(inputs, levels, strict=True))
            if motors.has_direction_pins
            else [],
            "pwm_hz": _L298N_PWM_HZ if motors.driver == "l298n" else _PWM_HZ,
        },
        "encoders": [pins for _, pins in rover.encoders or ()] or [[], []],
        "gyro": rover.gyro and [rover.gyro.sda_pin, rover.gyro.scl_pin],
        "cliffs": [[each.pin, int(each.no_floor == "high")] for _, each in cliffs or ()],
        "sensors": [_driver(rover.numbered.get(number)) for number in range(sensing.SENSORS)],
        "battery": battery
        and {
            "pin": battery.pin,
            "mv_per_v": milli(battery.divider),
            "low_mv": milli(battery.low_v),
            "rated_mv": milli(rover.motors.rated_v),
            "drop_mv": milli(rover.motors.drop_v),
        },
    }


def _driver(sensor: Sensor | None) -> dict[str, Any] | None:
    if not sensor:
        return None
    module, setup = sensor.traits.driver(sensor)
    return {"driver": module, "pin": sensor.pin, **setup}
