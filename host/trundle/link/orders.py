"""What a board is told to do in a run."""

from dataclasses import dataclass

from trundle.grounds import Point, Pose
from trundle.rover.integers import milli
from trundle.sim.trace import slots_in
from trundle_core import odometry, protocol


@dataclass(frozen=True)
class Order:
    seconds: float | None = None  # None: until something stops it
    learning: int = 0  # controller.LEARN_LCS and LEARN_FSL, as bits
    seed: int = 0
    trial: bool = False  # use the working policy, not the stored one
    keep: bool = False  # store what it learns, once it has stopped
    until_failure: bool = False
    on_button: bool = False
    # With a goal, the run is an episode of a route.
    start: Pose = Pose(0, 0, 0)  # noqa: RUF009 (a tuple)
    goal: Point | None = None
    goal_radius_m: float = 0
    max_decisions: int = 0

    def fields(self) -> tuple[int, ...]:
        """As `protocol.ORDER`, for the link and for `bench.follow`."""
        flags = (
            self.trial * protocol.TRIAL
            | self.keep * protocol.KEEP
            | self.until_failure * protocol.UNTIL_FAILURE
            | self.on_button * protocol.ON_BUTTON
        )
        heading = round(self.start.heading_deg / 360 * odometry.TURN) % odometry.TURN
        return (
            flags,
            self.learning,
            self.seed,
            slots_in(self.seconds) if self.seconds else 0,
            *map(milli, self.start[:2]),
            heading,
            *map(milli, self.goal or (0, 0)),
            milli(self.goal_radius_m) if self.goal else 0,
            self.max_decisions,
        )
