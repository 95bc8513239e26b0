"""Training a policy offline, from a few sensible rules or from a policy that the user gives."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from trundle import interrupts
from trundle.errors import InputError
from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.trace import Trace
from trundle.sim.evaluate import evaluate, worker_pool
from trundle.sim.exam import Exam, Verdict
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.score import pass_rate
from trundle.training.course import Course, training_grounds
from trundle.training.fitness import try_rule_sets
from trundle.training.population import Population
from trundle.training.prune import prune, thin
from trundle.training.search import Generation, search, size_for
from trundle.training.starters import genome_of, ideas, starters
from trundle_core.settings import MAX_RULES

GENERATIONS = 12
RULES = 20

_GROUNDS_PER_GENERATION = 9
_MOST_GROUNDS = 900
_VALIDATION_STREAM = 2**60  # added to a seed
_VALIDATION_RUNS_PER_GENERATION = 20
_FEWEST_VALIDATION_RUNS, _MOST_VALIDATION_RUNS = 30, 1200
_VALIDATED_EVERY = 4  # generations
_CRASH, _TRACK = 8, 4  # a crash, or failing a mere track, counts as so many other failures
_NEARLY = 0.8
_WELL_AHEAD = 0.1  # in pass rate
_FRESH = Policy(curious=True)
_RACING_RUNS = 45
_PRUNING_RUNS = 45
_THINNING_GENERATIONS = 40  # a shorter training has no time to measure each rule's worth
_THINNING_RUNS = 1500


@dataclass(frozen=True)
class Training:
    policy: Policy
    history: list[Generation]
    interrupted: bool = False
    verdict: Verdict | None = None  # on what was bred, beside the policy that it began from
    afresh: bool = False  # nothing came of those rules, so it was bred from the starters


def train(
    grounds: Sequence[Ground] = (),
    *,
    start_from: Policy | None = None,
    rover: Rover | None = None,
    noise: Noise = TYPICAL,
    generations: int = GENERATIONS,
    rules: int = RULES,
    seed: int = 0,
    jobs: int | None = None,
    on_generation: Callable[[Generation], None] = lambda _: None,
) -> Training:
    """Evolve at most `rules` rules, on generated tracks, rooms and homes if no ground is given.

    The same seed gives the same policy on any number of cores. After the first generation,
    KeyboardInterrupt ends the training early with the best policy so far.
    `start_from` is given back unless something is bred that scores better: from it, or failing
    that from the starters, if they are well ahead of it.
    """
    rover, base = rover or load_rover(), start_from or _FRESH
    if not 2 <= rules <= MAX_RULES or generations < 1:
        raise InputError(f"training takes 2 to {MAX_RULES} rules, and 1 generation or more")
    how = rover, generations, rules, seed, jobs, on_generation, noise
    bred = breed(grounds, base, *how)
    if start_from is None:
        return bred
    exam = Exam(rover, grounds, seed=seed, jobs=jobs, noise=noise)

    def judged(bred: Training) -> Training:
        with interrupts.deferred(swallow=True):
            verdict = exam.compare(base, bred.policy)
        return replace(bred, policy=bred.policy if verdict.better else base, verdict=verdict)

    bred = judged(bred)
    if bred.policy == base and base.rules and not bred.interrupted:
        with suppress(KeyboardInterrupt):
            validation = _Validation(
                grounds, generations, seed, rover=rover, noise=noise, jobs=jobs
            )
            first = _raced(_FRESH, rover, rules, validation).policy(0, _FRESH)
            if validation.score(first).pass_rate > validation.score(base).pass_rate + _WELL_AHEAD:
                other = judged(breed(grounds, replace(base, rules=(), curious=True), *how))
                bred = bred if other.policy == base else replace(other, afresh=True)
    return bred


def breed(
    grounds: Sequence[Ground],
    base: Policy,
    rover: Rover,
    generations: int,
    rules: int = RULES,
    seed: int = 0,
    jobs: int | None = None,
    on_generation: Callable[[Generation], None] = lambda _: None,
    noise: Noise = TYPICAL,
) -> Training:
    """The best that the genetic algorithm has found, pruned. It begins from any rules in `base`."""
    random = np.random.default_rng(seed)
    history: list[Generation] = []
    pool = worker_pool(jobs)
    try:
        validation = _Validation(grounds, generations, seed, rover=rover, noise=noise, jobs=jobs)
        proven = bool(base.rules)
        best = genome_of(base, rover, rules) if proven else _raced(base, rover, rules, validation)
        record = validation.score(best.policy(0, base))
        course = Course(
            grounds or grounds_for(generations, seed), rover, random, pool, noise, base.curious
        )
        population = best.founders(ideas(rover), size_for(generations), random)
        for report, consensus in search(population, try_rule_sets, course, generations, random):
            if (generations - report.number) % _VALIDATED_EVERY == 0:
                score = validation.score(consensus.policy(0, base))
                # Mere starters must not keep their place by luck on so few runs.
                if score.beats(record) or (not proven and score.is_near(record)):
                    best, record, proven = consensus, score, True
            history.append(report._replace(pass_rate=record.pass_rate))
            on_generation(history[-1])
        if generations >= _THINNING_GENERATIONS:
            best = thin(best, course, _THINNING_RUNS)
        policy = best.policy(0, base)
        return Training(prune(policy, validation.traces(policy)), history)
    except KeyboardInterrupt:
        if not history:
            raise
        return Training(best.policy(0, base), history, interrupted=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _raced(base: Policy, rover: Rover, rules: int, validation: "_Validation") -> Population:
    """The first starters that chance alone could have kept from winning."""
    sets = starters(rover, rules)
    scores = [validation.score(each.policy(0, base), _RACING_RUNS) for each in sets]
    least = min(scores, key=lambda score: score.harm)
    return next(each for each, score in zip(sets, scores, strict=True) if score.is_near(least))


class _Score(NamedTuple):
    pass_rate: float
    harm: float

    def beats(self, other: "_Score") -> bool:
        return self.pass_rate >= other.pass_rate and self.harm <= other.harm

    def is_near(self, other: "_Score") -> bool:
        """No worse than chance could make it."""
        chance = 2 * math.sqrt(_TRACK * (self.harm + other.harm))
        return self.pass_rate >= _NEARLY * other.pass_rate and self.harm <= other.harm + chance


class _Validation:
    """The real score on fixed runs that the search never makes."""

    def __init__(self, grounds: Sequence[Ground], generations: int, seed: int, **how: Any) -> None:
        runs = _VALIDATION_RUNS_PER_GENERATION * generations
        runs = min(max(runs, _FEWEST_VALIDATION_RUNS), _MOST_VALIDATION_RUNS)
        grounds = grounds[:runs] or training_grounds(runs // 4, _VALIDATION_STREAM + seed)
        self._grounds, self._each = grounds, math.ceil(runs / len(grounds))
        self._how = {"seed": _VALIDATION_STREAM + seed, **how}

    def score(self, policy: Policy, count: int | None = None) -> _Score:
        runs = self._runs(policy, count)
        harms = (
            _CRASH if run.crashed else _TRACK if run.kind == "track" else 1
            for run in runs
            if not run.passed
        )
        return _Score(pass_rate(runs).share, sum(harms))

    def traces(self, policy: Policy) -> list[Trace]:
        runs = self._runs(policy, _PRUNING_RUNS, keep_traces=True)
        return [run.trace for run in runs if run.trace is not None]

    def _runs(self, policy: Policy, count: int | None, keep_traces: bool = False) -> list[Run]:
        """All of them, or about so many."""
        grounds = self._grounds[:count]
        each = count // len(grounds) if count else self._each
        return evaluate(policy, grounds, runs=each, keep_traces=keep_traces, **self._how)


def grounds_for(generations: int, seed: int) -> list[Ground]:
    return training_grounds(min(_GROUNDS_PER_GENERATION * generations, _MOST_GROUNDS), seed)
