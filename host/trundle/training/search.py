"""A genetic algorithm for noisy fitness.

A lucky run must not make a winner. So all rivals meet the same cases, the better half goes on to
more of them, and no score outlives its generation: parents must earn their place again.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from trundle.sim.body import LONGEST_STEP_S
from trundle.training.course import Course

SIZE = 128
_PARENTS = 16
_HEATS = 3  # each halves the field, and has twice the cases of the one before
_FINAL_HEATS = 4
_HARD_PER_FRESH = 5


class Genomes(Protocol):
    """A population of any kind of controller."""

    def __len__(self) -> int: ...
    def __getitem__(self, chosen: NDArray[np.intp]) -> Self: ...
    def __add__(self, other: Self) -> Self: ...
    def tables(self) -> Any: ...
    def costs(self) -> NDArray[np.float64]: ...
    def offspring(self, size: int, boldness: float, random: np.random.Generator) -> Self: ...


Kind = TypeVar("Kind", bound=Genomes)


class Generation(NamedTuple):
    number: int
    fitness: float  # the better rivals' mean, for each minute of the last heat's fresh runs
    mishaps_per_hour: float  # their contacts and reversals
    driven_s: float  # simulated time offered to all rivals so far


def search(
    population: Kind,
    try_each: Callable[..., None],
    course: Course,
    generations: int,
    random: np.random.Generator,
    warm: bool = False,
) -> Iterator[tuple[Generation, Kind]]:
    """Yield each generation's parents, best first. The last holds the overall winner alone.

    Runs lengthen and mutation calms as rivals improve; a `warm` population starts part-way.
    """
    driven_s = 0.0
    for number in range(1, generations + 1):
        done = number / generations
        done = (1 + done) / 2 if warm else done
        seconds, cases = 30 + 120 * done, 2 * round(1 + 1.5 * done)
        last = number == generations
        totals = np.zeros(len(population))
        heats = _HEATS + _FINAL_HEATS * last
        for heat in range(heats):
            fresh, hard = (
                course.fresh(cases << heat, seconds),
                course.hard(_HARD_PER_FRESH * cases << heat),
            )
            verdicts = course.run(try_each, population.tables(), len(population), fresh + hard)
            driven_s += len(population) * sum(case.slots for case in fresh + hard) * LONGEST_STEP_S
            totals += verdicts["fitness"].sum(axis=0) - population.costs() * len(fresh)
            keep = SIZE >> heat + 1
            order = np.argsort(-totals, kind="stable")[:keep]
            population, totals = population[order], totals[order]
            course.learn_from(fresh, hard, verdicts[:, order])
            # Before the cut, so that these figures are not flattered by it.
            unseen = verdicts[: len(fresh)]
        fitness, mishaps = unseen["fitness"].mean(), unseen["mishap"].mean()
        report = Generation(number, fitness * 60 / seconds, mishaps * 3600 / seconds, driven_s)
        yield report, population
        population += population.offspring(SIZE - _PARENTS, 1.5 - done, random)
