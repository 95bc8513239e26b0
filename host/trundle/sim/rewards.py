"""What the learners that have no rules are paid for a decision."""

from typing import NamedTuple

from trundle.compiled import Record, compiled
from trundle_core import actions, parts, sensing
from trundle_core.declare import Brain
from trundle_core.settings import ONE


class Pay(NamedTuple):
    """The defaults are the paper's reinforcement, which is 0 on a failure."""

    clearance: float = 1.0  # times the paper's r
    ahead: float = 0.0
    turn30: float = 0.0
    turn60: float = 0.0
    reflex: float = 0.0  # in place of all those, if the action set off the reflex
    contact: float = 0.0


PAPER = Pay()
DRIVING = Pay(ahead=1.0, turn60=-2.0, reflex=-20.0, contact=-100.0)
THRIFTY = Pay(clearance=0.0, ahead=1.0, turn30=-1.0, turn60=-4.0, reflex=-5.0, contact=-100.0)


@compiled
def reward(pay: Pay, action: int, body: Record, brain: Brain) -> float:
    """For `action`, once `run.advance` has carried it out."""
    senses = brain[parts.SENSES]
    if body.contact:
        return pay.contact
    if senses[sensing.ALARMS]:
        return pay.reflex
    clear = pay.clearance * sensing.reinforcement(senses) / ONE
    if action == actions.AHEAD:
        return clear + pay.ahead
    return clear + (pay.turn30 if action in (actions.RIGHT30, actions.LEFT30) else pay.turn60)
