"""The cases that rivals are tried on: fresh ones, and hard ones kept from earlier mishaps."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trundle.compiled import Record
from trundle.grounds import Ground, Pose
from trundle.grounds.generated import GENERATORS, by_turns
from trundle.grounds.homes import scanned
from trundle.policy import Policy
from trundle.policy.brain import copy_brain, make_brain
from trundle.rover import Rover
from trundle.runs.task import FULL_RUN_S
from trundle.runs.trace import ROW, slots_in
from trundle.sim.body import make_body
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.scene import scene_of
from trundle.sim.score import ROOM_MOST_CELLS, TRACK_PROGRESS_M, blank_cells, cells_needed
from trundle.training.fitness import VERDICT, Arena, Case
from trundle_core import rng

TRAINING_STREAM = 1  # of generated grounds; users' `track:N` and `room:N` are stream 0

_SCANNED = 2  # one home in so many is as a robot would have mapped it
_STARTS = 2000  # shared among the grounds, with at least _LEAST_STARTS each
_LEAST_STARTS = 16
_BODIES = 32
_TRACK_S = 240
_ROOM_S = 300
_HARD_SECONDS = 12
_HARD_CASES_KEPT = 1000
_TELLING = 0.1  # of the rivals must fail a hard case, and as many pass it
_COPIES = 4
_TROUBLESOME_SHARE = 0.2  # of the rivals
_TROUBLESOME_KEPT = 150


def training_grounds(count: int, seed: int) -> list[Ground]:
    """Generated tracks, rooms and homes by turns, none of which a user can name."""
    grounds = by_turns(-(-count // len(GENERATORS)), TRAINING_STREAM + seed, list(GENERATORS))
    random, homes = np.random.default_rng(seed), slice(2, None, _SCANNED * len(GENERATORS))
    grounds[homes] = [scanned(home, random) for home in grounds[homes]]
    return grounds


class Curriculum:
    def __init__(
        self,
        grounds: Sequence[Ground],
        rover: Rover,
        random: np.random.Generator,
        pool: Executor,
        noise: Noise = TYPICAL,
        curious: bool = False,
    ) -> None:
        self._random, self._pool = random, pool
        self._shares = 4 * (os.cpu_count() or 1)
        self._brain = make_brain(Policy(curious=curious), rover)
        self._bodies = [_built_roughly(rover, noise, random) for _ in range(_BODIES)]
        radius_m = rover.body.radius_m
        count = max(_STARTS // len(grounds), _LEAST_STARTS)

        def prepare(ground: Ground, own: np.random.Generator) -> tuple[Arena, list[Pose]]:
            line = np.empty((0, 2)) if ground.centreline is None else ground.centreline
            needed = TRACK_PROGRESS_M if len(line) else cells_needed(ground, radius_m)
            arena = Arena(scene_of(ground), line, blank_cells(ground).shape, float(max(needed, 1)))
            return arena, ground.random_starts(radius_m, count, own)

        # Each once, since shapely may crash if two threads index one shape.
        distinct = list(dict.fromkeys(grounds))
        prepared = dict(
            zip(distinct, pool.map(prepare, distinct, random.spawn(len(distinct))), strict=True)
        )
        self._grounds = [prepared[ground] for ground in grounds]
        self._next = 0
        self._hard: list[Case] = []
        self._troublesome: list[int] = []

    def fresh(self, count: int, seconds: float | None = None) -> list[Case]:
        """Runs from random starts on each ground in turn, and every fourth on a troublesome one.

        Unless `seconds` is given, each is as long as its kind of ground needs to show a fault.
        """
        cases = []
        for number in range(count):
            if self._troublesome and number % 4 == 3:
                ground = self._troublesome[self._random.integers(len(self._troublesome))]
            else:
                ground = self._next = (self._next + 1) % len(self._grounds)
            arena, starts = self._grounds[ground]
            large = arena.needed == ROOM_MOST_CELLS
            usual_s = _TRACK_S if len(arena.centreline) else FULL_RUN_S if large else _ROOM_S
            x_m, y_m, _ = starts[self._random.integers(len(starts))]
            heading_deg, seed = self._random.uniform(0, 360), self._seed()
            body = int(self._random.integers(_BODIES))
            cases.append(
                Case(ground, body, x_m, y_m, heading_deg, seed, slots_in(seconds or usual_s))
            )
        return cases

    def hard(self, count: int) -> list[Case]:
        """Short runs from just before earlier mishaps, with new noise."""
        if not self._hard:
            return []
        picks = self._random.integers(len(self._hard), size=count)
        return [self._hard[pick]._replace(seed=self._seed()) for pick in picks]

    def learn_from(self, fresh: list[Case], hard: list[Case], verdicts: NDArray[Any]) -> None:
        """Keep what troubled the better rivals, whose verdicts these are.

        A mishap in a fresh run makes a hard case. A hard case that still tells rivals apart is
        entered again; the rest age out. A ground that troubled many is visited more often.
        """
        for case, row in zip(fresh, verdicts, strict=False):
            for _, x_m, y_m, heading_deg, *_ in row[row["mishap"] > 0][:2].tolist():
                start = x_m, y_m, heading_deg
                self._hard.append(
                    Case(case.ground, case.body, *start, 0, slots_in(_HARD_SECONDS), True)
                )
            if _TROUBLESOME_SHARE < row["troubled"].mean() < 1 - _TROUBLESOME_SHARE:
                self._troublesome.append(case.ground)
        known = Counter((case.x_m, case.y_m) for case in self._hard)
        for case, row in zip(hard, verdicts[len(fresh) :], strict=True):
            if (
                _TELLING < row["mishap"].mean() < 1 - _TELLING
                and known[case.x_m, case.y_m] < _COPIES
            ):
                self._hard.append(case)
        del self._hard[:-_HARD_CASES_KEPT]
        del self._troublesome[:-_TROUBLESOME_KEPT]

    def run(
        self, try_each: Callable[..., None], genomes: Any, count: int, cases: Sequence[Case]
    ) -> NDArray[Any]:
        """The verdicts on `count` genomes, by case and then genome."""
        verdicts = np.zeros((len(cases), count), VERDICT)

        def some(numbers: range) -> None:
            brain = copy_brain(self._brain)
            for number in numbers:
                case = cases[number]
                arena, body = self._grounds[case.ground][0], self._bodies[case.body].copy()
                scratch = np.empty(case.slots + 2, ROW), np.empty(arena.cells_shape, np.bool_)
                try_each(genomes, arena, case, body, brain, *scratch, verdicts[number])

        shares = min(len(cases), self._shares)
        list(self._pool.map(some, (range(first, len(cases), shares) for first in range(shares))))
        return verdicts

    def _seed(self) -> int:
        return int(self._random.integers(rng.PERIOD))


def _built_roughly(rover: Rover, noise: Noise, random: np.random.Generator) -> Record:
    """A body that differs from its file as a hand-built one does."""

    def off(value: float, share: float) -> float:
        return value * (1 + random.uniform(-share, share))

    wheels = rover.wheels
    changes = {
        "left_diameter_m": off(wheels.left_diameter_m, 0.005),
        "right_diameter_m": off(wheels.right_diameter_m, 0.005),
        "acceleration_m_s2": off(wheels.acceleration_m_s2, 0.15),
    }
    sensors = {
        name: sensor.model_copy(update={"aim_deg": sensor.aim_deg + random.uniform(-2, 2)})
        for name, sensor in rover.sensors.items()
    }
    built = rover.model_copy(
        update={"wheels": wheels.model_copy(update=changes), "sensors": sensors}
    )
    return make_body(built, noise, believed=rover)
