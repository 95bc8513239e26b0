"""The paper's REINFORCE network, driving the noisy rover."""

from trundle.compiled import compiled
from trundle.experiments.lcs import reinforce
from trundle.grounds.ground import Floats
from trundle.sim import rewards, run
from trundle.sim.rewards import Pay
from trundle_core import actions, controller, parts, sensing

drive = run.obeying(reinforce.choose)


@compiled
def practise(pay: Pay, settings: reinforce.Settings, network: Floats, rig: run.Rig) -> None:
    reinforce.forget_traces(network)
    going = run.advance(rig)
    while going:
        state = rig.brain[parts.SENSES][sensing.STATE]
        action = reinforce.explore(network, rig.brain[parts.RANDOM], state, settings.rho)
        controller.obey(rig.brain, action)
        going = run.advance(rig)
        if rig.brain[parts.STATUS][parts.LAYER] == actions.TUTOR:
            reinforce.learn(network, settings, rewards.reward(pay, action, rig.body, rig.brain))
        else:
            reinforce.forget_traces(network)
