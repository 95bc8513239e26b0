"""What a board is told to do in a run."""

from dataclasses import dataclass
from typing import Self

from trundle.grounds import Point, Pose
from trundle.runs.task import Setup, Task
from trundle_core import protocol, sensing

_NO_TASK = Task(Pose(0, 0, 0), Point(0, 0), radius_m=0, max_decisions=0)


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

    @classmethod
    def for_trial(cls, setup: Setup, learning: int = 0) -> Self:
        """With the working policy. What it learns is set aside."""
        return cls(
            setup.seconds, learning, setup.seed, True, task=setup.task, set_aside=bool(learning)
        )

    def fields(self) -> tuple[int, ...]:
        """As `protocol.ORDER`, for the link and for `rehearsal.follow`."""
        flags = (
            self.trial * protocol.TRIAL
            | self.keep * protocol.KEEP
            | self.until_failure * protocol.UNTIL_FAILURE
            | self.set_aside * protocol.SET_ASIDE
            | self.on_button * protocol.ON_BUTTON
        )
        slots = max(round(self.seconds * 1000 / sensing.SLOT_MS), 1) if self.seconds else 0
        x_mm, y_mm, heading, goal_x, goal_y, radius_mm, most = (self.task or _NO_TASK).integers()
        return protocol.ORDER(
            flags=flags,
            learning=self.learning,
            seed=self.seed,
            slots=slots,
            start_x_mm=x_mm,
            start_y_mm=y_mm,
            start_heading=heading,
            goal_x_mm=goal_x,
            goal_y_mm=goal_y,
            radius_mm=radius_mm,
            max_decisions=most,
        )
