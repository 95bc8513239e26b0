"""Two readings of the paper's vehicle, behind one pair of calls: `set_off`, then `move`.

The stepping one turns by exactly the action's angle, moves one fixed step and senses through plain
cones. The rolling one is Trundle's ideal rover, which fails where its reflex would take over.
"""

import math
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from trundle.compiled import compiled
from trundle.grounds import Ground, Pose
from trundle.grounds.ground import Floats
from trundle.policy import Policy
from trundle.policy.brain import make_brain
from trundle.rover import load_rover
from trundle.runs.trace import ROW
from trundle.sim import body as bodies
from trundle.sim import geometry, run
from trundle.sim.noise import IDEAL
from trundle.sim.scene import SECTORS, SONAR_LISTS, scene_of, span
from trundle_core import controller, parts, sensing

Kind = Literal["stepping", "rolling"]
KINDS: tuple[Kind, ...] = ("stepping", "rolling")

MOST_STEPS = 1000  # a cycle that lasts so long ends there, without a failure

_STEP_M = 0.2
_STEP_PARTS = 5  # each shorter than the body's radius, as the test for contact requires
_TURNS = np.radians([0, -30, -60, 30, 60])
_AIMS = np.radians([90, 90, 30, 10, -10, -30, -90, -90])
_HALF_CONE = 0.2
_LEVELS_MM = (64, 192, 450)  # "logarithmically sized areas": each twice as deep as the last
_NO_TIME_LIMIT = 1 << 30


class Vehicle(NamedTuple):
    stepping: bool
    start: Pose
    centreline: Floats
    rig: run.Rig  # its brain is for senses and wheels; a learner keeps its own memory


def make_vehicle(kind: Kind, track: Ground, random: np.random.Generator) -> Vehicle:
    """On the middle line of a random straight of `track`, facing along it either way."""
    line, rover, policy = track.centreline, load_rover(), Policy()
    assert line is not None
    side = random.integers(len(line) - 1)
    behind, ahead = random.permutation(line[side : side + 2])
    x_m, y_m = (behind + (ahead - behind) * random.uniform(0.3, 0.5)).tolist()
    start = Pose(x_m, y_m, math.degrees(math.atan2(*(ahead - behind)[::-1])))
    if kind == "stepping":
        plain = {"kind": "ir", "recess_m": 0}  # so that the core takes each range as it is
        sensors = {name: one.model_copy(update=plain) for name, one in rover.sensors.items()}
        rover = rover.model_copy(update={"sensors": sensors})
        policy = replace(policy, levels_mm=(_LEVELS_MM,) * sensing.SENSORS)
    body, brain = bodies.make_body(rover, IDEAL), make_brain(policy, rover)
    rig = run.Rig(scene_of(track), body, brain, np.zeros(MOST_STEPS + 1, ROW), _NO_TIME_LIMIT)
    return Vehicle(kind == "stepping", start, line, rig)


@compiled
def set_off(vehicle: Vehicle) -> None:
    """Go back to the start, and look around."""
    run.set_out(vehicle.rig.body, vehicle.rig.brain, vehicle.start[:], 0, 0)
    if vehicle.stepping:
        _look(vehicle, 0)
    else:
        run.advance(vehicle.rig)


@compiled
def move(vehicle: Vehicle, step: int, action: int) -> bool:
    """Make step number `step`, from 1, and look around. Return whether it ended in failure."""
    body, senses = vehicle.rig.body, vehicle.rig.brain[parts.SENSES]
    if vehicle.stepping:
        body.heading += _TURNS[action]
        dx = _STEP_M / _STEP_PARTS * math.cos(body.heading)
        dy = _STEP_M / _STEP_PARTS * math.sin(body.heading)
        for _ in range(_STEP_PARTS):
            if geometry.touches(vehicle.rig.scene, body.x, body.y, dx, dy, body.radius):
                body.contact = bodies.CONTACT
                break
            body.x += dx
            body.y += dy
        _look(vehicle, step)
        return bool(body.contact or sensing.reinforcement(senses) == 0)
    controller.obey(vehicle.rig.brain, action)
    run.advance(vehicle.rig)
    return bool(body.contact or senses[sensing.ALARMS])


@compiled
def _look(vehicle: Vehicle, step: int) -> None:
    """A cone reads the nearest of three rays from the body's centre: its middle and its edges."""
    scene, body, row = vehicle.rig.scene, vehicle.rig.body, vehicle.rig.trace[step]
    row.x_m, row.y_m = body.x, body.y
    for sensor in range(sensing.SENSORS):
        range_m = _LEVELS_MM[2] / 1000 + body.radius + 0.01
        for edge in range(-1, 2):
            aim = (body.heading + _AIMS[sensor] + edge * _HALF_CONE) % math.tau
            sector = int(aim * (SECTORS / math.tau)) & (SECTORS - 1)
            listed = span(scene, body.x, body.y, SONAR_LISTS + sector)
            beam = body.x, body.y, math.cos(aim), math.sin(aim)
            range_m = geometry.ray(scene, listed, beam, range_m)
        range_mm = max(int((range_m - body.radius) * 1000), 0)
        sensing.record(vehicle.rig.brain[parts.SENSES], sensor, range_mm)
