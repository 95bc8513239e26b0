"""Scoring a policy on grounds, without learning."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from functools import cache
from itertools import zip_longest
from typing import Any

from trundle.grounds import Ground, Point, Pose
from trundle.policy import Policy
from trundle.policy.grounding import for_ground
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.task import FULL_RUN_S, GOAL_RADIUS_M, Setup, check_runs, draw_setups
from trundle.runs.trace import slots_in
from trundle.sim.noise import TYPICAL, Noise
from trundle.sim.run import Driver
from trundle.sim.simulation import Simulation

_BATCH_SLOTS = 500_000  # of driving, handed to a worker at once
_LARGEST_BATCH = 25


def worker_pool(jobs: int | None) -> ThreadPoolExecutor:
    """Compiled code lets go of the interpreter's lock, so threads use every core."""
    return ThreadPoolExecutor(jobs or os.cpu_count())


def evaluate(
    policy: Policy,
    grounds: Sequence[Ground],
    *,
    runs: int = 1,
    seconds: float = FULL_RUN_S,
    start: Pose | str | None = None,
    goal: Point | str | None = None,
    via: Sequence[Point | str] = (),
    plans: Sequence[Ground | None] = (),
    goal_radius_m: float = GOAL_RADIUS_M,
    rover: Rover | None = None,
    believed: Rover | None = None,
    noise: Noise = TYPICAL,
    seed: int = 0,
    jobs: int | None = None,
    keep_traces: bool = False,
    driver: Driver | None = None,
    on_run: Callable[[Run], None] = lambda _: None,
) -> list[Run]:
    """`runs` runs on each ground, in order. The same seed gives the same runs on any cores.

    With a `goal` the runs are routes, and each is over when the rover stops. It visits each of
    `via` first. `plans` has the floor plan that the rover is given on each ground.
    `believed` is what the controller has been told of the rover, if that is not the truth.
    `driver` stands in for `run.drive`, to score another controller under the same reflex.
    `on_run` is given each run in order, with its trace.
    """
    rounds = drive_each(
        [policy],
        grounds,
        runs,
        plans,
        rover,
        noise,
        jobs,
        believed,
        driver,
        goal_radius_m=goal_radius_m,
        seconds=seconds,
        start=start,
        goal=goal,
        via=via,
        seed=seed,
    )
    results = []
    with closing(rounds):
        for (run,) in rounds:
            on_run(run)
            results.append(run if keep_traces else run.tail(0))
    return results


def drive_each(
    policies: Sequence[Policy],
    grounds: Sequence[Ground],
    runs: int,
    plans: Sequence[Ground | None],
    rover: Rover | None,
    noise: Noise,
    jobs: int | None,
    believed: Rover | None = None,
    driver: Driver | None = None,
    **drawing: Any,
) -> Generator[list[Run], None, None]:
    """For each setup in order, every policy's run. `drawing` is for `draw_setups`."""
    check_runs(runs * len(policies), len(grounds))
    body = rover or load_rover()
    simulation_of = cache(lambda rules: Simulation(rules, body, noise, believed))
    slots = slots_in(drawing.get("seconds", FULL_RUN_S)) * len(policies)
    batches, size = [], min(math.ceil(_BATCH_SLOTS / slots), _LARGEST_BATCH)
    for ground, plan in zip_longest(grounds, plans):
        setups = draw_setups(ground, body.body.radius_m, runs, plan=plan, **drawing)
        seeking = drawing.get("goal") and not plan
        rivals = [simulation_of(for_ground(each, ground) if seeking else each) for each in policies]
        batches += [(rivals, setups[first : first + size]) for first in range(0, runs, size)]

    def visit(rivals: list[Simulation], setups: list[Setup]) -> list[list[Run]]:
        return [[each.twin().drive(setup, driver=driver) for each in rivals] for setup in setups]

    # Only a few batches are ahead of the caller, or their traces would fill the memory.
    ahead: deque[Future[list[list[Run]]]] = deque()
    most_ahead = 3 * (jobs or os.cpu_count() or 1)
    with worker_pool(jobs) as pool:
        for number, batch in enumerate(batches, 1):
            ahead.append(pool.submit(visit, *batch))
            while len(ahead) > (most_ahead if number < len(batches) else 0):
                yield from ahead.popleft().result()
