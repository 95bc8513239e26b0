"""The paper's baseline: REINFORCE with eligibility traces, on Bernoulli logistic units (Eqs. 4-6).

Three units say whether to turn, whether to the left, and whether sharply. Each has a weight for
every level of every sensor, which can express all that weights on the state's 16 bits could.
"""

import math
from typing import NamedTuple

import numpy as np

from trundle import published
from trundle.compiled import compiled
from trundle.grounds.ground import Floats
from trundle_core import actions, sensing
from trundle_core.declare import ptr32

WEIGHTS = 0
TRACES = 1

_UNITS = 3
_TURN, _LEFT, _SHARPLY = (1 << unit for unit in range(_UNITS))
_LEVELS = 4


class Settings(NamedTuple):
    """The defaults are the paper's."""

    alpha: float = 0.9
    baseline: float = 0.5
    rho: float = 0.9


def blank_network() -> Floats:
    """Weights and traces, by unit, sensor and level."""
    return np.zeros((2, _UNITS, sensing.SENSORS, _LEVELS))


@compiled
def forget_traces(network: Floats) -> None:
    network[TRACES] = 0


@compiled
def choose(network: Floats, senses: ptr32) -> int:
    """The action of each unit's likelier output."""
    outputs = 0
    for unit in range(_UNITS):
        outputs |= (_probability(network, unit, senses[sensing.STATE]) > 0.5) << unit
    return _action(outputs)


@compiled
def explore(network: Floats, dice: ptr32, state: int, rho: float) -> int:
    """Draw an action, and add its eligibility (Eq. 5) to the traces (Eq. 6)."""
    outputs = 0
    for unit in range(_UNITS):
        probability = _probability(network, unit, state)
        output = published.chance(dice) < probability
        outputs |= output << unit
        for sensor in range(sensing.SENSORS):
            for level in range(_LEVELS):
                network[TRACES, unit, sensor, level] *= rho
            seen = state >> 2 * sensor & 3
            network[TRACES, unit, sensor, seen] += (1 - rho) * (output - probability)
    return _action(outputs)


@compiled
def learn(network: Floats, settings: Settings, reward: float) -> None:
    """Eq. 4: each weight changes by alpha (r - b) times its trace."""
    rate = settings.alpha * (reward - settings.baseline)
    for unit in range(_UNITS):
        for sensor in range(sensing.SENSORS):
            for level in range(_LEVELS):
                change = rate * network[TRACES, unit, sensor, level]
                network[WEIGHTS, unit, sensor, level] += change


@compiled
def _probability(network: Floats, unit: int, state: int) -> float:
    total = 0.0
    for sensor in range(sensing.SENSORS):
        total += network[WEIGHTS, unit, sensor, state >> 2 * sensor & 3]
    return 1 / (1 + math.exp(min(-total, 50.0)))


@compiled
def _action(outputs: int) -> int:
    if not outputs & _TURN:
        return actions.AHEAD
    if outputs & _SHARPLY:
        return actions.LEFT60 if outputs & _LEFT else actions.RIGHT60
    return actions.LEFT30 if outputs & _LEFT else actions.RIGHT30
