"""Scoring a policy on grounds, without learning."""

import math
import os
import zlib
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trundle.errors import InputError
from trundle.grounds import Ground, Point, Pose
from trundle.policy import Policy
from trundle.policy.brain import make_brain
from trundle.policy.grounding import for_ground
from trundle.rover import Rover, load_rover
from trundle.sim.body import NOISY, Noise, make_body, place
from trundle.sim.compiled import Record
from trundle.sim.goal import GOAL_RADIUS_M, Task
from trundle.sim.run import drive, drive_route, stop_of
from trundle.sim.scene import Scene, scene_of
from trundle.sim.score import FULL_RUN_S, Run, score
from trundle.sim.trace import Trace, blank_trace, slots_in
from trundle_core import controller, rng

if TYPE_CHECKING:
    from trundle_core.controller import Brain

MAX_RUNS = 100_000

_BATCH_S = 15_000  # of driving, handed to a worker at once
_LARGEST_BATCH = 25

Driver = Callable[[Scene, Record, "Brain", Trace, int], int]


class Outing(NamedTuple):
    """Where a run starts, and the seed of its noise."""

    ground: Ground
    start: Pose
    seed: int


def plan_outings(
    ground: Ground, rover: Rover, runs: int, seed: int, start: Pose | None = None
) -> list[Outing]:
    """They depend on the ground's shape and `seed` alone, not on its name or its company."""
    shape = zlib.crc32(np.append(ground.walls[:, :2], ground.posts).round(3).tobytes())
    places, noises = np.random.default_rng([seed, shape]).spawn(2)
    radius_m = rover.body.radius_m
    ground.check_places(radius_m, start)
    starts = [start] * runs if start else ground.random_starts(radius_m, runs, places)
    seeds = noises.integers(rng.PERIOD, size=runs).tolist()
    return [Outing(ground, pose, noise) for pose, noise in zip(starts, seeds, strict=True)]


def check_runs(runs: int, grounds: int) -> None:
    if runs < 1 or runs * grounds > MAX_RUNS:
        raise InputError(
            f"{runs:,} runs on each of {grounds:,} grounds: the limit is 1 to {MAX_RUNS:,} in all"
        )


def worker_pool(jobs: int | None) -> ThreadPoolExecutor:
    """Compiled code lets go of the interpreter's lock, so threads use every core."""
    return ThreadPoolExecutor(jobs or os.cpu_count())


def evaluate(
    policy: Policy,
    grounds: Sequence[Ground],
    *,
    runs: int = 1,
    seconds: float = FULL_RUN_S,
    start: Pose | None = None,
    goal: Point | None = None,
    goal_radius_m: float = GOAL_RADIUS_M,
    rover: Rover | None = None,
    believed: Rover | None = None,
    noise: Noise = NOISY,
    seed: int = 0,
    jobs: int | None = None,
    keep_traces: bool = False,
    driver: Driver | None = None,
    on_run: Callable[[Run], None] = lambda _: None,
) -> list[Run]:
    """`runs` runs on each ground, in order. The same seed gives the same runs on any cores.

    With a `goal` the runs are routes, and each is over when the rover stops.
    `believed` is what the controller has been told of the rover, if that is not the truth.
    `driver` stands in for `run.drive`, to score another controller under the same reflex.
    `on_run` is given each run in order, with its trace.
    """
    check_runs(runs, len(grounds))
    slots = slots_in(seconds)
    driver = driver or (drive_route if goal else drive)
    truth = rover or load_rover()
    body = make_body(truth, noise, believed)

    def drive_out(outing: Outing, scene: Scene, brain: "Brain") -> Run:
        own_brain, own_body = tuple(np.array(part) for part in brain), body.copy()
        trace = blank_trace(seconds)
        x_m, y_m, heading_deg = map(float, outing.start)
        place(own_body, x_m, y_m, heading_deg, outing.seed)
        controller.start(own_brain, outing.seed, 0)
        task = goal and Task(outing.start, goal, goal_radius_m)
        if task:
            controller.aim(own_brain, *task.integers())
        rows = driver(scene, own_body, own_brain, trace, slots)
        stop = stop_of(own_body, own_brain)
        return score(outing.ground, trace[:rows].copy(), stop, seconds, truth.body.radius_m, task)

    def visit(outings: list[Outing], brain: "Brain") -> list[Run]:
        scene = scene_of(outings[0].ground)
        return [drive_out(outing, scene, brain) for outing in outings]

    brain_of = cache(lambda rules: make_brain(rules, believed or truth))
    batches, size = [], min(math.ceil(_BATCH_S / seconds), _LARGEST_BATCH)
    for ground in grounds:
        outings = plan_outings(ground, truth, runs, seed, start)
        if goal:
            ground.check_places(truth.body.radius_m, outings[0].start, goal)
        brain = brain_of(for_ground(policy, ground) if goal else policy)
        batches += [(outings[first : first + size], brain) for first in range(0, runs, size)]

    results: list[Run] = []
    # Only a few batches are ahead of the caller, or their traces would fill the memory.
    ahead: deque[Future[list[Run]]] = deque()
    most_ahead = 3 * (jobs or os.cpu_count() or 1)
    with worker_pool(jobs) as pool:
        for number, batch in enumerate(batches, 1):
            ahead.append(pool.submit(visit, *batch))
            while len(ahead) > (most_ahead if number < len(batches) else 0):
                for run in ahead.popleft().result():
                    on_run(run)
                    results.append(run if keep_traces else replace(run, trace=None))
    return results
