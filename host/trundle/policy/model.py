"""A policy as plain values, in the core's own units, so that it reaches a board exactly."""

from dataclasses import dataclass
from typing import NamedTuple

from trundle_core import fsl, lcs, pilot

SONAR_LEVELS_MM = (220, 400, 850)
IR_LEVELS_MM = (240, 450, 740)

Levels = tuple[tuple[int, int, int], ...]

DEFAULT_LEVELS: Levels = (*[IR_LEVELS_MM] * 2, *[SONAR_LEVELS_MM] * 4, *[IR_LEVELS_MM] * 2)


class Rule(NamedTuple):
    """Votes for `action` when `state & care == value`. The strength is in hundredths."""

    care: int
    value: int
    action: int
    strength: int = lcs.INITIAL_STRENGTH
    baseline: int = 0

    def matches(self, state: int) -> bool:
        return state & self.care == self.value


class Learning(NamedTuple):
    """The LCS's settings, in the core's order. Rates are in 1024ths. Defaults: the paper's."""

    beta: int = 205
    gamma: int = 819
    eta: int = 154
    baseline_decay: int = 922
    tax: int = 205
    temperature: int = 512
    selection: int = lcs.BOLTZMANN
    baseline_kind: int = lcs.PER_RULE
    shared_baseline: int = 512
    population: int = 100
    mutate_on_failure: int = 1
    credit: int = lcs.PAPER


# Unless a policy asks for the paper's credit rule, which would wear trained rules away.
STEADY_LEARNING = Learning(eta=51, credit=lcs.BLAME)


class RouteLearning(NamedTuple):
    """FSλL's settings, in the core's order. Rates are in 1024ths. docs/routes.md explains each."""

    inputs: int = fsl.PLACE
    selection: int = fsl.EPSILON_GREEDY
    fuzzy: int = 1
    prior: int = 1
    keep_route: int = 1
    alpha: int = 512
    gamma: int = 1024
    trace_decay: int = 922
    epsilon: int = 10
    temperature_mm: int = 100
    trust_mm: int = 200
    stride_mm: int = 300
    bump_mm: int = 300
    arrival_mm: int = 0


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


@dataclass(frozen=True)
class Policy:
    """With no rules, the rover goes ahead until the reflex turns it: "the reflex alone"."""

    rules: tuple[Rule, ...] = ()
    levels_mm: Levels = DEFAULT_LEVELS
    learning: Learning = STEADY_LEARNING
    route_learning: RouteLearning = RouteLearning()  # noqa: RUF009
    route: Route | None = None
