"""Gymnasium environments with Trundle's noisy rover, five actions and reflex.

Importing this module registers `trundle/Drive-v0` and `trundle/Route-v0`.
"""

import cmath
import math
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import NDArray

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose, load_grounds
from trundle.policy import Policy
from trundle.report.sketch import sketch
from trundle.routes.learner import EPISODE_S
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S, GOAL_RADIUS_M, Setup, Task
from trundle.runs.trace import slots_in
from trundle.sim.fleet import NO_ACTION, Fleet
from trundle.sim.noise import TYPICAL, Noise, load_noise
from trundle.sim.run import believed_pose
from trundle.sim.simulation import Simulation
from trundle.spelling import unknown
from trundle_core import actions, pilot, rng, sensing
from trundle_core.settings import ONE

if TYPE_CHECKING:
    from trundle.report.frames import Camera

try:
    import gymnasium
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
except ImportError:
    raise ImportError("trundle.gym needs Gymnasium: pip install gymnasium") from None

Observation = NDArray[np.float32]
Info = dict[str, Any]

MAX_ENVS = 4096

_RENDERING: dict[str, Any] = {"render_modes": ["rgb_array", "ansi"], "render_fps": 8}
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

    metadata = _RENDERING
    task: Task | None = None

    def __init__(
        self,
        ground: str | Path | Ground = "loop",
        *,
        start: Sequence[float] | None = None,
        seconds: float = FULL_RUN_S,
        rover: str | Path | Rover | None = None,
        noise: Noise | str | Path = TYPICAL,
        scale: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        """`ground` may be a range, such as `room:1-50`; each episode then draws one."""
        if render_mode not in (None, *_RENDERING["render_modes"]):
            raise InputError(unknown("render_mode", str(render_mode), _RENDERING["render_modes"]))
        self.render_mode, self._camera = render_mode, cast("Camera | None", None)
        noise = load_noise(noise) if isinstance(noise, str | Path) else noise
        self.grounds = [ground] if isinstance(ground, Ground) else load_grounds([ground], scale)
        self.rover = rover if isinstance(rover, Rover) else load_rover(rover)
        self._start = None if start is None else Pose(*_numbers(start, "start", "x, y, deg"))
        for each in self.grounds:
            each.check_places(self.rover.body.radius_m, self._start)
        slots_in(seconds)  # which refuses a length that cannot be
        self._seconds, self._simulation = seconds, Simulation(Policy(), self.rover, noise)
        self._body, self._brain = self._simulation.body, self._simulation.brain
        self._fleet, self._over = Fleet([self._simulation]), True
        self._report = self._fleet.reports[0]
        self.action_space = gymnasium.spaces.Discrete(actions.RULE_ACTIONS)
        self.observation_space = gymnasium.spaces.Box(0, sensing.FAR_MM / 1000, (sensing.SENSORS,))

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed, options=options)
        self._fleet.begin(0, self.draw_setup(self.np_random))
        self._over = False
        return self._observe(), self._info()

    def step(self, action: np.int64) -> tuple[Observation, float, bool, bool, Info]:
        if self._over:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset")
        if not self.action_space.contains(action):
            raise ValueError(f"an action is a whole number from 0 to 4, not {action!r}")
        earned = self._act(int(action))
        info, terminated = self._info(), False
        self._over = not self._report["going"]
        if self._over:
            info["run"] = self.run().tail(0)
            terminated = info["run"].crashed or info["run"].claimed
        return self._observe(), earned, terminated, self._over and not terminated, info

    def render(self) -> Any:
        return self.picture_of(self._simulation)

    def picture_of(self, simulation: Simulation) -> NDArray[np.uint8] | str | None:
        if self.render_mode is None:
            return None
        if not hasattr(simulation, "setup"):
            raise gymnasium.error.ResetNeeded("call reset first")
        ground, trace = simulation.setup.ground, simulation.trace()
        goal = self.task.goal if self.task else None
        if self.render_mode == "ansi":
            marks = {"R": trace[-1].item()[1:3], **({"G": goal} if goal else {})}
            return "\n".join(sketch(ground, marks))
        from trundle.report.frames import Camera  # matplotlib is slow to load

        if not self._camera or self._camera.ground is not ground:
            self._camera = Camera(ground, self.rover, goal)
        return self._camera.frame(trace)

    def run(self) -> Run:
        """The episode so far, scored as `trundle evaluate` would, with its trace for a report."""
        return self._simulation.run()

    def draw_setup(self, random: np.random.Generator) -> Setup:
        ground = self.grounds[random.integers(len(self.grounds))]
        start = self._start or ground.random_starts(self.rover.body.radius_m, 1, random)[0]
        return Setup(ground, start, int(random.integers(rng.PERIOD)), self._seconds, self.task)

    def _act(self, action: int) -> float:
        self._fleet.step(np.array([action], np.int64))
        return float(self._report["reward"])

    def _observe(self) -> Observation:
        return np.array(self._report["ranges_m"])

    def _info(self) -> Info:
        _, _, _, state, reinforcement, firings = self._report.item()
        return {"state": state, "reinforcement": reinforcement / ONE, "reflex_firings": firings}


class DriveVectorEnv(VectorEnv[Observation, NDArray[np.int64], NDArray[Any]]):
    """Many of `DriveEnv`, stepped together. An episode that ends begins again at the next step."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP, **_RENDERING}

    def __init__(self, num_envs: int = 1, **settings: Any) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise InputError(f"num_envs is from 1 to {MAX_ENVS}, not {num_envs}")
        self.num_envs, self._one = num_envs, DriveEnv(**settings)
        self._fleet = Fleet([self._one._simulation.twin() for _ in range(num_envs)])
        self._begun, self.render_mode = False, self._one.render_mode
        self.single_action_space = self._one.action_space
        self.single_observation_space = self._one.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed, options=options)
        for number in range(self.num_envs):
            self._fleet.begin(number, self._one.draw_setup(self.np_random))
        self._begun, self._over = True, np.zeros(self.num_envs, bool)
        return self._fleet.reports["ranges_m"].copy(), self._info()

    def step(
        self, chosen: NDArray[np.int64]
    ) -> tuple[Observation, NDArray[Any], NDArray[Any], NDArray[Any], Info]:
        if not self._begun:
            raise gymnasium.error.ResetNeeded("call reset first")
        given, fleet = np.asarray(chosen), self._fleet
        whole = given.shape == (self.num_envs,) and given.dtype.kind in "iu"
        if not whole or given.min() < 0 or given.max() >= actions.RULE_ACTIONS:
            raise ValueError(f"give {self.num_envs} actions, each a whole number from 0 to 4")
        given = given.astype(np.int64)
        for number in self._over.nonzero()[0].tolist():
            fleet.begin(number, self._one.draw_setup(self.np_random))
            given[number] = NO_ACTION
        fleet.step(given)
        self._over = ~fleet.reports["going"] & (given != NO_ACTION)
        info, terminated = self._info(), np.zeros(self.num_envs, bool)
        if self._over.any():
            info["run"], info["_run"] = np.full(self.num_envs, None), self._over.copy()
            for number in self._over.nonzero()[0].tolist():
                info["run"][number] = run = fleet.simulations[number].run().tail(0)
                terminated[number] = run.crashed
        reports = fleet.reports.copy()
        return (
            reports["ranges_m"].copy(),
            reports["reward"],
            terminated,
            self._over & ~terminated,
            info,
        )

    def render(self) -> Any:
        return self.render_mode and tuple(map(self._one.picture_of, self._fleet.simulations))

    def _info(self) -> Info:
        reports = self._fleet.reports
        info = {name: reports[name].copy() for name in ("state", "reflex_firings")}
        info["reinforcement"] = reports["reinforcement"] / ONE
        return info | {f"_{name}": np.ones(self.num_envs, bool) for name in info}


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
        (place_before, _), firings = self._believed(), self._report["reflex_firings"]
        super()._act(action)
        (place_now, _), goal = self._believed(), complex(*self.task.goal)
        nearer_m = abs(goal - place_before) - abs(goal - place_now)
        bumps = int(self._report["reflex_firings"] - firings)
        outcome_m = 0.0 if self._report["going"] else _OUTCOME_M.get(self.run().end, 0.0)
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


gymnasium.register(
    "trundle/Drive-v0", "trundle.gym:DriveEnv", vector_entry_point="trundle.gym:DriveVectorEnv"
)
gymnasium.register("trundle/Route-v0", "trundle.gym:RouteEnv")
