"""Episodes in the simulator, one after another with the same brain."""

import logging
import math
from collections.abc import Iterator

import numpy as np

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.grounds.places import usual_start
from trundle.policy import Policy
from trundle.policy.brain import install, plain_brain, policy_of
from trundle.policy.grounding import for_ground
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.task import GOAL_RADIUS_M, Errand, Setup, Task, course, draw_setups
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.run import Driver
from trundle.sim.simulation import Simulation
from trundle_core import controller, fsl, parts, rehearsal, rng

EPISODES = 24
EPISODE_S = 300
MAX_LEARNING_S = 1_000_000  # in all of a command's episodes, whose traces are kept

_log = logging.getLogger(__name__)


def plan_task(
    ground: Ground,
    rover: Rover,
    start: Pose | str | None = None,
    goal: Point | str | None = None,
    radius_m: float = GOAL_RADIUS_M,
) -> Task:
    """A route that can be driven. The start and the goal default to the ground's own."""
    task = route_setup(ground, rover, start, goal, radius_m).task
    assert task
    return task


def route_setup(
    ground: Ground,
    rover: Rover,
    start: Pose | str | None,
    goal: Point | str | None,
    radius_m: float,
    plan: Ground | None = None,
) -> Setup:
    start, goal = start or usual_start(ground, plan), goal or (plan or ground).goal or ground.goal
    if goal is None:
        raise InputError(
            f"{ground.name}: needs --goal X,Y; `trundle ground` draws it with its axes"
        )
    (setup,) = draw_setups(
        ground, rover.body.radius_m, start=start, goal=goal, goal_radius_m=radius_m, plan=plan
    )
    assert setup.task
    if math.dist(setup.start[:2], setup.task.goal) <= radius_m:
        raise InputError(f"the start is already within {radius_m:g} m of the goal")
    return setup


def check_length(episodes: int, seconds: float) -> None:
    if episodes * seconds > MAX_LEARNING_S:
        raise InputError(
            f"{episodes} episodes of {seconds:g} s: the limit is {MAX_LEARNING_S:,} s in all"
        )


def begun(policy: Policy, ground: Ground, task: Task) -> Policy:
    """The policy with a route for this ground and goal: the one that it has, or a blank one."""
    policy = for_ground(policy, ground)
    if policy.route and not policy.route.leads_to(task.goal):
        x_m, y_m = (mm / 1000 for mm in policy.route.goal_mm)
        _log.warning(
            "A policy holds one route: this one takes the place of that to (%g, %g).", x_m, y_m
        )
    brain = plain_brain(policy, load_rover())
    controller.start(brain, 0, parts.LEARN_FSL)
    rehearsal.direct(brain, course(task), on_plan=False)
    brain[parts.FUZZY_RULES][fsl.GROUND] = ground.fingerprint
    return policy_of(brain)


def episode_seeds(seed: int, policy: Policy) -> Iterator[int]:
    """A policy that has driven episodes before meets new noise, not theirs again."""
    random = np.random.default_rng([seed, policy.route.episodes if policy.route else 0])
    while True:
        yield int(random.integers(rng.PERIOD))


class Learner:
    """A simulated rover that is put back at the start for each episode."""

    def __init__(
        self,
        policy: Policy,
        rover: Rover | None = None,
        noise: Noise = TYPICAL,
        seed: int = 0,
        errand: Errand | None = None,
    ) -> None:
        self._errand = errand
        self._simulation = Simulation(policy, rover, noise)
        self._seeds = episode_seeds(seed, policy)

    def policy(self) -> Policy:
        return policy_of(self._simulation.brain)

    def episode(
        self,
        ground: Ground,
        task: Task,
        seconds: float = EPISODE_S,
        learning: bool = True,
        driver: Driver | None = None,
    ) -> Run:
        """`driver` stands in for the rover's own choices, as a tutor does."""
        # Only what learns needs the core to end its episode before time does.
        task = task.within(seconds) if learning else task
        setup = Setup(ground, task.start, next(self._seeds), seconds, task, self._errand)
        before = self.policy() if self._errand else None
        run = self._simulation.drive(setup, learning * parts.LEARN_FSL, driver)
        if before and (
            run.end == "lost" or not learning
        ):  # what it saw may not be where it thought
            install(self._simulation.brain, before)
        return run


def learn_route(
    policy: Policy,
    ground: Ground,
    task: Task,
    episodes: int = EPISODES,
    *,
    rover: Rover | None = None,
    seed: int = 0,
) -> tuple[Policy, list[Run]]:
    """The policy with the route in it, and the episodes that it took."""
    learner = Learner(begun(policy, ground, task), rover, seed=seed)
    driven = [learner.episode(ground, task) for _ in range(episodes)]
    return learner.policy(), driven
