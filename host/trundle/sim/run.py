"""The core driving a simulated body, slot by slot as the firmware would."""

import math
from typing import TYPE_CHECKING

from trundle.sim.body import LONGEST_STEP_S, read, roll, take_counts
from trundle.sim.compiled import Record, compiled, inlined
from trundle.sim.scene import Scene
from trundle.sim.trace import Trace
from trundle_core import controller, sensing

if TYPE_CHECKING:
    from trundle_core.controller import Brain


@inlined
def advance(scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int) -> bool:
    """Carry out the action just chosen. Return True if a decision is due, False if the run is over.

    Call `body.place` and `controller.start` first, and `controller.decide` or `controller.obey`
    after each True. The run ends on contact or after `slots`; `trace` has a row for each decision.
    """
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
        deciding = controller.observe(brain, left_counts, right_counts)
    if status[controller.DECISIONS]:
        _note_pose(row, body)
    return deciding


@compiled
def drive(scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int) -> int:
    """A whole run with no goal, under the brain's own policy. Return the rows of `trace` filled."""
    # Calls copy a tuple, so leaving out the arrays that only routes use saves time.
    parts = brain[: controller.FUZZY_RULES]
    while advance(scene, body, parts, trace, slots):
        controller.roam(parts)
    return brain[controller.STATUS][controller.DECISIONS] + 1


@compiled
def drive_route(scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int) -> int:
    """As `drive`, after `controller.aim`. It is over once the rover has stopped of itself."""
    status = brain[controller.STATUS]
    while advance(scene, body, brain, trace, slots) and not status[controller.ENDED]:
        controller.decide(brain)
    return status[controller.DECISIONS] + 1


def stop_of(body: Record, brain: "Brain") -> str:
    """What ended a run, as `score` takes it."""
    ended = {controller.ARRIVED: "arrived", controller.GAVE_UP: "gave up"}
    by_itself = ended.get(brain[controller.STATUS][controller.ENDED], "timeout")
    return "contact" if body["contact"] else by_itself


@inlined
def _note_pose(row: Record, body: Record) -> None:
    row.t_s = body.slots * LONGEST_STEP_S
    row.x_m, row.y_m, row.heading_deg = body.x, body.y, math.degrees(body.heading)
