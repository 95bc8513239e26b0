"""What the rover can do, and who may tell it to. Traces, logs and policies store these numbers."""

from .native import const

# The paper's five, in its order: all that a rule may ask for.
AHEAD = const(0)
RIGHT30 = const(1)
RIGHT60 = const(2)
LEFT30 = const(3)
LEFT60 = const(4)
RULE_ACTIONS = const(5)

# The reflex's own.
SPIN_LEFT = const(5)
SPIN_RIGHT = const(6)
STOP = const(7)

REFLEX = const(0)
LCS = const(1)
FSL = const(2)
TUTOR = const(3)  # a person, or a learner outside the core

ACTION_NAMES = (
    "ahead",
    "right30",
    "right60",
    "left30",
    "left60",
    "spin_left",
    "spin_right",
    "stop",
)
LAYER_NAMES = ("reflex", "lcs", "fsl", "tutor")
