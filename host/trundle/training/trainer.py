"""Training a policy offline, from random rules or from a policy that the user gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from trundle import interrupts
from trundle.errors import InputError
from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.rover import Rover, load_rover
from trundle.sim.evaluate import evaluate, worker_pool
from trundle.sim.exam import Exam, Verdict
from trundle.sim.noise import TYPICAL, Noise
from trundle.training.course import Course, training_grounds
from trundle.training.fitness import try_rule_sets
from trundle.training.population import Population
from trundle.training.prune import prune
from trundle.training.search import SIZE, Generation, search
from trundle_core.settings import MAX_RULES

GENERATIONS = 100
RULES = 40

_GROUNDS_PER_GENERATION = 6
_MOST_GROUNDS = 1200
_PRUNING_RUNS = 200


@dataclass(frozen=True)
class Training:
    policy: Policy
    history: list[Generation]
    interrupted: bool = False
    verdict: Verdict | None = None  # on what was bred, beside the policy that it began from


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
    """Evolve at most `rules` rules, on generated tracks and rooms if no ground is given.

    The same seed gives the same policy on any number of cores. After the first generation,
    KeyboardInterrupt ends the training early with the best policy so far.
    `start_from` is given back unless what is bred from it scores better.
    """
    rover, base = rover or load_rover(), start_from or Policy()
    if not 2 <= rules <= MAX_RULES or generations < 1:
        raise InputError(f"training takes 2 to {MAX_RULES} rules, and 1 generation or more")
    course = grounds or grounds_for(generations, seed)
    bred = breed(course, base, rover, generations, rules, seed, jobs, on_generation, noise)
    if start_from is None:
        return bred
    with interrupts.deferred(swallow=True):
        verdict = Exam(rover, grounds, seed=seed, jobs=jobs, noise=noise).compare(
            start_from, bred.policy
        )
    return replace(bred, policy=bred.policy if verdict.better else start_from, verdict=verdict)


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
    """The genetic algorithm's winner, pruned. It begins from `base`'s rules, if it has any."""
    random = np.random.default_rng(seed)
    if base.rules:
        seeded = Population.copies_of(base, 1, rules)
        population = seeded + seeded.offspring(SIZE - 1, 2, random)
    else:
        population = Population.at_random(SIZE, rules, base, _is_symmetric(rover), random)

    history: list[Generation] = []
    best = base
    pool = worker_pool(jobs)
    try:
        course = Course(grounds, rover, random, pool, noise)
        for report, parents in search(
            population, try_rule_sets, course, generations, random, warm=bool(base.rules)
        ):
            best = parents.policy(0, base)
            history.append(report)
            on_generation(report)
        sample = grounds[:_PRUNING_RUNS]
        runs = evaluate(
            best,
            sample,
            runs=_PRUNING_RUNS // len(sample),
            rover=rover,
            noise=noise,
            seed=int(random.integers(2**32, 2**62)),
            jobs=jobs,
            keep_traces=True,
        )
        return Training(prune(best, (run.trace for run in runs if run.trace is not None)), history)
    except KeyboardInterrupt:
        if not history:
            raise
        return Training(best, history, interrupted=True)
    finally:
        pool.shutdown(cancel_futures=True)


def grounds_for(generations: int, seed: int) -> list[Ground]:
    return training_grounds(min(_GROUNDS_PER_GENERATION * generations, _MOST_GROUNDS), seed)


def _is_symmetric(rover: Rover) -> bool:
    sensors = list(rover.sensors.values())
    return all(
        left.kind == right.kind
        and abs(left.aim_deg + right.aim_deg) < 3
        and abs(left.position_deg + right.position_deg) < 3
        for left, right in zip(sensors, reversed(sensors), strict=True)
    )
