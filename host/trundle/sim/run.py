"""The core driving a simulated body, slot by slot as the firmware would."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from trundle.compiled import Record, compiled, inlined
from trundle.grounds import Pose
from trundle.runs.trace import Trace
from trundle.sim.body import LONGEST_STEP_S, cliffs, place, read, read_gyro, roll, take_counts
from trundle.sim.scene import Scene
from trundle_core import controller, odometry, sensing
from trundle_core.declare import Brain, ptr32


class Rig(NamedTuple):
    """A run in progress. It lasts `slots`, and `trace` has a row for each decision."""

    scene: Scene
    body: Record
    brain: Brain
    trace: Trace
    slots: int


Driver = Callable[[Rig], None]


@inlined
def advance(rig: Rig) -> bool:
    """Carry out the action just chosen. Return True if a decision is due, False if the run is over.

    Call `set_out` first, and `controller.decide` or `controller.obey` after each True.
    """
    scene, body, brain, trace, slots = rig
    status, senses = brain[controller.STATUS], brain[controller.SENSES]
    row = trace[status[controller.DECISIONS]]
    row.action, row.layer = status[controller.ACTION], status[controller.LAYER]
    for sensor in range(sensing.SENSORS):
        row.ranges_mm[sensor] = sensing.range_mm(senses, sensor)
    if body.slots == 0:
        _note_pose(row, body)

    deciding = False
    while not deciding:
        left_m_s, right_m_s = controller.left_mm_s(brain) / 1e3, controller.right_mm_s(brain) / 1e3
        roll(scene, body, left_m_s, right_m_s, LONGEST_STEP_S)
        body.slots += 1
        if body.contact or body.slots >= slots:
            break
        due = sensing.due(senses)
        for sensor in range(sensing.SENSORS):
            if due >> sensor & 1:
                sensing.record(senses, sensor, read(scene, body, sensor))
        left_counts, right_counts = take_counts(body)
        rate = read_gyro(body)
        deciding = controller.observe(brain, left_counts, right_counts, rate, cliffs(scene, body))
    if status[controller.DECISIONS]:
        _note_pose(row, body)
    return deciding and not status[controller.ENDED]


@compiled
def set_out(
    body: Record, brain: Brain, start: tuple[float, float, float], seed: int, learning: int
) -> None:
    place(body, start[0], start[1], start[2], seed)
    controller.start(brain, seed, learning)


@compiled
def drive(rig: Rig) -> None:
    """A whole run with no goal, under the brain's own policy."""
    # Calls copy a tuple, so leaving out the arrays that only routes use saves time.
    light = Rig(rig.scene, rig.body, rig.brain[: controller.FUZZY_RULES], rig.trace, rig.slots)
    while advance(light):
        controller.roam(light.brain)


@compiled
def drive_route(rig: Rig) -> None:
    """As `drive`, after `controller.aim`."""
    while advance(rig):
        controller.decide(rig.brain)


def believed_pose(brain: Brain) -> Pose:
    pose = brain[controller.POSE]
    heading_deg = odometry.heading(pose) * 360 / odometry.TURN
    return Pose(odometry.x_mm(pose) / 1000, odometry.y_mm(pose) / 1000, heading_deg)


def obeying(choose: Callable[[Any, ptr32], int]) -> Callable[..., None]:
    """A driver whose rules are `choose(memory, senses)`. It takes `memory` first."""

    def driver(memory: Any, rig: Rig) -> None:
        while advance(rig):
            controller.obey(rig.brain, choose(memory, rig.brain[controller.SENSES]))

    return compiled(driver)


@inlined
def _note_pose(row: Record, body: Record) -> None:
    row.t_s = body.slots * LONGEST_STEP_S
    row.x_m, row.y_m, row.heading_deg = body.x, body.y, math.degrees(body.heading)
