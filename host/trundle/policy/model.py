"""A policy as plain values, in the core's own units, so that it reaches a board exactly."""

from dataclasses import dataclass
from typing import NamedTuple

from trundle_core import lcs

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


@dataclass(frozen=True)
class Policy:
    """With no rules, the rover goes ahead until the reflex turns it: "the reflex alone"."""

    rules: tuple[Rule, ...] = ()
    levels_mm: Levels = DEFAULT_LEVELS
    learning: Learning = Learning()  # noqa: RUF009 (a tuple)
