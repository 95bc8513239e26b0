"""The published LCS, driving the noisy rover as a board would, with the GA at its failures."""

from typing import TYPE_CHECKING

from trundle.published import genetics
from trundle.published.genetics import Breeding
from trundle.sim import run
from trundle.sim.compiled import Record, compiler
from trundle.sim.scene import Scene
from trundle.sim.trace import Trace
from trundle_core import controller, lcs
from trundle_core.native import ptr32

if TYPE_CHECKING:
    from trundle_core.controller import Brain

compiled = compiler(__file__, genetics.__file__)


def drive(
    memory: ptr32, scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int
) -> int:
    _copy(memory, brain[controller.RULES])
    return run.drive(scene, body, brain, trace, slots)


@compiled
def practise(
    breeding: Breeding,
    memory: ptr32,
    scene: Scene,
    body: Record,
    brain: "Brain",
    trace: Trace,
    slots: int,
) -> int:
    status, rules, dice = (
        brain[controller.STATUS],
        brain[controller.RULES],
        brain[controller.RANDOM],
    )
    _copy(memory, rules)
    lcs.reset(rules)
    status[controller.LEARNING] = controller.LEARN_LCS
    bred_at = 0
    while run.advance(scene, body, brain, trace, slots):
        failures = status[controller.FAILURES]
        controller.decide(brain)
        due = status[controller.DECISIONS] - bred_at >= genetics.LEAST_STEPS_BETWEEN
        if due and status[controller.FAILURES] != failures:
            genetics.run_ga(rules, dice, breeding)
            bred_at = status[controller.DECISIONS]
    if body.contact:
        lcs.fail(rules, dice)
    _copy(rules, memory)
    return status[controller.DECISIONS] + 1


@compiled
def _copy(source: ptr32, target: ptr32) -> None:
    for at in range(len(source)):
        target[at] = source[at]
