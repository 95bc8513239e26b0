"""A policy as plain values, in the core's own units, so that it reaches a board exactly."""

from dataclasses import dataclass
from typing import NamedTuple

from trundle.rover.sensors import KINDS
from trundle_core import lcs, pilot
from trundle_core.settings import BLAME, Learning, RouteLearning

Levels = tuple[tuple[int, int, int], ...]

DEFAULT_LEVELS: Levels = tuple(  # the reference rover's
    KINDS[kind].levels_mm for kind in ["ir"] * 2 + ["sonar"] * 4 + ["ir"] * 2
)


class Rule(NamedTuple):
    """Votes for `action` when `state & care == value`. The strength is in hundredths."""

    care: int
    value: int
    action: int
    strength: int = lcs.INITIAL_STRENGTH
    baseline: int = 0


# Unless a policy asks for the paper's credit rule, which would wear trained rules away.
STEADY_LEARNING = Learning(eta=51, credit=BLAME)


class FuzzyRule(NamedTuple):
    """`number` names a fuzzy set of each input, as its digits, the first input's the highest."""

    number: int
    q_mm: tuple[int, ...]


class Route(NamedTuple):
    """What FSλL has learned of the way to one goal."""

    goal_mm: tuple[int, int]
    spacing_mm: int
    episodes: int = 0
    rules: tuple[FuzzyRule, ...] = ()
    best_cm: tuple[tuple[int, int], ...] = ()  # from the goal
    best_mm: int = 0
    ground: int = 0  # the fingerprint of the ground that it was learned on, or 0 if not known

    def leads_to(self, goal_m: tuple[float, float]) -> bool:
        """Whether the core would take that goal for this route's."""
        gaps_mm = (abs(mm - round(1000 * m)) for mm, m in zip(self.goal_mm, goal_m, strict=True))
        return sum(gaps_mm) <= pilot.SAME_GOAL_MM


class Lesson(NamedTuple):
    place: int
    seen: int
    slow: int


class Home(NamedTuple):
    """What FSλL has learned with a plan, for every goal. The first six are the `plan.GRID`."""

    mark: int
    x_mm: int
    y_mm: int
    spacing_mm: int
    columns: int
    rows: int
    lessons: tuple[Lesson, ...]

    def at_m(self, lesson: Lesson) -> tuple[float, float]:
        row, column = divmod(lesson.place, self.columns)
        return (self.x_mm + column * self.spacing_mm) / 1000, (
            self.y_mm + row * self.spacing_mm
        ) / 1000


@dataclass(frozen=True)
class Policy:
    """With no rules, the rover goes ahead until the reflex turns it: "the reflex alone"."""

    rules: tuple[Rule, ...] = ()
    levels_mm: Levels = DEFAULT_LEVELS
    learning: Learning = STEADY_LEARNING
    route_learning: RouteLearning = RouteLearning()  # noqa: RUF009
    route: Route | None = None
    home: Home | None = None
    curious: bool = False  # when no rule matches, it makes for floor where it has not been lately
