"""What a pin may be used for."""

from enum import Enum, auto


class Job(Enum):
    MOTOR = auto()
    TRIGGER = auto()
    LED = auto()
    BUTTON = auto()
    BUS = auto()
    SWITCH = auto()
    INPUT = auto()
    ANALOGUE = auto()
