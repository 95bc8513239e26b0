"""The paper's baseline: REINFORCE with eligibility traces, on Bernoulli logistic units (Eqs. 4-6).

Three units say whether to turn, whether to the left, and whether sharply. Each has a weight for
every level of every sensor, which can express all that weights on the state's 16 bits could.
"""

import math

import numpy as np

from trundle.grounds.ground import Floats
from trundle.published import genetics
from trundle.sim.compiled import compiler
from trundle_core import actions, sensing
from trundle_core.native import ptr32

compiled = compiler(__file__, genetics.__file__)

ALPHA = 0.9
BASELINE = 0.5
RHO = 0.9

WEIGHTS = 0
TRACES = 1

_UNITS = 3
_LEVELS = 4


def blank_network() -> Floats:
    """Weights and traces, by unit, sensor and level."""
    return np.zeros((2, _UNITS, sensing.SENSORS, _LEVELS))


@compiled
def choose(network: Floats, state: int) -> int:
    """The action of each unit's likelier output."""
    outputs = 0
    for unit in range(_UNITS):
        outputs |= (_probability(network, unit, state) > 0.5) << unit
    return _action(outputs)


@compiled
def explore(network: Floats, dice: ptr32, state: int, rho: float) -> int:
    """Draw an action, and add its eligibility (Eq. 5) to the traces (Eq. 6)."""
    outputs = 0
    for unit in range(_UNITS):
        probability = _probability(network, unit, state)
        output = genetics.chance(dice) < probability
        outputs |= output << unit
        for sensor in range(sensing.SENSORS):
            for level in range(_LEVELS):
                network[TRACES, unit, sensor, level] *= rho
            seen = state >> 2 * sensor & 3
            network[TRACES, unit, sensor, seen] += (1 - rho) * (output - probability)
    return _action(outputs)


@compiled
def learn(network: Floats, alpha: float, surprise: float) -> None:
    """Eq. 4, where `surprise` is r - b."""
    for unit in range(_UNITS):
        for sensor in range(sensing.SENSORS):
            for level in range(_LEVELS):
                change = alpha * surprise * network[TRACES, unit, sensor, level]
                network[WEIGHTS, unit, sensor, level] += change


@compiled
def _probability(network: Floats, unit: int, state: int) -> float:
    total = 0.0
    for sensor in range(sensing.SENSORS):
        total += network[WEIGHTS, unit, sensor, state >> 2 * sensor & 3]
    return 1 / (1 + math.exp(min(-total, 50.0)))


@compiled
def _action(outputs: int) -> int:
    if not outputs & 1:
        return actions.AHEAD
    return (actions.LEFT30 if outputs & 2 else actions.RIGHT30) + (outputs >> 2)
