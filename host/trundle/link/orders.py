"""What a board is told to do in a run."""

from dataclasses import dataclass, replace
from typing import Self

from trundle.runs.task import Errand, Setup, Task, course
from trundle_core import protocol, sensing


@dataclass(frozen=True)
class Order:
    seconds: float | None = None  # None: until something stops it
    learning: int = 0  # parts.LEARN_LCS and LEARN_FSL, as bits
    seed: int = 0
    trial: bool = False  # use the working policy, not the stored one
    keep: bool = False  # store what it learns, once it has stopped
    until_failure: bool = False
    on_button: bool = False
    task: Task | None = None  # makes the run an episode of a route
    set_aside: bool = False  # keep what it learns apart from the stored policy, for the host
    errand: Errand | None = None  # on the plan that the board has in memory
    as_button: bool = False  # run the program or the errand that has been deployed

    @classmethod
    def for_trial(cls, setup: Setup, learning: int = 0) -> Self:
        """With the working policy. What it learns is set aside."""
        order = cls(setup.seconds, learning, setup.seed, trial=True, set_aside=bool(learning))
        return replace(order, task=setup.task, errand=setup.errand)

    def fields(self) -> tuple[int, ...]:
        """A `protocol.ORDER`, and any further goals."""
        flags = (
            self.trial * protocol.TRIAL
            | self.keep * protocol.KEEP
            | self.until_failure * protocol.UNTIL_FAILURE
            | self.set_aside * protocol.SET_ASIDE
            | self.on_button * protocol.ON_BUTTON
            | bool(self.errand) * protocol.ON_PLAN
            | self.as_button * protocol.AS_BUTTON
        )
        slots = max(round(self.seconds * 1000 / sensing.SLOT_MS), 1) if self.seconds else 0
        return flags, self.learning, self.seed, slots, *course(self.task, self.errand)
