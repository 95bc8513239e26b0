"""The core driving a simulated body, slot by slot as the firmware would."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from trundle.compiled import Record, bare, compiled
from trundle.grounds import Pose
from trundle.runs.beliefs import Beliefs
from trundle.runs.trace import Trace
from trundle.sim.body import LONGEST_STEP_S, cliffs, place, read, read_gyro, roll, take_counts
from trundle.sim.scene import Scene
from trundle_core import controller, errand, layers, odometry, particles, parts, seeking, sensing
from trundle_core.declare import Brain, ptr32


class Rig(NamedTuple):
    """A run in progress. It lasts `slots`, and `trace` has a row for each decision."""

    scene: Scene
    body: Record
    brain: Brain
    trace: Trace
    slots: int


Driver = Callable[[Rig], None]


def _advancing(think: Callable[[Brain], None]) -> Callable[[Rig], bool]:
    def advance(rig: Rig) -> bool:
        """Carry out the action just chosen. Return True if a decision is due, else the run is over.

        Call `set_out` first, and `controller.decide` or `controller.obey` after each True.
        """
        scene, body, brain, trace, slots = rig
        status, senses = brain[parts.STATUS], brain[parts.SENSES]
        row = trace[status[parts.DECISIONS]]
        row.action, row.layer = status[parts.ACTION], status[parts.LAYER]
        for sensor in range(sensing.SENSORS):
            row.ranges_mm[sensor] = sensing.range_mm(senses, sensor)
        if body.slots == 0:
            _note_pose(row, body)

        deciding = False
        while not deciding:
            left_m_s, right_m_s = (
                controller.left_mm_s(brain) / 1e3,
                controller.right_mm_s(brain) / 1e3,
            )
            if body.channels < 2:
                controller.regulate(brain)
            if body.slots:
                think(brain)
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
            deciding = controller.observe(
                brain, left_counts, right_counts, rate, cliffs(scene, body)
            )
        if status[parts.DECISIONS]:
            _note_pose(row, body)
        return deciding and not status[parts.ENDED]

    return compiled(advance)


@compiled
def _idle(_brain: Brain) -> None:
    pass


# With no plan there is nothing to think about, so none of that need be compiled.
advance = _advancing(_idle)
_advance_on_plan = _advancing(controller.think)


@compiled
def set_out(
    body: Record, brain: Brain, start: tuple[float, float, float], seed: int, learning: int
) -> None:
    place(body, start[0], start[1], start[2], seed)
    controller.start(bare(brain), seed, learning)


@compiled
def drive(rig: Rig) -> None:
    """A whole run with no goal and no learning. It leaves the rest of the core uncompiled."""
    # Calls copy a tuple, so leaving out the arrays that only routes use saves time.
    light = Rig(rig.scene, rig.body, bare(rig.brain[: parts.FUZZY_RULES]), rig.trace, rig.slots)
    while advance(light):
        if not layers.reflex_acts(light.brain, 0):
            layers.lcs_votes(light.brain)


@compiled
def drive_learning(rig: Rig) -> None:
    light = Rig(rig.scene, rig.body, bare(rig.brain[: parts.FUZZY_RULES]), rig.trace, rig.slots)
    while advance(light):
        controller.roam(light.brain)


@compiled
def drive_route(rig: Rig) -> None:
    """As `drive`, after `controller.aim` with no plan."""
    light = Rig(rig.scene, rig.body, bare(rig.brain), rig.trace, rig.slots)
    while advance(light):
        seeking.decide(light.brain, seeking.NO_TUTOR)


@compiled
def drive_errand(beliefs: Beliefs, rig: Rig) -> None:
    """As `drive`, after `controller.use_plan`. `beliefs` gets a row for each of the trace's."""
    brain, going = bare(rig.brain), True
    light = Rig(rig.scene, rig.body, brain, rig.trace, rig.slots)
    status, pose = brain[parts.STATUS], brain[parts.POSE]
    beliefs[0].x_m, beliefs[0].y_m = odometry.x_mm(pose) / 1e3, odometry.y_mm(pose) / 1e3
    while going:
        row = beliefs[status[parts.DECISIONS]]
        row.reason = status[parts.REASON]
        going = _advance_on_plan(light)
        row.x_m, row.y_m = odometry.x_mm(pose) / 1e3, odometry.y_mm(pose) / 1e3
        row.heading_deg = odometry.heading(pose) * (360 / odometry.TURN)
        row.spread_m = brain[parts.CLOUD][particles.SPREAD_MM] / 1e3
        if going:
            errand.decide(brain)


def believed_pose(brain: Brain) -> Pose:
    pose = brain[parts.POSE]
    heading_deg = odometry.heading(pose) * 360 / odometry.TURN
    return Pose(odometry.x_mm(pose) / 1000, odometry.y_mm(pose) / 1000, heading_deg)


def obeying(choose: Callable[[Any, ptr32], int]) -> Callable[..., None]:
    """A driver whose rules are `choose(memory, senses)`. It takes `memory` first."""

    def driver(memory: Any, rig: Rig) -> None:
        while advance(rig):
            controller.obey(rig.brain, choose(memory, rig.brain[parts.SENSES]))

    return compiled(driver)


@compiled
def _note_pose(row: Record, body: Record) -> None:
    row.t_s = body.slots * LONGEST_STEP_S
    row.x_m, row.y_m, row.heading_deg = body.x, body.y, math.degrees(body.heading)
