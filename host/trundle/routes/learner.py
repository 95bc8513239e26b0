"""Episodes in the simulator, one after another with the same brain."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from trundle.grounds import Ground
from trundle.policy import Policy
from trundle.policy.brain import make_brain, policy_of
from trundle.rover import Rover, load_rover
from trundle.sim.body import NOISY, Noise, make_body, place
from trundle.sim.evaluate import Driver
from trundle.sim.goal import Task
from trundle.sim.run import drive
from trundle.sim.scene import scene_of
from trundle.sim.score import Run, score
from trundle.sim.trace import blank_trace, slots_in
from trundle_core import controller, pilot, rng

EPISODES = 24
EPISODE_S = 300


@dataclass(frozen=True)
class Episode:
    run: Run
    steps: int  # the learner's, a stride each
    miss_m: float  # from where it ended to the goal's centre
    believed_there: bool  # it stopped because its odometry said that it had arrived


def episode_seeds(seed: int) -> Iterator[int]:
    random = np.random.default_rng(seed)
    while True:
        yield int(random.integers(rng.PERIOD))


class Learner:
    """A simulated rover that is put back at the start for each episode."""

    def __init__(
        self, policy: Policy, rover: Rover | None = None, noise: Noise = NOISY, seed: int = 0
    ) -> None:
        self.rover = rover or load_rover()
        self.brain = make_brain(policy, self.rover)
        self._body = make_body(self.rover, noise)
        self._seeds = episode_seeds(seed)

    @property
    def policy(self) -> Policy:
        return policy_of(self.brain)

    def episode(
        self,
        ground: Ground,
        task: Task,
        seconds: float = EPISODE_S,
        learning: bool = True,
        driver: Driver = drive,
    ) -> Episode:
        """`driver` stands in for `run.drive`, as a tutor does."""
        task, seed = task.within(seconds), next(self._seeds)
        x_m, y_m, heading_deg = map(float, task.start)
        place(self._body, x_m, y_m, heading_deg, seed)
        controller.start(self.brain, seed, controller.LEARN_FSL if learning else 0)
        controller.aim(self.brain, *task.integers())
        trace = blank_trace(seconds)
        rows = driver(scene_of(ground), self._body, self.brain, trace, slots_in(seconds))
        trace = trace[:rows].copy()
        ended = self.brain[controller.STATUS][controller.ENDED]
        end = task.end(trace, bool(self._body["contact"]), ended)
        return Episode(
            score(ground, trace, end, seconds, route=True),
            steps=int(self.brain[controller.EPISODE][pilot.STEPS]),
            miss_m=task.miss_m(trace),
            believed_there=bool(ended == controller.ARRIVED) and end != "contact",
        )
