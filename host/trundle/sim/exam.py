"""Whether one policy may replace another: by the real score, on runs that no learning has seen."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from trundle.grounds import Ground
from trundle.grounds.generated import by_turns
from trundle.policy import Policy
from trundle.rover import Rover
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S, Errand, Setup, Task
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.score import by_kind, pass_rate, reflex_share
from trundle.sim.simulation import Simulation
from trundle_core import rng

_UNSEEN = 2**62  # added to a seed, it gives grounds and noise that no training draws
_GROUNDS_OF_A_KIND = 100
_RUNS = 800
_RUNS_ON_ONE_GROUND = 200
_RUNS_ON_A_PLAN = 60
_LONGER = 1.1  # a route so much longer is worse, unless it arrives more often


class Verdict(NamedTuple):
    worse: bool
    better: bool  # by more than chance would give
    scores: str


class Exam:
    """The same runs for each policy: on `grounds`, or else on generated tracks and rooms."""

    def __init__(
        self,
        rover: Rover,
        grounds: Sequence[Ground] = (),
        task: Task | None = None,
        seconds: float = FULL_RUN_S,
        seed: int = 0,
        jobs: int | None = None,
        noise: Noise = TYPICAL,
        errand: Errand | None = None,
    ) -> None:
        self._rover, self._named, self._task, self._seconds = rover, grounds, task, seconds
        self._seed, self._jobs, self._noise = _UNSEEN + seed, jobs, noise
        self._errand = errand
        self._sat: dict[Policy, list[Run]] = {}

    def compare(self, old: Policy, new: Policy) -> Verdict:
        if old == new:
            return Verdict(worse=False, better=False, scores="it is unchanged")
        worse, gained, differing, scores = False, 0, 0, []
        for kind, before in by_kind(self._runs(old)).items():
            after = by_kind(self._runs(new))[kind]
            gain = pass_rate(after).passed - pass_rate(before).passed
            split = sum(a.passed != b.passed for a, b in zip(before, after, strict=True))
            words = f"{pass_rate(after).share:.1%} of {kind}s against {pass_rate(before).share:.1%}"
            if self._task:
                # Drift fails the odd arrival by any way, and must not outweigh a far shorter one.
                was_m, now_m = (statistics.median(r.path_m for r in rs) for rs in (before, after))
                worse = gain < -math.sqrt(split) or (gain <= 0 and now_m > _LONGER * was_m)
                words += f", driving {now_m:.1f} m against {was_m:.1f} m"
            else:
                worse |= gain < 0
            gained, differing = gained + gain, differing + split
            scores.append(words)
        # Where every run ends alike, as when all pass, needing the reflex less is progress too.
        smoother = not differing and reflex_share(self._runs(new)) < reflex_share(self._runs(old))
        better = not worse and (gained > math.sqrt(differing) or smoother)
        count = len(self._runs(old))
        return Verdict(
            worse, better, f"in {count} fresh simulated runs it passes {' and '.join(scores)}"
        )

    @cached_property
    def _grounds(self) -> Sequence[Ground]:
        sample = self._named[:: len(self._named) // (_RUNS + 1) + 1]
        return sample or by_turns(_GROUNDS_OF_A_KIND, self._seed)

    def _runs(self, policy: Policy) -> list[Run]:
        if policy not in self._sat and self._errand and self._task:
            simulation = Simulation(policy, self._rover, self._noise)
            seeds = (
                np.random.default_rng(self._seed)
                .integers(rng.PERIOD, size=_RUNS_ON_A_PLAN)
                .tolist()
            )
            setup = Setup(
                self._named[0], self._task.start, 0, self._seconds, self._task, self._errand
            )
            self._sat[policy] = [
                simulation.twin().drive(setup._replace(seed=s)).tail(0) for s in seeds
            ]
        if policy not in self._sat:
            task = self._task
            self._sat[policy] = evaluate(
                policy if task else replace(policy, route=None, home=None),
                self._grounds,
                runs=min(math.ceil(_RUNS / len(self._grounds)), _RUNS_ON_ONE_GROUND),
                seconds=self._seconds,
                start=task and task.start,
                goal=task and task.goal,
                goal_radius_m=task.radius_m if task else 0,
                rover=self._rover,
                noise=self._noise,
                seed=self._seed,
                jobs=self._jobs,
            )
        return self._sat[policy]
