"""Gymnasium environments with Trundle's noisy rover, five actions and reflex.

Importing this module registers `trundle/Drive-v0` and `trundle/Route-v0`.
"""

import cmath
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose, load_grounds
from trundle.policy import Policy
from trundle.routes.learner import EPISODE_S
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S, GOAL_RADIUS_M, Setup, Task
from trundle.runs.trace import slots_in
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.rewards import DRIVING, reward
from trundle.sim.run import believed_pose
from trundle.sim.simulation import Simulation
from trundle_core import actions, controller, parts, pilot, protocol, reflex, rng, sensing
from trundle_core.settings import ONE

try:
    import gymnasium
except ImportError:
    raise ImportError("trundle.gym needs Gymnasium: pip install 'trundle[gym]'") from None

Observation = NDArray[np.float32]
Info = dict[str, Any]

_BUMP_M = 0.3
_OUTCOME_M = {"goal": 10.0, "contact": -10.0, "fall": -10.0}


def _numbers(values: Sequence[float], name: str, form: str) -> list[float]:
    with suppress(TypeError, ValueError):
        numbers = [float(value) for value in values]
        if len(numbers) == len(form.split()) and all(map(math.isfinite, numbers)):
            return numbers
    raise InputError(f"{name} is ({form}), not {values!r}")


class DriveEnv(gymnasium.Env[Observation, np.int64]):
    """Drive without contact. A step is one action, and any reflex that it sets off."""

    task: Task | None = None

    def __init__(
        self,
        ground: str | Path | Ground = "loop",
        *,
        start: Sequence[float] | None = None,
        seconds: float = FULL_RUN_S,
        rover: str | Path | Rover | None = None,
        noise: Noise = TYPICAL,
        scale: float | None = None,
    ) -> None:
        """`ground` may be a range, such as `room:1-50`; each episode then draws one."""
        self.grounds = [ground] if isinstance(ground, Ground) else load_grounds([ground], scale)
        self.rover = rover if isinstance(rover, Rover) else load_rover(rover)
        self._start = None if start is None else Pose(*_numbers(start, "start", "x, y, deg"))
        for each in self.grounds:
            each.check_places(self.rover.body.radius_m, self._start)
        slots_in(seconds)  # which refuses a length that cannot be
        self._seconds, self._simulation = seconds, Simulation(Policy(), self.rover, noise)
        self._body, self._brain = self._simulation.body, self._simulation.brain
        self._status, self._senses = self._brain[parts.STATUS], self._brain[parts.SENSES]
        self._going, self._over = False, True
        self.action_space = gymnasium.spaces.Discrete(actions.RULE_ACTIONS)
        self.observation_space = gymnasium.spaces.Box(0, sensing.FAR_MM / 1000, (sensing.SENSORS,))

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed, options=options)
        random, radius_m = self.np_random, self.rover.body.radius_m
        ground = self.grounds[random.integers(len(self.grounds))]
        start = self._start or ground.random_starts(radius_m, 1, random)[0]
        setup = Setup(ground, start, int(random.integers(rng.PERIOD)), self._seconds, self.task)
        self._simulation.begin(setup)
        self._going = self._simulation.advance()
        self._let_reflex_finish()
        self._over = False
        return self._observe(), self._info()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset")
        if not self.action_space.contains(action):
            raise ValueError(f"an action is a whole number from 0 to 4, not {action!r}")
        earned = self._act(int(action))
        info, terminated = self._info(), False
        self._over = not self._going
        if self._over:
            info["run"] = replace(self.run(), trace=None)
            terminated = bool(
                self._body["contact"] or self._status[parts.ENDED] == protocol.ARRIVED
            )
        return self._observe(), earned, terminated, self._over and not terminated, info

    def run(self) -> Run:
        """The episode so far, scored as `trundle evaluate` would, with its trace for a report."""
        return self._simulation.run()

    def _act(self, action: int) -> float:
        self._obey(action)
        earned = reward(DRIVING, action, self._body, self._brain)
        self._let_reflex_finish()
        return DRIVING.contact if self._body["contact"] else earned

    def _obey(self, action: int) -> None:
        if self._going:
            controller.obey(self._brain, action)
            self._going = self._simulation.advance()

    def _let_reflex_finish(self) -> None:
        memory = self._brain[parts.REFLEX]
        while self._going and (reflex.alarmed(memory, self._senses) or memory[reflex.GLANCING] > 1):
            self._obey(actions.AHEAD)

    def _observe(self) -> Observation:
        ranges_mm = [sensing.range_mm(self._senses, sensor) for sensor in range(sensing.SENSORS)]
        return np.divide(ranges_mm, 1000).astype(np.float32)

    def _info(self) -> Info:
        return {
            "state": int(self._senses[sensing.STATE]),
            "reinforcement": sensing.reinforcement(self._senses) / ONE,
            "reflex_firings": int(self._status[parts.FAILURES]),
        }


class RouteEnv(DriveEnv):
    """Reach a goal, knowing the way to it only by odometry."""

    task: Task

    def __init__(
        self,
        ground: str | Path | Ground = "a1",
        *,
        start: Sequence[float] | None = None,
        goal: Sequence[float] | None = None,
        goal_radius: float = GOAL_RADIUS_M,
        seconds: float = EPISODE_S,
        **settings: Any,
    ) -> None:
        """The start and the goal are the ground's own unless they are given."""
        super().__init__(ground, start=start, seconds=seconds, **settings)
        arena, *others = self.grounds
        self._start = self._start or arena.start
        target = arena.goal if goal is None else Point(*_numbers(goal, "goal", "x, y"))
        if others or not self._start or not target:
            raise InputError("a route needs one ground, with start=(x, y, deg) and goal=(x, y)")
        arena.check_places(self.rover.body.radius_m, self._start, target)
        self.task = Task(self._start, target, goal_radius)
        self._reach_m = pilot.MAX_REACH_MM / 1000
        far_m = [sensing.FAR_MM / 1000] * sensing.SENSORS
        self.observation_space = gymnasium.spaces.Box(
            np.array([0] * sensing.SENSORS + [-self._reach_m] * 2 + [-1, -1], np.float32),
            np.array([*far_m, self._reach_m, self._reach_m, 1, 1], np.float32),
        )

    def _act(self, action: int) -> float:
        (place_before, _), firings = self._believed(), self._status[parts.FAILURES]
        self._obey(action)
        self._let_reflex_finish()
        (place_now, _), goal = self._believed(), complex(*self.task.goal)
        nearer_m = abs(goal - place_before) - abs(goal - place_now)
        bumps = int(self._status[parts.FAILURES] - firings)
        outcome_m = 0.0 if self._going else _OUTCOME_M.get(self.run().end, 0.0)
        driven_m = abs(place_now - place_before)
        return float(pilot.reward(nearer_m, driven_m / 2, bumps, _BUMP_M) + outcome_m)

    def _believed(self) -> tuple[complex, complex]:
        """Odometry's place, and its heading as a unit vector."""
        x_m, y_m, heading_deg = believed_pose(self._brain)
        return complex(x_m, y_m), cmath.rect(1, math.radians(heading_deg))

    def _observe(self) -> Observation:
        place_m, heading = self._believed()
        goal_m = (complex(*self.task.goal) - place_m) / heading
        ahead_and_left = np.clip([goal_m.real, goal_m.imag], -self._reach_m, self._reach_m)
        values = [*super()._observe(), *ahead_and_left, heading.real, heading.imag]
        return np.array(values, np.float32)


gymnasium.register("trundle/Drive-v0", "trundle.gym:DriveEnv")
gymnasium.register("trundle/Route-v0", "trundle.gym:RouteEnv")
