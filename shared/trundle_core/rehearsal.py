"""Working a brain with given inputs in place of sensors, the same way on board and host."""

from binascii import crc32
from collections.abc import Sequence
from typing import Any

from . import controller, exercise, sensing
from .declare import Brain, ptr32
from .native import jit
from .protocol import ORDER


def follow(brain: Brain, order: Sequence[int]) -> None:
    """Start the run that an order describes."""
    controller.start(brain, order[ORDER.seed], order[ORDER.learning])
    if order[ORDER.radius_mm]:
        controller.aim(brain, *order[ORDER.start_x_mm :])


def feed(brain: Brain, readings_mm: Sequence[int], left_counts: int, right_counts: int) -> bool:
    """One slot, which takes the readings that are due in it. Return whether it decided."""
    senses = brain[controller.SENSES]
    due = sensing.due(senses)
    for sensor in range(sensing.SENSORS):
        if due >> sensor & 1:
            sensing.record(senses, sensor, readings_mm[sensor])
    deciding = controller.observe(brain, left_counts, right_counts)
    if deciding:
        controller.decide(brain)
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
