"""A genetic algorithm for noisy fitness.

One run says little, so no rival is trusted. They are tried in small groups, each on a few cases of
its own, and the better third breed. Luck decides many a single contest, but a gene meets many cases
in a generation, so good ones spread. Each generation offers its consensus, for the caller to judge.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from operator import add
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from trundle.sim.body import LONGEST_STEP_S
from trundle.training.curriculum import Curriculum
from trundle.training.fitness import Case

_HEATS = ((3, 1 / 2), (3, 1 / 3))  # so many fresh cases, and the share of a generation that goes on
_HARD_PER_FRESH = 3
_REMEMBERED = 1 / 3  # of the generations so far, the latest, whose parents make the consensus
_GROUP = 8
_FEWEST, _MOST = 2, 48  # pairs of groups


class Genomes(Protocol):
    """A population of any kind of controller."""

    def __len__(self) -> int: ...
    def __getitem__(self, chosen: NDArray[np.intp]) -> Self: ...
    def __add__(self, other: Self) -> Self: ...
    def tables(self) -> Any: ...
    def costs(self) -> NDArray[np.float64]: ...
    def consensus(self) -> Self: ...
    def offspring(self, size: int, boldness: float, random: np.random.Generator) -> Self: ...


Kind = TypeVar("Kind", bound=Genomes)


class Generation(NamedTuple):
    number: int
    fitness: float  # the better rivals' mean, on the last heat's fresh runs
    mishaps_per_hour: float  # their contacts
    driven_s: float  # simulated time offered to all rivals so far
    pass_rate: float | None = None  # of the best so far, on the validation grounds


def size_for(generations: int) -> int:
    """A longer search needs more rivals, or chance alone would soon make them all alike."""
    return 2 * _GROUP * min(max(math.ceil(generations / 3), _FEWEST), _MOST)


def search(
    population: Kind,
    try_each: Callable[..., None],
    curriculum: Curriculum,
    generations: int,
    random: np.random.Generator,
) -> Iterator[tuple[Generation, Kind]]:
    """Yield each generation's consensus. Mutation calms as they go by."""
    driven_s, size = 0.0, len(population)
    parents: list[Kind] = []
    for number in range(1, generations + 1):
        totals = np.zeros(size)
        for count, share in _HEATS:
            groups = len(population) // _GROUP
            fresh = _dealt(curriculum.fresh(groups * count), count)
            hard = _dealt(
                curriculum.hard(groups * count * _HARD_PER_FRESH), count * _HARD_PER_FRESH
            )
            verdicts = curriculum.run(try_each, population.tables(), _GROUP, fresh + hard)
            driven_s += _GROUP * sum(case.slots for case in fresh + hard) * LONGEST_STEP_S
            for case, fitness in zip(fresh + hard, verdicts["fitness"], strict=True):
                totals[case.first : case.first + _GROUP] += fitness - fitness.mean()
            totals -= population.costs() * count
            order = np.argsort(-totals, kind="stable")[: int(size * share)]
            order = random.permutation(order)
            curriculum.learn_from(fresh, hard, verdicts)
            population, totals = population[order], totals[order]
        # Before the cut, so that these figures are not flattered by it.
        unseen, hours = (
            verdicts[: len(fresh)],
            sum(case.slots for case in fresh) * LONGEST_STEP_S / 3600,
        )
        mishaps = unseen["mishap"].mean(axis=1).sum()
        parents = [*parents, population][-math.ceil(number * _REMEMBERED) :]
        yield (
            Generation(number, unseen["fitness"].mean(), mishaps / hours, driven_s),
            reduce(add, parents).consensus(),
        )
        population = population.offspring(size, 1.2 - number / generations, random)


def _dealt(cases: list[Case], each: int) -> list[Case]:
    return [case._replace(first=number // each * _GROUP) for number, case in enumerate(cases)]
