"""A pin as a rover file names it, and what it may be used for."""

from enum import Enum, auto
from typing import Annotated

from pydantic import Field

from trundle.files import one_of

Pin = Annotated[int, Field(ge=0, le=48, strict=True)]
Level = Annotated[str, one_of("level", ["high", "low"])]


class Job(Enum):
    MOTOR = auto()
    TRIGGER = auto()
    LED = auto()
    BUTTON = auto()
    BUS = auto()
    SWITCH = auto()
    INPUT = auto()
    ANALOGUE = auto()
