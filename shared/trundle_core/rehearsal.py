"""Working a brain with given inputs in place of sensors, the same way on board and host."""

from binascii import crc32
from collections.abc import Sequence
from typing import Any

from . import controller, exercise, parts, sensing, values
from .declare import Brain, const, ptr32
from .native import jit
from .protocol import FLOOR, GOAL, ON_PLAN, ORDER, SLOT

_COURSE = const(ORDER.size - ORDER.start_x_mm)


def follow(brain: Brain, order: Sequence[int]) -> None:
    """Start the run that an ORDER describes, with any further GOALs after it."""
    values.reset(brain[parts.FLOOD], brain[parts.VALUES])  # where a board's images have been
    controller.start(brain, order[ORDER.seed], order[ORDER.learning])
    direct(brain, order[ORDER.start_x_mm :], order[ORDER.flags] & ON_PLAN != 0)


def direct(brain: Brain, course: Sequence[int], on_plan: bool) -> None:
    """After `controller.start`. `course` is the end of an order, from its start on."""
    x_mm, y_mm, heading, goal_x, goal_y, radius_mm, max_decisions = course[:_COURSE]
    if on_plan or radius_mm:
        controller.set_down(brain, x_mm, y_mm, heading)
    if on_plan:
        controller.use_plan(brain)
    if radius_mm:
        controller.add_goal(brain, goal_x, goal_y)
        for at in range(_COURSE, len(course), GOAL.size):
            controller.add_goal(brain, course[at], course[at + 1])
        controller.aim(brain, radius_mm, max_decisions)


def feed(brain: Brain, slot: Sequence[int], floor: Sequence[int]) -> bool:
    """A SLOT and a FLOOR, of whose readings it takes those that are due. Return if it decided."""
    left_counts, right_counts = slot[SLOT.left_counts], slot[SLOT.right_counts]
    senses = brain[parts.SENSES]
    due = sensing.due(senses)
    for sensor in range(sensing.SENSORS):
        if due >> sensor & 1:
            sensing.record(senses, sensor, slot[SLOT.readings_mm + sensor])
    deciding = controller.observe(
        brain, left_counts, right_counts, floor[FLOOR.rate], floor[FLOOR.cliffs]
    )
    if deciding:
        controller.decide(brain)
    controller.regulate(brain)
    controller.think(brain)
    return deciding


def judge(brain: Brain, ranges_mm: Sequence[int]) -> int:
    """One decision, with no goal, on ranges from the body that need no more filtering."""
    for sensor in range(sensing.SENSORS):
        sensing.impose(brain[parts.SENSES], sensor, ranges_mm[sensor])
    controller.roam(brain)
    return int(controller.decision(brain))


@jit
def rehearse(brain: Brain, scene: ptr32, decisions: bytearray) -> None:
    """Fill `decisions` with those made on the scene's made-up readings."""
    for number in range(len(decisions)):
        decisions[number] = exercise.next_decision(brain, scene)


def digest(brain: Sequence[Any]) -> list[int]:
    """A CRC of each array: the policy, all that it has learned, and every working value."""
    return [crc32(array) for array in brain]
