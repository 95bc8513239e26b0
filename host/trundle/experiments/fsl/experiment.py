"""One method on one ground, over many seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import shapely

from trundle.experiments.fsl import arenas
from trundle.experiments.fsl.methods import Method, candidates
from trundle.grounds import Ground, Point
from trundle.grounds.ground import Floats
from trundle.policy import Policy
from trundle.routes.learner import EPISODES, Learner, plan_task
from trundle.routes.shortest import shortest_m, shortest_path
from trundle.routes.tutor import WaypointTutor, tutored
from trundle.rover import Rover
from trundle.runs.run import Run
from trundle.runs.task import Task
from trundle.sim.evaluate import worker_pool
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.run import drive_route
from trundle.sim.score import Rate

RECOVERY_EPISODES = 5
MAX_DECISIONS = 1500  # in an episode: about 45 m

_TUNING_SEEDS = range(10**9 + 1, 10**9 + 4)  # beyond any --seed
_AMPLE_S = 600  # so that the limit ends an episode, and time does not
_TUTOR_BERTH_M = 0.3


class Figures(NamedTuple):
    """Each figure has a row for each seed and a column for each episode."""

    ratios: Floats  # the path over the shortest; infinite unless it truly reached the goal
    decisions: Floats  # until it stopped at the goal by its odometry; else the limit
    steps: Floats  # the learner's, scaled up to the limit likewise
    bumps: Floats
    contacts: Floats

    @property
    def reached(self) -> Rate:
        return Rate(int(np.isfinite(self.ratios).sum()), self.ratios.size)


@dataclass(frozen=True)
class Experiment:
    policy: Policy  # for its LCS rules
    rover: Rover
    seeds: Sequence[int]
    noise: Noise = TYPICAL
    jobs: int | None = None

    def task(self, ground: Ground) -> Task:
        return plan_task(ground, self.rover)._replace(max_decisions=MAX_DECISIONS)

    def learner(self, method: Method, seed: int) -> Learner:
        policy = replace(self.policy, route_learning=method.settings, route=None)
        return Learner(policy, self.rover, self.noise, seed)

    def episodes(self, method: Method, ground: Ground, learner: Learner) -> list[Run]:
        task = self.task(ground)
        waypoints = _tutors_way(ground, task) if method.tutored else []
        drivers = [tutored(WaypointTutor(waypoints, task.goal)) for _ in range(method.tutored)]
        drivers += [drive_route] * (EPISODES - method.tutored)
        return [
            learner.episode(ground, task, _AMPLE_S, method.learns, driver) for driver in drivers
        ]

    def measure(self, method: Method, ground: Ground) -> Figures:
        task = self.task(ground)
        least_m = shortest_m(ground, task, self.rover.body.radius_m)

        def figures(run: Run) -> tuple[float, ...]:
            decisions = min(run.decisions, MAX_DECISIONS) if run.claimed else MAX_DECISIONS
            return (
                run.path_m / least_m if run.passed else np.inf,
                decisions,
                (run.steps or 0) * decisions / run.decisions,
                run.reflex_firings,
                run.end == "contact",
            )

        def by_episode(seed: int) -> list[tuple[float, ...]]:
            return list(map(figures, self.episodes(method, ground, self.learner(method, seed))))

        with worker_pool(self.jobs) as pool:
            table = np.array(list(pool.map(by_episode, self.seeds)))
        return Figures(*np.moveaxis(table, 2, 0))

    def tune(self, method: Method, tries: int) -> Method:
        """The candidate that takes the fewest decisions on the practice grounds."""
        if not method.tuned:
            return method
        practice, grounds = replace(self, seeds=_TUNING_SEEDS), arenas.practice_grounds()
        return min(
            (method._replace(settings=settings) for settings in candidates(method.settings, tries)),
            key=lambda rival: sum(
                practice.measure(rival, each).decisions.sum() for each in grounds
            ),
        )

    def recoveries(self, method: Method, ground: Ground) -> Floats:
        """For each seed: the episode in which it first reaches the goal past a new obstacle."""
        task = self.task(ground)
        firsts = []
        for seed in self.seeds:
            learner = self.learner(method, seed)
            self.episodes(method, ground, learner)
            trace = learner.episode(ground, task, learning=False).trace
            assert trace is not None
            blocked = arenas.obstructed(ground, trace)
            tries = (
                number
                for number in range(1, RECOVERY_EPISODES + 1)
                if learner.episode(blocked, task, _AMPLE_S, method.learns).passed
            )
            firsts.append(next(tries, np.inf))
        return np.array(firsts, float)


def _tutors_way(ground: Ground, task: Task) -> list[Point]:
    corners = shapely.LineString(shortest_path(ground, task, _TUTOR_BERTH_M)).simplify(0.05)
    return [Point(*corner) for corner in corners.coords[1:-1]]
