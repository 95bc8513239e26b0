"""Scoring a policy on grounds, without learning."""

import os
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from trundle.grounds import Ground, Point, Pose
from trundle.policy import Policy
from trundle.policy.brain import make_brain
from trundle.rover import Rover, load_rover
from trundle.sim.body import NOISY, Noise, make_body, place
from trundle.sim.compiled import Record
from trundle.sim.goal import GOAL_RADIUS_M, Task
from trundle.sim.run import drive, drive_route
from trundle.sim.scene import Scene, scene_of
from trundle.sim.score import FULL_RUN_S, End, Run, score
from trundle.sim.trace import Trace, blank_trace, slots_in
from trundle_core import controller, rng

if TYPE_CHECKING:
    from trundle_core.controller import Brain

_BATCH = 25  # runs handed to a worker at once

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
    """
    driver = driver or (drive_route if goal else drive)
    truth = rover or load_rover()
    brain = make_brain(policy, believed or truth)
    body = make_body(truth, noise, believed)

    def drive_out(outing: Outing, scene: Scene) -> Run:
        own_brain, own_body = tuple(np.array(part) for part in brain), body.copy()
        trace = blank_trace(seconds)
        x_m, y_m, heading_deg = map(float, outing.start)
        place(own_body, x_m, y_m, heading_deg, outing.seed)
        controller.start(own_brain, outing.seed, 0)
        task = goal and Task(outing.start, goal, goal_radius_m)
        if task:
            controller.aim(own_brain, *task.integers())
        rows = driver(scene, own_body, own_brain, trace, slots_in(seconds))
        end: End = "contact" if own_body["contact"] else "timeout"
        if task:
            ended = own_brain[controller.STATUS][controller.ENDED]
            end = task.end(trace[:rows], end == "contact", ended)
        run = score(outing.ground, trace[:rows].copy(), end, seconds, route=bool(task))
        on_run(run)
        return run if keep_traces else replace(run, trace=None)

    def visit(outings: list[Outing]) -> list[Run]:
        scene = scene_of(outings[0].ground)
        return [drive_out(outing, scene) for outing in outings]

    batches = []
    for ground in grounds:
        outings = plan_outings(ground, truth, runs, seed, start)
        if goal:
            ground.check_places(truth.body.radius_m, outings[0].start, goal)
        batches += [outings[first : first + _BATCH] for first in range(0, runs, _BATCH)]
    with worker_pool(jobs) as pool:
        return [run for batch in pool.map(visit, batches) for run in batch]
