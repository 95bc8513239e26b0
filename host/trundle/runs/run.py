"""What a run came to."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from pydantic import Field

from trundle.grounds import Point
from trundle.runs.beliefs import Beliefs
from trundle.runs.trace import Trace

Judge = Literal["true pose", "odometry"]
# The bounds are for a run that is read from a file.
Count = Annotated[int, Field(ge=0, le=10**9)]
Size = Annotated[float, Field(ge=0, le=1e9)]


@dataclass(frozen=True)
class Run:
    ground: str
    kind: Literal["track", "room", "route"]
    end: str  # docs/simulator.md lists the ways
    passed: bool
    decisions: Count
    seconds: Size
    reflex_decisions: Count
    reflex_firings: Count
    path_m: Size
    progress_m: Size | None = None  # net, round a track
    cells: Count | None = None  # visited, in a room
    trace: Trace | None = field(default=None, repr=False, compare=False)
    why: str | None = None  # it failed
    miss_m: Size | None = None  # from a route's goal to where it ended
    judged_by: Judge = "true pose"
    steps: Count | None = None  # of the route learner, a stride each; a board does not report them
    beliefs: Beliefs | None = field(default=None, repr=False, compare=False)  # with a plan
    goals: tuple[Point, ...] = ()

    def tail(self, rows: int) -> "Run":
        """With only so many of the last rows of its trace and its beliefs."""
        kept = (
            None if each is None or not rows else each[-rows:].copy()
            for each in (self.trace, self.beliefs)
        )
        return replace(self, trace=next(kept), beliefs=next(kept))

    @property
    def end_words(self) -> str:
        if self.judged_by == "odometry" and self.end == "goal":
            return "goal, by its own reckoning"
        return "ran its time" if self.end == "timeout" and self.kind != "route" else self.end

    @property
    def crashed(self) -> bool:
        return self.end in ("contact", "fall")

    @property
    def claimed(self) -> bool:
        """Whether it stopped of itself, believing that it had arrived."""
        return self.end in ("goal", "missed")

    @property
    def covered_words(self) -> str:
        if self.kind == "track":
            return f"{self.progress_m or 0:.0f} m round"
        return f"{self.cells} cells" if self.kind == "room" else f"{self.path_m:.2f} m"
