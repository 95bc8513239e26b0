"""The real score, on fixed runs that the search never makes."""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.runs.run import Run
from trundle.runs.trace import Trace
from trundle.sim.evaluate import evaluate
from trundle.sim.score import pass_rate
from trundle.training.curriculum import training_grounds

_STREAM = 2**60  # added to a seed
_RUNS_PER_GENERATION = 20
_FEWEST_RUNS, _MOST_RUNS = 30, 1200
_PRUNING_RUNS = 45
_CRASH, _TRACK = 8, 4  # a crash, or failing a mere track, counts as so many other failures
_NEARLY = 0.8


class Score(NamedTuple):
    pass_rate: float
    harm: float

    def beats(self, other: "Score") -> bool:
        return self.pass_rate >= other.pass_rate and self.harm <= other.harm

    def is_near(self, other: "Score") -> bool:
        """No worse than chance could make it."""
        chance = 2 * math.sqrt(_TRACK * (self.harm + other.harm))
        return self.pass_rate >= _NEARLY * other.pass_rate and self.harm <= other.harm + chance


class Validation:
    def __init__(self, grounds: Sequence[Ground], generations: int, seed: int, **how: Any) -> None:
        runs = _RUNS_PER_GENERATION * generations
        runs = min(max(runs, _FEWEST_RUNS), _MOST_RUNS)
        grounds = grounds[:runs] or training_grounds(runs // 4, _STREAM + seed)
        self._grounds, self._each = grounds, math.ceil(runs / len(grounds))
        self._how = {"seed": _STREAM + seed, **how}
        self.score = cache(self._score)

    def _score(self, policy: Policy, count: int | None = None) -> Score:
        runs = self._runs(policy, count)
        harms = (
            _CRASH if run.crashed else _TRACK if run.kind == "track" else 1
            for run in runs
            if not run.passed
        )
        return Score(pass_rate(runs).share, sum(harms))

    def traces(self, policy: Policy) -> list[Trace]:
        runs = self._runs(policy, _PRUNING_RUNS, keep_traces=True)
        return [run.trace for run in runs if run.trace is not None]

    def _runs(self, policy: Policy, count: int | None, keep_traces: bool = False) -> list[Run]:
        """All of them, or about so many."""
        grounds = self._grounds[:count]
        each = count // len(grounds) if count else self._each
        return evaluate(policy, grounds, runs=each, keep_traces=keep_traces, **self._how)
