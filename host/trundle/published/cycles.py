"""One run of the paper's experiments: cycles from one start, each of which ends in a failure."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trundle.grounds import Ground
from trundle.grounds.ground import Floats
from trundle.policy import Learning
from trundle.published import genetics, reinforce, vehicles
from trundle.published.genetics import Breeding
from trundle.published.vehicles import MOST_STEPS, Vehicle
from trundle.sim import score
from trundle.sim.compiled import compiler
from trundle.sim.trace import Trace
from trundle_core import controller, lcs, rng, sensing
from trundle_core.native import ptr32

compiled = compiler(__file__, genetics.__file__, reinforce.__file__, vehicles.__file__)


@dataclass(frozen=True)
class Classifiers:
    """The settings of the published LCS."""

    learning: Learning = Learning(temperature=genetics.FIRST_TEMPERATURE)  # noqa: RUF009 (a tuple)
    breeding: Breeding = genetics.PUBLISHED


@dataclass(frozen=True)
class Network:
    """The settings of REINFORCE."""

    alpha: float = reinforce.ALPHA
    baseline: float = reinforce.BASELINE
    rho: float = reinforce.RHO


class Cycles(NamedTuple):
    steps: Floats  # in each cycle
    progress_m: Floats  # net, round the track, in each cycle
    last_path: Trace


def run_cycles(
    learner: Classifiers | Network,
    kind: vehicles.Kind,
    track: Ground,
    cycles: int,
    random: np.random.Generator,
) -> Cycles:
    """Learn from nothing. Equal generators give every learner the same start."""
    vehicle = vehicles.make_vehicle(kind, track, random)
    dice, results = rng.create(), np.zeros((2, cycles))
    rng.seed(dice, int(random.integers(rng.PERIOD)))
    if isinstance(learner, Network):
        settings = float(learner.alpha), float(learner.baseline), float(learner.rho)
        _network_cycles(vehicle, reinforce.blank_network(), dice, settings, results)
    else:
        rules = genetics.random_engine(learner.learning, random)
        _classifier_cycles(vehicle, rules, dice, learner.breeding, results)
    steps, progress_m = results
    return Cycles(steps, progress_m, vehicle.trace[: int(steps[-1]) + 1])


@compiled
def _classifier_cycles(
    vehicle: Vehicle, rules: ptr32, dice: ptr32, breeding: Breeding, results: Floats
) -> None:
    senses = vehicle.brain[controller.SENSES]
    since_ga = 0
    for cycle in range(results.shape[1]):
        vehicles.set_off(vehicle)
        lcs.end_cycle(rules)
        steps, failed = 0, False
        while steps < MOST_STEPS and not failed:
            steps += 1
            action = lcs.explore(rules, dice, senses[sensing.STATE], sensing.reinforcement(senses))
            failed = vehicles.move(vehicle, steps, action)
        _note(vehicle, steps, results, cycle)
        since_ga += steps
        if failed:
            lcs.fail(rules, dice)
            if since_ga >= genetics.LEAST_STEPS_BETWEEN:
                genetics.run_ga(rules, dice, breeding)
                since_ga = 0


@compiled
def _network_cycles(
    vehicle: Vehicle,
    network: Floats,
    dice: ptr32,
    settings: tuple[float, float, float],
    results: Floats,
) -> None:
    senses = vehicle.brain[controller.SENSES]
    alpha, baseline, rho = settings
    for cycle in range(results.shape[1]):
        vehicles.set_off(vehicle)
        network[reinforce.TRACES] = 0
        steps, failed = 0, False
        while steps < MOST_STEPS and not failed:
            steps += 1
            action = reinforce.explore(network, dice, senses[sensing.STATE], rho)
            failed = vehicles.move(vehicle, steps, action)
            reward = 0.0 if failed else sensing.reinforcement(senses) / lcs.ONE
            reinforce.learn(network, alpha, reward - baseline)
        _note(vehicle, steps, results, cycle)


@compiled
def _note(vehicle: Vehicle, steps: int, results: Floats, cycle: int) -> None:
    results[0, cycle] = steps
    results[1, cycle] = abs(score.progress(vehicle.trace[: steps + 1], vehicle.centreline)[0])
