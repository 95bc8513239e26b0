"""Asking the core how rules would vote, for many states at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import compiled
from trundle.policy.model import Policy, Rule
from trundle_core import actions, lcs, sensing
from trundle_core.declare import ptr32


def states_of(policy: Policy, ranges_mm: NDArray[Any]) -> NDArray[np.int64]:
    """The 16-bit state for each row of eight filtered ranges from the body."""
    senses = sensing.create([0], sensors=[], ways=[], bumpers=[])
    sensing.set_levels(senses, [range_mm for levels in policy.levels_mm for range_mm in levels])
    states = np.empty(len(ranges_mm), np.int64)
    _sense(senses, np.ascontiguousarray(ranges_mm, np.int64), states)
    return states


def votes(rules: Sequence[Rule], states: NDArray[np.int64]) -> NDArray[np.int64]:
    """Summed strengths by state and action. The greedy choice is the first of the highest."""
    engine = lcs.create()
    lcs.fill(engine, rules)
    tally = np.empty((len(states), actions.RULE_ACTIONS), np.int64)
    _tally(engine, states, tally)
    return tally


@compiled
def _sense(senses: ptr32, ranges_mm: NDArray[np.int64], states: NDArray[np.int64]) -> None:
    sensing.forget(senses)
    for row in range(len(states)):
        for sensor in range(sensing.SENSORS):
            sensing.record(senses, sensor, ranges_mm[row, sensor])
        states[row] = senses[sensing.STATE]


@compiled
def _tally(engine: ptr32, states: NDArray[np.int64], tally: NDArray[np.int64]) -> None:
    for row in range(len(states)):
        lcs.choose(engine, states[row])
        for action in range(actions.RULE_ACTIONS):
            tally[row, action] = engine[lcs.VOTES + action]
