"""What the rover can do, and who may tell it to. Traces, logs and policies store these numbers."""

from .declare import Layout, const
from .native import inline

# First the paper's five, in its order: all that a rule may ask for. The rest are the reflex's.
_actions = Layout()
AHEAD = _actions.named("ahead")
RIGHT30 = _actions.named("right30")
RIGHT60 = _actions.named("right60")
LEFT30 = _actions.named("left30")
LEFT60 = _actions.named("left60")
RULE_ACTIONS = _actions.size
MIRRORED = const((AHEAD, LEFT30, LEFT60, RIGHT30, RIGHT60))
SPIN_LEFT = _actions.named("spin_left")
SPIN_RIGHT = _actions.named("spin_right")
STOP = _actions.named("stop")
BACK = _actions.named("back")
ACTIONS = _actions.size
ACTION_NAMES = _actions.names

_layers = Layout()
REFLEX = _layers.named("reflex")
LCS = _layers.named("lcs")
FSL = _layers.named("fsl")
TUTOR = _layers.named("tutor")  # a person, or a learner outside the core
LAYER_NAMES = _layers.names

# On a plan, why FSλL chose as it did.
_reasons = Layout()
FOLLOWING = _reasons.named("following")
DODGING = _reasons.named("dodging")
LOOKING = _reasons.named("looking")
KEEPING_OUT = _reasons.named("keeping out")
REASON_NAMES = _reasons.names


@inline
def decision(layer: int, action: int, reason: int) -> int:
    """All in one byte, as logs and the link hold them."""
    return reason << 6 | layer << 4 | action


@inline
def reason_of(byte: int) -> int:
    return byte >> 6


@inline
def layer_of(byte: int) -> int:
    return byte >> 4 & 3


@inline
def action_of(byte: int) -> int:
    return byte & 15
