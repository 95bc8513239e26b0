"""Many simulated rovers that an agent outside steers, all stepped in one compiled call."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record, bare, compiled, fetch, stow
from trundle.runs.task import Setup
from trundle.sim.rewards import DRIVING, reward
from trundle.sim.run import Rig, advance
from trundle.sim.simulation import Simulation
from trundle_core import actions, controller, parts, reflex, sensing
from trundle_core.declare import Brain

REPORT = np.dtype(
    [("reward", "f8"), ("going", "?"), ("ranges_m", "f4", (sensing.SENSORS,))]
    + [(name, "i8") for name in ("state", "reinforcement", "reflex_firings")]
)
NO_ACTION = -1

_SHELF_WORDS = 512  # more than a Rig has


class Fleet:
    """A step is one action, and any reflex that it sets off. `reports` tells how each has gone."""

    def __init__(self, simulations: Sequence[Simulation]) -> None:
        self.simulations = simulations
        self.reports = np.zeros(len(simulations), REPORT)
        self._shelves = np.zeros((len(simulations), _SHELF_WORDS), np.int64)

    def begin(self, number: int, setup: Setup) -> None:
        simulation = self.simulations[number]
        simulation.begin(setup)
        _set_out(simulation.rig, self._shelves[number], self.reports[number])

    def step(self, chosen: NDArray[np.int64]) -> None:
        """Those whose run is over, or that are given NO_ACTION, stay as they are."""
        _step(self.simulations[0].rig, self._shelves, chosen, self.reports)


@compiled
def _set_out(rig: Rig, shelf: NDArray[np.int64], report: Record) -> None:
    stow(rig, shelf)
    _act(rig, NO_ACTION, report)


@compiled
def _step(
    like: Rig, shelves: NDArray[np.int64], chosen: NDArray[np.int64], reports: NDArray[np.void]
) -> None:
    for number in range(len(chosen)):
        reports[number].reward = 0
        if reports[number].going and chosen[number] != NO_ACTION:
            _act(fetch(like, shelves[number]), chosen[number], reports[number])


@compiled
def _act(whole: Rig, action: int, report: Record) -> None:
    brain = bare(whole.brain)
    rig = Rig(whole.scene, whole.body, brain, whole.trace, whole.slots)
    senses, first, going = brain[parts.SENSES], True, True
    while first or (going and _reflex_goes_on(brain)):
        if not first or action != NO_ACTION:
            controller.obey(brain, action if first else actions.AHEAD)
        going = advance(rig)
        if first:
            report.reward, first = reward(DRIVING, action, rig.body, brain), False
    if action == NO_ACTION or rig.body.contact:
        report.reward = 0 if action == NO_ACTION else DRIVING.contact
    report.going, report.state = going, senses[sensing.STATE]
    report.reinforcement = sensing.reinforcement(senses)
    report.reflex_firings = brain[parts.STATUS][parts.FAILURES]
    for sensor in range(sensing.SENSORS):
        report.ranges_m[sensor] = sensing.range_mm(senses, sensor) / 1000


@compiled
def _reflex_goes_on(brain: Brain) -> bool:
    memory = brain[parts.REFLEX]
    return reflex.alarmed(memory, brain[parts.SENSES]) != 0 or memory[reflex.GLANCING] > 1
