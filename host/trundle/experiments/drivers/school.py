"""Training an online learner on the trainer's curriculum, with a budget of simulated driving."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from trundle.sim.run import Driver
from trundle.training.curriculum import Curriculum
from trundle.training.fitness import Case, trying

TERMS = 5  # in each half of the budget; what a pupil knows is examined after each

_LESSON_S = 120
_EXAM_S = 300
_EXAM_SHARE = 0.004  # of the budget, for one exam; exams are not charged to it


class Pupil(NamedTuple):
    """One setting of a learner. `practise` and `drive` are drivers that take `memory` first."""

    setting: str
    memory: Any
    practise: Callable[..., None]
    drive: Callable[..., None]

    @property
    def driver(self) -> Driver:
        return partial(self.drive, self.memory)


class InOrder(Executor):
    """For a curriculum of lessons, each of which builds on the one before."""

    def map(self, fn: Callable[..., Any], *iterables: Iterable[Any], **_: Any) -> Iterator[Any]:
        return map(fn, *iterables)


def educate(
    pupils: Sequence[Pupil],
    curriculum: Curriculum,
    budget_s: float,
    pool: Executor,
    on_term: Callable[[], None] = lambda: None,
) -> Pupil:
    """Share half the budget among the settings, and give the rest to the best of them.

    Return the snapshot that scored best without exploring, by the trainer's own fitness.
    `curriculum` must run its cases `InOrder`; the pupils work side by side in `pool`.
    """
    exam = curriculum.fresh(2 + int(budget_s * _EXAM_SHARE / _EXAM_S), _EXAM_S)

    def study(pupil: Pupil, lessons: list[Case]) -> tuple[float, Pupil]:
        curriculum.run(_attend, partial(pupil.practise, pupil.memory), 1, lessons)
        mark = curriculum.run(_attend, pupil.driver, 1, exam)["fitness"].sum()
        return mark, pupil._replace(memory=pupil.memory.copy())

    best = (-np.inf, pupils[0])
    for _ in range(2):
        count = max(round(budget_s / 2 / TERMS / len(pupils) / _LESSON_S), 1)
        for _ in range(TERMS):
            marks = pool.map(partial(study, lessons=curriculum.fresh(count, _LESSON_S)), pupils)
            best = max(best, *marks, key=lambda marked: marked[0])
            on_term()
        pupils = [pupil for pupil in pupils if pupil.setting == best[1].setting]
    return best[1]


_attend = trying(lambda driver, _, rig: driver(rig))
