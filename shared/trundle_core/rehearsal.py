"""Working a brain with given inputs in place of sensors, the same way on board and host."""

from binascii import crc32
from collections.abc import Sequence
from typing import Any

from . import controller, exercise, sensing
from .declare import Brain, ptr32
from .native import jit
from .protocol import FLOOR, ORDER, SLOT


def follow(brain: Brain, order: Sequence[int]) -> None:
    """Start the run that an order describes."""
    controller.start(brain, order[ORDER.seed], order[ORDER.learning])
    if order[ORDER.radius_mm]:
        controller.aim(brain, *order[ORDER.start_x_mm :])


def feed(brain: Brain, slot: Sequence[int], floor: Sequence[int]) -> bool:
    """A SLOT and a FLOOR, of whose readings it takes those that are due. Return if it decided."""
    left_counts, right_counts = slot[SLOT.left_counts], slot[SLOT.right_counts]
    senses = brain[controller.SENSES]
    due = sensing.due(senses)
    for sensor in range(sensing.SENSORS):
        if due >> sensor & 1:
            sensing.record(senses, sensor, slot[SLOT.readings_mm + sensor])
    deciding = controller.observe(
        brain, left_counts, right_counts, floor[FLOOR.rate], floor[FLOOR.cliffs]
    )
    if deciding:
        controller.decide(brain)
    controller.regulate(brain, left_counts, right_counts)
    return deciding


def judge(brain: Brain, ranges_mm: Sequence[int]) -> int:
    """One decision on ranges from the body that need no more filtering."""
    for sensor in range(sensing.SENSORS):
        sensing.impose(brain[controller.SENSES], sensor, ranges_mm[sensor])
    controller.decide(brain)
    return int(controller.decision(brain))


@jit
def rehearse(brain: Brain, scene: ptr32, decisions: bytearray) -> None:
    """Fill `decisions` with those made on the scene's made-up readings."""
    for number in range(len(decisions)):
        decisions[number] = exercise.next_decision(brain, scene)


def digest(brain: Sequence[Any]) -> list[int]:
    """A CRC of each array: the policy, all that it has learned, and every working value."""
    return [crc32(array) for array in brain]
