"""The paper's REINFORCE network, driving the noisy rover."""

from typing import TYPE_CHECKING, NamedTuple

from trundle.grounds.ground import Floats
from trundle.published import genetics, reinforce
from trundle.rivals import rewards
from trundle.rivals.rewards import Pay
from trundle.sim import run
from trundle.sim.compiled import Record, compiler
from trundle.sim.scene import Scene
from trundle.sim.trace import Trace
from trundle_core import actions, controller, sensing

if TYPE_CHECKING:
    from trundle_core.controller import Brain

compiled = compiler(__file__, genetics.__file__, reinforce.__file__, rewards.__file__)


class Settings(NamedTuple):
    pay: Pay
    alpha: float
    baseline: float
    rho: float


@compiled
def drive(
    network: Floats, scene: Scene, body: Record, brain: "Brain", trace: Trace, slots: int
) -> int:
    while run.advance(scene, body, brain, trace, slots):
        controller.obey(brain, reinforce.choose(network, brain[controller.SENSES][sensing.STATE]))
    return brain[controller.STATUS][controller.DECISIONS] + 1


@compiled
def practise(
    settings: Settings,
    network: Floats,
    scene: Scene,
    body: Record,
    brain: "Brain",
    trace: Trace,
    slots: int,
) -> int:
    status, senses = brain[controller.STATUS], brain[controller.SENSES]
    network[reinforce.TRACES] = 0
    going = run.advance(scene, body, brain, trace, slots)
    while going:
        state = senses[sensing.STATE]
        action = reinforce.explore(network, brain[controller.RANDOM], state, settings.rho)
        controller.obey(brain, action)
        going = run.advance(scene, body, brain, trace, slots)
        if status[controller.LAYER] == actions.TUTOR:
            reward = rewards.reward(settings.pay, action, body, brain)
            reinforce.learn(network, settings.alpha, reward - settings.baseline)
        else:
            network[reinforce.TRACES] = 0
    return status[controller.DECISIONS] + 1
