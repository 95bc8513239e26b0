"""Tabular Q-learning over all 65,536 states. Each lesson is also learned in mirror image."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trundle.grounds.ground import Floats
from trundle.published import genetics
from trundle.rivals import rewards
from trundle.rivals.rewards import Pay
from trundle.sim import run
from trundle.sim.compiled import Record, compiler
from trundle.sim.scene import Scene
from trundle.sim.trace import Trace
from trundle_core import actions, controller, rng, sensing

if TYPE_CHECKING:
    from trundle_core.controller import Brain

compiled = compiler(__file__, genetics.__file__, rewards.__file__)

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
def drive(
    table: Floats, scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int
) -> int:
    while run.advance(scene, body, brain, trace, slots):
        controller.obey(brain, _best(table, brain[controller.SENSES][sensing.STATE]))
    return brain[controller.STATUS][controller.DECISIONS] + 1


@compiled
def practise(
    settings: Settings,
    table: Floats,
    scene: Scene,
    body: Record,
    brain: "Brain",
    trace: Trace,
    slots: int,
) -> int:
    """A reflex or a contact ends the chain of credit."""
    status, senses, dice = (
        brain[controller.STATUS],
        brain[controller.SENSES],
        brain[controller.RANDOM],
    )
    going = run.advance(scene, body, brain, trace, slots)
    while going:
        state = senses[sensing.STATE]
        action = _best(table, state)
        if genetics.chance(dice) < settings.epsilon:
            action = rng.draw(dice) % actions.RULE_ACTIONS
        controller.obey(brain, action)
        going = run.advance(scene, body, brain, trace, slots)
        if status[controller.LAYER] == actions.TUTOR and (going or body.contact):
            target = rewards.reward(settings.pay, action, body, brain)
            if going and not senses[sensing.ALARMS]:
                after = senses[sensing.STATE]
                target += settings.gamma * table[after, _VALUES, _best(table, after)]
            _update(table, state, action, target)
            _update(table, _mirrored(state), action and (action + 1) % 4 + 1, target)
    return status[controller.DECISIONS] + 1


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
