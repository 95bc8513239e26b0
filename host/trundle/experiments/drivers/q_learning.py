"""Tabular Q-learning over all 65,536 states. Each lesson is also learned in mirror image."""

from typing import NamedTuple

import numpy as np

from trundle import published
from trundle.compiled import compiled
from trundle.grounds.ground import Floats
from trundle.sim import rewards, run
from trundle.sim.rewards import Pay
from trundle_core import actions, controller, parts, rng, sensing
from trundle_core.declare import ptr32

_VALUES = 0
_VISITS = 1
_STEP_DECAY = -0.65  # the step size is an entry's count of visits to this power


class Settings(NamedTuple):
    pay: Pay
    gamma: float
    epsilon: float


def blank_table() -> Floats:
    return np.zeros((1 << 2 * sensing.SENSORS, 2, actions.RULE_ACTIONS))


@compiled
def _choose(table: Floats, senses: ptr32) -> int:
    return _best(table, senses[sensing.STATE])


drive = run.obeying(_choose)


@compiled
def practise(settings: Settings, table: Floats, rig: run.Rig) -> None:
    """A reflex or a contact ends the chain of credit."""
    status, senses = rig.brain[parts.STATUS], rig.brain[parts.SENSES]
    dice = rig.brain[parts.RANDOM]
    going = run.advance(rig)
    while going:
        state = senses[sensing.STATE]
        action = _best(table, state)
        if published.chance(dice) < settings.epsilon:
            action = rng.draw(dice) % actions.RULE_ACTIONS
        controller.obey(rig.brain, action)
        going = run.advance(rig)
        if status[parts.LAYER] == actions.TUTOR and (going or rig.body.contact):
            target = rewards.reward(settings.pay, action, rig.body, rig.brain)
            if going and not senses[sensing.ALARMS]:
                after = senses[sensing.STATE]
                target += settings.gamma * table[after, _VALUES, _best(table, after)]
            _update(table, state, action, target)
            _update(table, _mirrored(state), actions.MIRRORED[action], target)


@compiled
def _best(table: Floats, state: int) -> int:
    """The first of equals, so ahead in a state never met."""
    best = actions.AHEAD
    for action in range(actions.RULE_ACTIONS):
        if table[state, _VALUES, action] > table[state, _VALUES, best]:
            best = action
    return best


@compiled
def _update(table: Floats, state: int, action: int, target: float) -> None:
    table[state, _VISITS, action] += 1
    step = table[state, _VISITS, action] ** _STEP_DECAY
    table[state, _VALUES, action] += step * (target - table[state, _VALUES, action])


@compiled
def _mirrored(state: int) -> int:
    mirrored = 0
    for sensor in range(sensing.SENSORS):
        mirrored = mirrored << 2 | state >> 2 * sensor & 3
    return mirrored
