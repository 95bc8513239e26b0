"""The published LCS, driving the noisy rover as a board would, with the GA at its failures."""

from trundle import published
from trundle.compiled import compiled
from trundle.published import Breeding
from trundle.sim import run
from trundle_core import controller, lcs, lcs_learning, parts
from trundle_core.declare import ptr32


def drive(memory: ptr32, rig: run.Rig) -> None:
    _copy(memory, rig.brain[parts.RULES])
    run.drive(rig)


@compiled
def practise(breeding: Breeding, memory: ptr32, rig: run.Rig) -> None:
    status, rules = rig.brain[parts.STATUS], rig.brain[parts.RULES]
    _copy(memory, rules)
    lcs.reset(rules)
    status[parts.LEARNING], steps = parts.LEARN_LCS, 0
    while run.advance(rig):
        failures, steps = status[parts.FAILURES], steps + 1
        controller.roam(rig.brain)
        if status[parts.FAILURES] != failures:
            steps = published.after_failure(rules, rig.brain[parts.RANDOM], breeding, steps)
    if rig.body.contact:
        lcs_learning.fail(rules, rig.brain[parts.RANDOM])
    _copy(rules, memory)


@compiled
def _copy(source: ptr32, target: ptr32) -> None:
    for at in range(len(source)):
        target[at] = source[at]
