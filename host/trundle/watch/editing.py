"""Driving a policy in the simulator, and again whenever one of its files is saved."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn

from trundle.errors import InputError
from trundle.grounds import Point, Pose, load_grounds
from trundle.grounds.names import files_of, load_plans
from trundle.policy import load_policy
from trundle.report.results import Results
from trundle.rover import load_rover
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S, GOAL_RADIUS_M
from trundle.sim.evaluate import evaluate
from trundle.sim.noise import load_noise
from trundle.watch.server import Screen

_MOST_RUNS = 200
_LOOK_EVERY_S = 0.05
_SHOWN_FAILURES = 2


@dataclass
class Desk:
    """What is being edited. The runs keep their seed, so a change in the score is the edit's."""

    policy: str
    ground: str
    rover: str | None = None
    plan: str | None = None
    noise: str = "typical"
    scale_m: float | None = None
    start: Pose | str | None = None
    goals: Sequence[Point | str] = ()
    goal_radius_m: float = GOAL_RADIUS_M
    runs: int = 10
    seconds: float = FULL_RUN_S
    seed: int = 0
    _maps: list[Path] = field(default_factory=list)  # that the ground or the plan refers to
    _before: list[Run] = field(default_factory=list)
    _stamps: list[object] = field(default_factory=list)

    @property
    def files(self) -> list[Path]:
        named = filter(None, (self.policy, self.ground, self.rover, self.plan, self.noise))
        return list(dict.fromkeys([*map(Path, named), *self._maps]))

    def drive(self) -> Results:
        """Raises InputError if a file has a mistake."""
        seen = {path: _stamp(path) for path in self.files}
        try:
            return self._results()
        finally:
            self._stamps = [seen.get(path) or _stamp(path) for path in self.files]

    def watch(self, screen: Screen, tell: Callable[[str], None]) -> NoReturn:
        """Until KeyboardInterrupt."""
        last = self._stamps
        while True:
            time.sleep(_LOOK_EVERY_S)
            # An editor may save in several steps, so the files must first have stood still.
            now = list(map(_stamp, self.files))
            settled, last = now == last, now
            if settled and now != self._stamps:
                try:
                    screen.show(results := self.drive())
                    tell(
                        f"Passes {sum(run.passed for run in results.runs)} of {len(results.runs)}."
                    )
                except InputError as error:
                    screen.show_fault(f"{error}. The last good run stays below.", self.files)
                    tell(str(error))

    def _results(self) -> Results:
        rover, grounds = load_rover(self.rover), load_grounds([self.ground], self.scale_m)
        policy, plans = (
            load_policy(self.policy, rover),
            load_plans(self.plan, grounds, self.scale_m),
        )
        self._maps = files_of(grounds, plans)
        if len(grounds) * (each := max(self.runs // len(grounds), 1)) > _MOST_RUNS:
            raise InputError(f"a page makes up to {_MOST_RUNS} runs; `trundle evaluate` makes more")
        runs: list[Run] = []

        def keep(run: Run) -> None:
            failures = sum(not earlier.passed for earlier in runs)
            shown = not runs or (not run.passed and failures < _SHOWN_FAILURES)
            runs.append(run if shown else run.tail(0))

        evaluate(
            policy,
            grounds,
            runs=each,
            seconds=self.seconds,
            start=self.start,
            goal=self.goals[-1] if self.goals else None,
            via=self.goals[:-1],
            plans=plans,
            goal_radius_m=self.goal_radius_m,
            rover=rover,
            noise=load_noise(self.noise),
            seed=self.seed,
            on_run=keep,
        )
        beside, self._before = {"before this save": self._before}, runs
        return Results(
            f"{self.policy} on {self.ground}",
            policy,
            rover,
            grounds,
            runs,
            beside,
            goal_radius_m=self.goal_radius_m,
            facts={"Last driven at": time.strftime("%H:%M:%S")},
        )


def _stamp(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
