"""What a board is told to do in a run."""

from dataclasses import dataclass

from trundle.sim.goal import Task
from trundle_core import protocol, sensing


@dataclass(frozen=True)
class Order:
    seconds: float | None = None  # None: until something stops it
    learning: int = 0  # controller.LEARN_LCS and LEARN_FSL, as bits
    seed: int = 0
    trial: bool = False  # use the working policy, not the stored one
    keep: bool = False  # store what it learns, once it has stopped
    until_failure: bool = False
    on_button: bool = False
    task: Task | None = None  # makes the run an episode of a route
    set_aside: bool = False  # keep what it learns apart from the stored policy, for the host

    def fields(self) -> tuple[int, ...]:
        """As `protocol.ORDER`, for the link and for `bench.follow`."""
        flags = (
            self.trial * protocol.TRIAL
            | self.keep * protocol.KEEP
            | self.until_failure * protocol.UNTIL_FAILURE
            | self.set_aside * protocol.SET_ASIDE
            | self.on_button * protocol.ON_BUTTON
        )
        slots = max(round(self.seconds * 1000 / sensing.SLOT_MS), 1) if self.seconds else 0
        aim = self.task.integers() if self.task else (0,) * 7
        return flags, self.learning, self.seed, slots, *aim
