"""A rover in the integers that the core and the firmware work in."""

import math
from typing import Any

from trundle.rover.description import FULL_CHARGE, GYRO_COUNTS, Rover, Sensor
from trundle_core import beams, gyro, motion, odometry, sensing, speed

_PWM_HZ = {"tb6612": 20_000, "drv8833": 20_000, "l298n": 2_000}  # the L298N switches slowly
_MOVING_M = 0.003  # a wheel that has rolled this far is not stalled
_STALL_SLOTS = 12  # beyond those that it takes to reach its speed
_SURE_IR_M = 0.75  # from its face
_SLOT_S = sensing.SLOT_MS / 1000


def core_setup(rover: Rover) -> dict[str, Any]:
    """The argument of `controller.create`."""
    sensors = rover.sensors.values()
    (left_m, right_m), motors = rover.wheels.count_m, rover.motors
    count_turns = rover.gyro.scale * _SLOT_S / GYRO_COUNTS / 360 if rover.gyro else 0
    return {
        "sensing": {
            "schedule": _schedule(rover),
            "recess_mm": [milli(sensor.recess_m) for sensor in sensors],
            "filtered": [int(sensor.is_sonar) for sensor in sensors],
            "reflex_mm": [milli(sensor.reflex_m) for sensor in sensors],
            "sure_mm": [
                sensing.FAR_MM if each.is_sonar else milli(_SURE_IR_M - each.recess_m)
                for each in sensors
            ],
        },
        "odometry": {
            "left_count_nm": round(left_m * 1e9),
            "right_count_nm": round(right_m * 1e9),
            "track_um": round(rover.body.track_m * 1e6),
        },
        "beams": {"mounts": [_mount(rover, sensor) for sensor in sensors]},
        "motion": {"arcs": _arcs(rover)},
        "gyro": {"scale": round(count_turns * odometry.FINE_TURN * 2**gyro.SCALE_BITS)},
        "speed": {
            "motors": _motors(rover),
            "rated": milli(motors.rated_power(motors.supply_v)),
            "most": milli(min(motors.rated_power(motors.supply_v * FULL_CHARGE), 1)),
        },
    }


def milli(value: float) -> int:
    return round(value * 1000)


def sweep_s(rover: Rover) -> float:
    """How long it takes to read every sensor."""
    return len(_schedule(rover)) * sensing.SLOT_MS / 1000


def _mount(rover: Rover, sensor: Sensor) -> tuple[int, ...]:
    face = sensor.face_m(rover.body.radius_m)
    return beams.MOUNT(
        ahead_mm=milli(face.real),
        left_mm=milli(face.imag),
        aim=angle(sensor.aim_deg),
        narrow_mm=0 if sensor.is_sonar else milli(_SURE_IR_M),
    )


def angle(degrees: float) -> int:
    """As odometry's."""
    return round(degrees % 360 / 360 * odometry.TURN) % odometry.TURN


def _schedule(rover: Rover) -> list[int]:
    """Sonars take turns. An IR sensor's output changes every 38 ms, so every other slot will do.

    Those that guard the rover are read in the last slot of a sweep, just before a decision.
    """
    sensors = list(enumerate(rover.sensors.values()))
    sonars = [1 << number for number, sensor in sensors if sensor.is_sonar] or [0]
    infrared = [0, 0]
    for number, sensor in sensors:
        if not sensor.is_sonar:
            infrared[sensor.reflex_m > 0] |= 1 << number
    slots = range(math.lcm(len(sonars), 2))
    return [sonars[slot % len(sonars)] | infrared[slot % 2] for slot in slots]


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
    battery, cliffs = rover.battery, rover.cliffs
    return {
        "led_pin": rover.board.led_pin,
        "button_pin": rover.board.button_pin,
        "motors": {
            "enable_pin": rover.motors.enable_pin,
            "pins": [*rover.motors.left_pins, *rover.motors.right_pins],
            "pwm_hz": _PWM_HZ[rover.motors.driver],
        },
        "encoders": [rover.encoders.left_pins, rover.encoders.right_pins],
        "gyro": rover.gyro and [rover.gyro.sda_pin, rover.gyro.scl_pin],
        "cliffs": [[each.pin, int(each.no_floor == "high")] for _, each in cliffs or ()],
        "sensors": [_sensor_setup(sensor) for sensor in rover.sensors.values()],
        "battery": battery
        and {
            "pin": battery.pin,
            "mv_per_v": milli(battery.divider),
            "low_mv": milli(battery.low_v),
            "rated_mv": milli(rover.motors.rated_v),
            "drop_mv": milli(rover.motors.drop_v),
        },
    }


def _sensor_setup(sensor: Sensor) -> dict[str, int | None]:
    if sensor.is_sonar:
        return {
            "pin": sensor.pin,
            "trigger_pin": sensor.trigger_pin,
            "mm_per_m": milli(sensor.scale),
            "offset_mm": milli(sensor.offset_m),
        }
    return {
        "pin": sensor.pin,
        "gain_mv_mm": round(sensor.gain_v_m * 1e6),
        "floor_mv": milli(sensor.floor_v),
        "dead_below_mv": milli(sensor.dead_below_v),
    }
