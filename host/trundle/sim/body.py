"""The rover's body: wheels, encoders and sensors, with the errors that docs/simulator.md lists."""

import math

import numpy as np

from trundle.compiled import Record, compiled
from trundle.errors import InputError
from trundle.rover import Rover
from trundle.rover.description import GYRO_COUNTS
from trundle.rover.sensors import ECHO, PAD, PAD_M, PAD_TRAVEL_M, RAY
from trundle.sim import geometry
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.scene import IR_LISTS, SECTORS, SONAR_LISTS, Scene, Span, span
from trundle_core import gyro, sensing

LONGEST_STEP_S = sensing.SLOT_MS / 1000

_IR_BLIND_M = 0.06  # nearer than this its curve folds back, and it reads as far
_TURN_ERROR_LASTS_S = 0.24  # about one turn


_CONE_DEG = 22.5
_SILENT_DEG = 26  # a wall gives no echo to a sonar whose axis is further off its normal
_GYRO_OFFSET_DEG_S = 20  # these two are the MPU-6050's, and are there in an ideal rover too
_GYRO_NOISE_DEG_S = 0.05 * math.sqrt(3)

CONTACT, FALL = 1, 2
MISHAPS = ("", "contact", "fall")

_SENSOR = np.dtype(
    [(name, "f8") for name in ("x", "y", "built_aim", "aim", "cos", "sin", "cone", "reach")]
    + [("lists", "i8"), ("senses_by", "i8")]
)
_FIXED = ("radius", "per_track", "top_speed", "acceleration", "lag", "left_per_m", "right_per_m")
_BUILT = ("left_size", "right_size", "gyro_counts")  # the sizes are true over believed
_BOX = ("front", "tail", "side")  # 0 for a round body
_UNGOVERNED = ("dead_band", "supply", "left_friction", "right_friction")
_NOISE = tuple(f"noise_{name}" for name in vars(TYPICAL))
_POSE = ("x", "y", "heading", "cos", "sin")
_RUN = (*_POSE, "left_speed", "right_speed", "left_counts", "right_counts")
_DRAWN = ("left_scale", "right_scale", "turn_gain", "slip_gain", "redraw_s")
_SENSING = ("echo_cos", "echo_sin", "turn_rate", "gyro_gain", "gyro_offset", "gyro_drift")
_BODY = np.dtype(
    [(name, "f8") for name in (*_FIXED, *_BUILT, *_NOISE, *_RUN, *_DRAWN, *_SENSING)]
    + [(name, "f8") for name in (*_BOX, *_UNGOVERNED)]
    + [(name, "i8") for name in ("slots", "contact", "cliff_sensors", "channels")]
    + [("supports", "c16", (4,)), ("cliffs", "c16", (2,))]
    + [("random", "u8"), ("sensors", _SENSOR, (sensing.SENSORS,))]
)


def make_body(rover: Rover, noise: Noise = TYPICAL, believed: Rover | None = None) -> Record:
    """The body of `rover`, whose firmware has been told that it is `believed`."""
    if not isinstance(noise, Noise):
        raise InputError(
            f"noise is a trundle.sim.noise.Noise, such as Noise(slip=0), not {noise!r}"
        )
    believed = believed or rover
    body = np.zeros(1, _BODY)[0]
    wheels = believed.wheels
    fixed = (rover.body.radius_m, 1 / rover.body.track_m, wheels.top_speed_m_s)
    values = (
        *fixed,
        rover.wheels.acceleration_m_s2,
        0.5 / rover.wheels.acceleration_m_s2,
        *np.reciprocal(wheels.count_m),
        *np.divide(rover.wheels.count_m, wheels.count_m),
        GYRO_COUNTS / rover.gyro.scale if rover.gyro else 0,
        *vars(noise).values(),
    )
    for name, value in zip((*_FIXED, *_BUILT, *_NOISE), values, strict=True):
        body[name] = value
    body["supports"] = np.resize(rover.body.supports_m, 4)
    body["cliffs"], body["cliff_sensors"] = rover.cliffs_m or 0, len(rover.cliffs_m)
    body["front"], body["tail"], body["side"] = rover.body.box_m or (0, 0, 0)
    body["channels"] = rover.channels
    body["dead_band"] = (rover.wheels.left_dead_band + rover.wheels.right_dead_band) / 2
    for number, sensor in rover.numbered.items():
        kind, face, mount = sensor.traits, rover.body.face_m(sensor), body["sensors"][number]
        mount["x"], mount["y"] = face.real, face.imag
        mount["built_aim"], mount["reach"] = math.radians(sensor.aim_deg), kind.reach_m(sensor)
        mount["lists"] = SONAR_LISTS if kind.senses_by == ECHO else IR_LISTS
        mount["senses_by"] = kind.senses_by
    return body


@compiled
def error(body: Record) -> float:
    """An even draw from -1 to 1 (a 64-bit linear congruential generator's top bits)."""
    body.random = body.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return float(np.int64(body.random) >> 32) * 2.0**-31


@compiled
def stand(body: Record, x_m: float, y_m: float, heading_deg: float) -> None:
    body.x, body.y, body.heading = x_m, y_m, math.radians(heading_deg % 360)
    body.cos, body.sin = math.cos(body.heading), math.sin(body.heading)
    body.left_speed = body.right_speed = body.turn_rate = body.contact = 0


@compiled
def place(body: Record, x_m: float, y_m: float, heading_deg: float, seed: int) -> None:
    """Stand the rover still for a new run, and draw the errors that last throughout it."""
    body.random = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    body.random ^= body.random >> np.uint64(29)
    stand(body, x_m, y_m, heading_deg)
    body.slots = body.left_counts = body.right_counts = body.redraw_s = 0
    body.left_scale = body.left_size * (1 + body.noise_wheel_size * error(body))
    body.right_scale = body.right_size * (1 + body.noise_wheel_size * error(body))
    body.slip_gain = 1 + body.noise_slip * error(body)
    silent = math.radians(_SILENT_DEG + body.noise_silence_deg * error(body))
    body.echo_cos, body.echo_sin = math.cos(silent), math.sin(silent)
    body.gyro_gain = 1 + body.noise_gyro_scale * error(body)
    body.gyro_offset = _GYRO_OFFSET_DEG_S * error(body)
    body.gyro_drift = body.noise_gyro_drift_deg_min / 60 * error(body)
    for number in range(sensing.SENSORS):
        sensor = body.sensors[number]
        sensor.cone = math.tan(math.radians(_CONE_DEG + body.noise_cone_deg * error(body)) / 2)
        sensor.aim = (sensor.built_aim + math.radians(body.noise_aim_deg * error(body))) % math.tau
        sensor.cos, sensor.sin = math.cos(sensor.aim), math.sin(sensor.aim)
    if not body.channels:
        body.supply = 1 + body.noise_supply * error(body)
        body.left_friction, body.right_friction = _friction(body), _friction(body)


@compiled
def _friction(body: Record) -> float:
    less, more = body.noise_dead_band_less, body.noise_dead_band_more
    return float(max(body.dead_band + (more - less + (more + less) * error(body)) / 2, 0.01))


@compiled
def read(scene: Scene, body: Record, number: int) -> int:
    """One sensor's reading now, in mm from its face, or `sensing.NOTHING`."""
    sensor = body.sensors[number]
    x = body.x + sensor.x * body.cos - sensor.y * body.sin
    y = body.y + sensor.x * body.sin + sensor.y * body.cos
    sector = int((body.heading + sensor.aim) * (SECTORS / math.tau)) & (SECTORS - 1)
    first, end = span(scene, x, y, sensor.lists + sector)
    if first == end and sensor.senses_by != PAD:
        return sensing.NOTHING
    ux = sensor.cos * body.cos - sensor.sin * body.sin
    uy = sensor.cos * body.sin + sensor.sin * body.cos
    if sensor.senses_by == ECHO:
        cone = sensor.cone, body.echo_cos, body.echo_sin
        range_m = geometry.echo(scene, (first, end), (x, y, ux, uy), cone, sensor.reach)
        if range_m >= sensor.reach or error(body) + 1 < 2 * body.noise_lost_echoes:
            return sensing.NOTHING
    elif sensor.senses_by == RAY:
        range_m = geometry.ray(scene, (first, end), (x, y, ux, uy), sensor.reach)
        if not _IR_BLIND_M <= range_m < sensor.reach:
            return sensing.NOTHING
    else:
        on = _is_on(scene, body, sensor, (first, end), (x, y, ux, uy))
        return round(sensor.reach * 1000) if on else sensing.NOTHING
    return max(int((range_m + body.noise_range_m * error(body)) * 1000 + 0.5), 0)


@compiled
def _is_on(scene: Scene, body: Record, sensor: Record, listed: Span, beam: geometry.Beam) -> bool:
    if sensor.senses_by == PAD:
        x, y, dx, dy = beam[0], beam[1], beam[3] * PAD_M, -beam[2] * PAD_M
        return geometry.touches(scene, x - dx / 2, y - dy / 2, dx, dy, PAD_TRAVEL_M)
    trip_m = sensor.reach + body.noise_range_m * error(body)
    return bool(geometry.ray(scene, listed, beam, trip_m) < trip_m)


@compiled
def gyro_deg_s(body: Record, turn_rate: float) -> float:
    """What a gyro makes of a rate in radians. It drifts only in motion, so no zeroing helps."""
    drift = body.gyro_drift if body.left_speed or body.right_speed else 0.0
    wrong = body.gyro_offset + drift + _GYRO_NOISE_DEG_S * error(body)
    return float(math.degrees(turn_rate) * body.gyro_gain + wrong)


@compiled
def read_gyro(body: Record) -> int:
    """Its counts for the last step."""
    if not body.gyro_counts:
        return gyro.NO_RATE
    return min(max(round(gyro_deg_s(body, body.turn_rate) * body.gyro_counts), -32768), 32767)


@compiled
def cliffs(scene: Scene, body: Record) -> int:
    """A bit for each cliff sensor that is over a drop."""
    bits = 0
    for side in range(body.cliff_sensors):
        bits |= _over_drop(scene, body, body.cliffs[side]) << side
    return bits


@compiled
def turn_gain(body: Record, seconds: float) -> float:
    """How much faster than it was asked to it turns, in the next so many seconds."""
    body.redraw_s -= seconds
    if body.redraw_s < 0:
        body.redraw_s += _TURN_ERROR_LASTS_S
        body.turn_gain = 1 + body.noise_turn * error(body)
    return float(body.turn_gain)


@compiled
def roll(scene: Scene, body: Record, left_m_s: float, right_m_s: float, seconds: float) -> None:
    """Drive the wheels toward these speeds for up to LONGEST_STEP_S, as the speed loop would."""
    if not body.channels:
        left_m_s = _ungoverned(body, left_m_s, body.left_friction)
        right_m_s = _ungoverned(body, right_m_s, body.right_friction)
    forward = (right_m_s + left_m_s) / 2
    swing = (right_m_s - left_m_s) / 2 * turn_gain(body, seconds)
    body.left_speed, left_m = _speed_up(body, body.left_speed, forward - swing, seconds)
    body.right_speed, right_m = _speed_up(body, body.right_speed, forward + swing, seconds)
    if move(scene, body, left_m, right_m, seconds):
        count(body, left_m, right_m)


@compiled
def move(scene: Scene, body: Record, left_m: float, right_m: float, seconds: float) -> bool:
    """Roll the wheels so far. A step that would touch anything is not made, and they stall."""
    left_true, right_true = left_m * body.left_scale, right_m * body.right_scale
    half = (right_true - left_true) * (body.slip_gain * body.per_track / 2)
    # Half a step's turn is a small angle, so these series are exact to 1e-9 at the usual pace.
    square = half * half
    sinc = 1 - square * (1 / 6 - square * (1 / 120))
    sin, cos = half * sinc, 1 - square * (1 / 2 - square * (1 / 24 - square * (1 / 720)))
    mid_cos, mid_sin = body.cos * cos - body.sin * sin, body.sin * cos + body.cos * sin
    chord = (left_true + right_true) / 2 * sinc
    dx, dy = chord * mid_cos, chord * mid_sin
    end_cos, end_sin = mid_cos * cos - mid_sin * sin, mid_sin * cos + mid_cos * sin
    touching = geometry.touches(scene, body.x, body.y, dx, dy, body.radius)
    if touching and body.side:
        box, midway = (body.front, body.tail, body.side), (body.x + dx / 2, body.y + dy / 2)
        touching = geometry.box_touches(scene, (body.x + dx, body.y + dy, end_cos, end_sin), box)
        touching |= geometry.box_touches(scene, (midway[0], midway[1], mid_cos, mid_sin), box)
    if touching:
        body.contact = CONTACT
        body.left_speed = body.right_speed = body.turn_rate = 0
        return False
    body.turn_rate = 2 * half / seconds
    body.x += dx
    body.y += dy
    body.cos, body.sin = end_cos, end_sin
    body.heading += 2 * half
    if not 0 <= body.heading < math.tau:
        body.heading %= math.tau
        body.cos, body.sin = math.cos(body.heading), math.sin(body.heading)
    if len(scene.drops):
        for support in range(len(body.supports)):
            if _over_drop(scene, body, body.supports[support]):
                body.contact = FALL
    return True


@compiled
def count(body: Record, left_m: float, right_m: float) -> None:
    body.left_counts += left_m * body.left_per_m
    body.right_counts += right_m * body.right_per_m


@compiled
def take_counts(body: Record) -> tuple[int, int]:
    """The encoders' counts since the last call."""
    left, right = math.floor(body.left_counts), math.floor(body.right_counts)
    body.left_counts -= left
    body.right_counts -= right
    return left, right


@compiled
def _over_drop(scene: Scene, body: Record, place: complex) -> bool:
    x = body.x + place.real * body.cos - place.imag * body.sin
    y = body.y + place.real * body.sin + place.imag * body.cos
    return geometry.inside(scene.drops, x, y)


@compiled
def _ungoverned(body: Record, wanted: float, friction: float) -> float:
    """With no encoder there is no speed loop, so the supply and the friction tell on the speed."""
    per_share = body.top_speed / (1 - body.dead_band)
    share = (body.dead_band + abs(wanted) / per_share) * body.supply - friction
    return math.copysign(max(share, 0.0) * per_share, wanted) if wanted else 0.0


@compiled
def _speed_up(body: Record, speed: float, wanted: float, seconds: float) -> tuple[float, float]:
    """A wheel's new speed, and how far it rolls meanwhile."""
    wanted = min(max(wanted, -body.top_speed), body.top_speed)
    most = body.acceleration * seconds
    change = min(max(wanted - speed, -most), most)
    speed += change
    return speed, speed * seconds - change * abs(change) * body.lag
