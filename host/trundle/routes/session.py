"""A sitting of `route` or `teach`: its episodes, which policy is kept, and what is written."""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from trundle import backups, interrupts
from trundle.errors import BoardError, InputError, TrundleError
from trundle.grounds import Ground, Point, Pose
from trundle.link import archive
from trundle.link.board import Board
from trundle.link.channel import Lost
from trundle.policy import Policy, load_policy, policy_text, save_policy
from trundle.report.plots import save_figure
from trundle.routes import tutor
from trundle.routes.aboard import BoardLearner
from trundle.routes.learner import EPISODE_S, Learner, begun
from trundle.routes.picture import route_figure
from trundle.routes.shortest import shortest_m
from trundle.rover import Rover
from trundle.runs.folder import TraceFolder
from trundle.runs.run import Run
from trundle.runs.task import Errand, Task
from trundle.sim.exam import Exam
from trundle.sim.noise import TYPICAL, Noise
from trundle_core import actions

_MOST_TRIED = 8

_log = logging.getLogger(__name__)

# Waits for a person to put a real rover in place for an episode, by its number. It yields a
# function that says whether to go on driving, or None to finish.
Carrier = Callable[[int], AbstractContextManager[Callable[[], bool] | None]]


@dataclass
class Session:
    ground: Ground
    task: Task
    rover: Rover
    policy: Policy | None = None  # to begin with; and afterwards, the one to keep
    seconds: float = EPISODE_S
    seed: int = 0
    noise: Noise = TYPICAL
    errand: Errand | None = None  # with a plan
    runs: list[Run] = field(default_factory=list)
    fault: BoardError | None = None  # that cut it short, or kept the board from storing

    def learn(
        self,
        episodes: int,
        board: Board | None = None,
        carrier: Carrier = lambda _: nullcontext(),
        on_episode: Callable[[Run], None] = lambda _: None,
    ) -> None:
        """In the simulator, or on `board`, which stores the result. Ctrl-C ends it early."""
        learner = self.aboard(board) if board else self._learner(self._begun())
        stages = [learner.policy()]
        try:
            for number in range(1, episodes + 1):
                if isinstance(learner, BoardLearner) and learner.needs_carrying:
                    with carrier(number) as going:
                        if going is None:
                            break
                        run = learner.episode(self.ground, self.task, self.seconds, going)
                else:
                    run = learner.episode(self.ground, self.task, self.seconds)
                stages.append(learner.policy())
                self.runs.append(run)
                on_episode(run)
        except KeyboardInterrupt:
            _log.warning("Stopped early.")
        except BoardError as error:
            self.fault = error
        with interrupts.deferred(swallow=True):
            chosen = self._latest_no_worse(stages) if self.runs else None
            self.policy = chosen or self.policy
            try:
                if board and not isinstance(self.fault, Lost):
                    archive.keep_policy(board.name, learner.policy())
                    if chosen:
                        board.push(chosen)
            except TrundleError as error:
                self.fault = BoardError(error)

    def aboard(self, board: Board) -> BoardLearner:
        self.rover = board.rover()
        self.policy = self.policy or (board.pull() if board.stored_crc else None)
        board.vet(self.policy or load_policy("default", self.rover))
        if replaced := board.back_up():
            _log.warning("What %s had before is in %s", board.name, replaced)
        return BoardLearner(board, self._begun(), self.seed, self.errand)

    def teach(self, tutors: Iterable[tutor.Tutor], waypoints: Sequence[Point] = ()) -> list[Point]:
        """An episode with each tutor. Return the places shown that the kept route leaves out."""
        first = self._begun()
        learner, passed = self._learner(first), list[tuple[Pose, Pose]]()
        for guide in tutors:
            passed.clear()
            driver = tutor.tutored(guide, passed)
            self.runs.append(learner.episode(self.ground, self.task, self.seconds, driver=driver))
        if not any(
            run.trace is not None and actions.TUTOR in run.trace["layer"] for run in self.runs
        ):
            raise InputError(f"nothing was taught; give --waypoints, or steer: {tutor.KEYS}")
        if not any(run.claimed for run in self.runs):
            raise TrundleError(f"nothing is written, as it never arrived: {self.runs[-1].why}")
        self.policy = learner.policy()
        route = self.policy.route
        assert first.route and route
        if route.best_cm == first.route.best_cm != ():
            _log.warning("It already knew a shorter way, and keeps that.")
        return tutor.left_out(passed, route, waypoints) if route.best_cm else []

    def save(self, policy: Path | None, traces: TraceFolder, picture: Path | None) -> None:
        assert self.policy
        if policy:
            save_policy(self.policy, policy)
        for run in self.runs:
            traces.add(run)
        if picture and self.runs:
            figure = route_figure(self.ground, self.task, self.runs, self.policy.route_learning)
            save_figure(figure, picture)

    def baselines(self) -> tuple[float, Run]:
        """The shortest way's length, and a simulated episode with nothing learned."""
        assert self.policy
        naive = Learner(
            Policy(self.policy.rules, self.policy.levels_mm), self.rover, self.noise, self.seed
        )
        alone = naive.episode(self.ground, self.task, self.seconds, learning=False)
        return shortest_m(self.ground, self.task, self.rover.body.radius_m), alone

    def _learner(self, policy: Policy) -> Learner:
        return Learner(policy, self.rover, self.noise, self.seed, self.errand)

    def _begun(self) -> Policy:
        self.policy = self.policy or load_policy("default", self.rover)
        return self.policy if self.errand else begun(self.policy, self.ground, self.task)

    def _latest_no_worse(self, stages: list[Policy]) -> Policy | None:
        """`stages` is the policy at first and after each episode. None if all came out worse.

        One lucky arrival can leave a best route that the rover then seldom manages to follow.
        """
        exam = Exam(
            self.rover,
            [self.ground],
            self.task,
            self.seconds,
            self.seed,
            noise=self.noise,
            errand=self.errand,
        )
        last = stages[-1]
        if self.errand and self.runs[-1].judged_by == "odometry":
            return last  # its lessons are of a real home, which the simulator does not have
        # Without learning, two policies with the same best route drive alike.
        by_route = {
            (stage.route and stage.route.best_cm, stage.home): stage for stage in stages[1:]
        }
        tried = sorted(by_route.values(), key=stages.index, reverse=True)[:_MOST_TRIED]
        chosen = next((each for each in tried if not exam.compare(stages[0], each).worse), None)
        if chosen != last:
            _log.warning(
                "What it ended with drives worse than what it began with: %s. "
                "So the policy is kept as it was %s, and the other is in %s",
                exam.compare(stages[0], last).scores,
                f"after episode {stages.index(chosen)}" if chosen else "at first",
                backups.keep(backups.folder(), "policy.toml", policy_text(last).encode()),
            )
        return chosen
