"""One run of the paper's experiments: cycles from one start, each of which ends in a failure."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from trundle import published
from trundle.compiled import compiled
from trundle.experiments.lcs import reinforce, vehicles
from trundle.experiments.lcs.vehicles import MOST_STEPS, Vehicle
from trundle.grounds import Ground
from trundle.grounds.ground import Floats
from trundle.policy import Learning
from trundle.published import Breeding
from trundle.runs.trace import Trace
from trundle.sim import score
from trundle_core import lcs, lcs_learning, parts, rng, sensing
from trundle_core.declare import ptr32
from trundle_core.settings import ONE


@dataclass(frozen=True)
class Classifiers:
    """The settings of the published LCS."""

    learning: Learning = Learning(temperature=published.FIRST_TEMPERATURE)  # noqa: RUF009 (a tuple)
    breeding: Breeding = published.PUBLISHED


class Cycles(NamedTuple):
    steps: Floats  # in each cycle
    progress_m: Floats  # net, round the track, in each cycle
    last_path: Trace


def run_cycles(
    learner: Classifiers | reinforce.Settings,
    kind: vehicles.Kind,
    track: Ground,
    cycles: int,
    random: np.random.Generator,
) -> Cycles:
    """Learn from nothing. Equal generators give every learner the same start."""
    vehicle = vehicles.make_vehicle(kind, track, random)
    dice, results = rng.create(), np.zeros((2, cycles))
    rng.seed(dice, int(random.integers(rng.PERIOD)))
    if isinstance(learner, reinforce.Settings):
        _network_cycles(vehicle, reinforce.blank_network(), dice, learner, results)
    else:
        rules = published.random_engine(learner.learning, random)
        _classifier_cycles(vehicle, rules, dice, learner.breeding, results)
    steps, progress_m = results
    return Cycles(steps, progress_m, vehicle.rig.trace[: int(steps[-1]) + 1])


def _cycling(
    begin: Callable[..., Any], step: Callable[..., bool], end: Callable[..., int]
) -> Callable[..., None]:
    """A learner's loop. `end` takes and returns the steps that have counted toward its GA."""

    def cycles(vehicle: Vehicle, memory: Any, dice: ptr32, settings: Any, results: Floats) -> None:
        counted = 0
        for cycle in range(results.shape[1]):
            vehicles.set_off(vehicle)
            begin(memory)
            steps, failed = 0, False
            while steps < MOST_STEPS and not failed:
                steps += 1
                failed = step(vehicle, steps, memory, dice, settings)
            results[0, cycle] = steps
            results[1, cycle] = abs(
                score.progress(vehicle.rig.trace[: steps + 1], vehicle.centreline)[0]
            )
            counted = end(memory, dice, settings, counted + steps) if failed else counted + steps

    return compiled(cycles)


@compiled
def _classifier_step(vehicle: Vehicle, step: int, rules: ptr32, dice: ptr32, _: Breeding) -> bool:
    senses = vehicle.rig.brain[parts.SENSES]
    state, r = senses[sensing.STATE], sensing.reinforcement(senses)
    action = lcs_learning.explore(rules, dice, state, r, senses[sensing.TESTABLE])
    failed = vehicles.move(vehicle, step, action)
    if failed:
        lcs_learning.fail(rules, dice)
    return failed


@compiled
def _network_step(
    vehicle: Vehicle, step: int, network: Floats, dice: ptr32, settings: reinforce.Settings
) -> bool:
    senses = vehicle.rig.brain[parts.SENSES]
    action = reinforce.explore(network, dice, senses[sensing.STATE], settings.rho)
    failed = vehicles.move(vehicle, step, action)
    reinforce.learn(network, settings, 0.0 if failed else sensing.reinforcement(senses) / ONE)
    return failed


@compiled
def _no_ga(_network: Floats, _dice: ptr32, _settings: reinforce.Settings, _steps: int) -> int:
    return 0


_classifier_cycles = _cycling(lcs.end_cycle, _classifier_step, published.after_failure)
_network_cycles = _cycling(reinforce.forget_traces, _network_step, _no_ga)
