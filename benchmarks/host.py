"""The simulator, the LCS, the trainer and the command line, each beside a peer or itself."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import peers
from benchmarks.workloads import by_the_paper, hundred_rules
from trundle.compiled import compiled
from trundle.grounds import Ground, load_ground, load_grounds
from trundle.grounds.pixels import pixel_ground
from trundle.policy import Policy, load_policy
from trundle.policy.brain import make_brain
from trundle.policy.votes import states_of
from trundle.rover import load_rover
from trundle.runs.task import draw_setups
from trundle.sim.evaluate import evaluate
from trundle.sim.scene import scene_of
from trundle.sim.simulation import Simulation
from trundle.training.trainer import train
from trundle_core import controller, lcs_learning, parts, sensing
from trundle_core.declare import ptr32

MAPS = Path(__file__).parents[2] / "shared" / "data" / "ros"
STATA = MAPS / "f1_stata" / "stata_basement.yaml"


def least_s(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    """The best of three, so that the first may compile."""
    times = []
    for _ in range(3):
        began_s = clock()
        work()
        times.append(clock() - began_s)
    return min(times)


def decisions_a_second(ground: Ground, policy: Policy) -> float:
    """Without the scoring, which a peer's step does not hold either."""
    simulation = Simulation(policy)
    setups = draw_setups(ground, simulation.rover.body.radius_m, 60, seed=1)

    def work() -> int:
        return sum(simulation.race(setup) for setup in setups)

    return work() / least_s(work)


def simulator() -> Iterator[str]:
    policy = load_policy("default")
    work = partial(evaluate, policy, [peers.WORLD], runs=200, jobs=1)
    ours, theirs = (
        sum(run.decisions for run in work()) / least_s(work),
        max(peers.enki(), peers.enki()),
    )
    yield (
        f"Decisions through `evaluate`: {ours:,.0f} a second; Enki's steps: {theirs:,.0f} "
        f"({ours / theirs:.1f} times)"
    )
    yield f"  without the scoring: {decisions_a_second(peers.WORLD, policy) / theirs:.1f} times"
    for name in ("empty", "track:1", "lounge"):
        yield f"  on {name}: {decisions_a_second(load_ground(name), policy):,.0f}"


@compiled
def _learn(
    rules: ptr32, random: ptr32, states: NDArray[np.int64], rewards: NDArray[np.int64]
) -> None:
    for step in range(len(states)):
        lcs_learning.explore(rules, random, states[step], rewards[step], sensing.ALL_VERY_FAR)


def classifiers() -> Iterator[str]:
    default = load_policy("default")
    runs = evaluate(default, load_grounds(["room:1-4"]), keep_traces=True)
    ranges_mm = np.concatenate([run.trace["ranges_mm"] for run in runs if run.trace is not None])
    states, rewards = (
        states_of(default, ranges_mm),
        ranges_mm[:, 2:6].sum(axis=1, dtype=np.int64) // 4,
    )
    brain = make_brain(by_the_paper(hundred_rules()), load_rover())
    controller.start(brain, 1, parts.LEARN_LCS)
    ours = len(states) / least_s(
        lambda: _learn(brain[parts.RULES], brain[parts.RANDOM], states, rewards)
    )
    theirs = max(peers.xcsf_steps(states, rewards) for _ in range(2))
    yield (
        f"LCS steps with learning: {ours:,.0f} a second; xcsf's: {theirs:,.0f} "
        f"({ours / theirs:.0f} times)"
    )


def environments() -> Iterator[str]:
    import gymnasium

    from trundle.gym import DriveEnv, DriveVectorEnv

    def steps_a_second(env: "gymnasium.Env[Any, Any] | DriveVectorEnv", count: int) -> float:
        chosen = np.random.default_rng(0).choice(5, (10_000, count), p=[0.8, *[0.05] * 4])
        env.reset(seed=0)

        def work() -> None:
            for row in chosen:
                if isinstance(env, DriveVectorEnv):
                    env.step(row)
                elif any(env.step(row[0])[2:4]):
                    env.reset()

        return chosen.size / least_s(work)

    yield f"Gymnasium, one: {steps_a_second(DriveEnv('room:1-20'), 1):,.0f} steps a second"
    for count in (8, 64):
        many = DriveVectorEnv(count, ground="room:1-20")
        yield f"  {count} in a vector: {steps_a_second(many, count):,.0f}"


def cores() -> Iterator[str]:
    train(generations=1)
    walls = []
    for jobs in (1, 2):
        began_s = time.perf_counter()
        train(generations=30, jobs=jobs)
        walls.append(time.perf_counter() - began_s)
    yield (
        f"Training 30 generations: {walls[0]:.1f} s on one core, {walls[1]:.1f} s on two "
        f"({walls[0] / walls[1]:.2f} times)"
    )


def large_map() -> Iterator[str]:
    if not STATA.exists():
        yield f"Not measured: {STATA} is absent"
        return
    policy = load_policy("default")
    ratio = decisions_a_second(load_ground("empty"), policy) / decisions_a_second(
        load_ground(STATA), policy
    )
    yield f"A decision on f1_stata costs {ratio:.2f} times one in a 4 m square"
    load_s = least_s(lambda: scene_of(load_ground(STATA)))
    arguments = "evaluate", "default", str(STATA), "--seconds", "10"
    _trundle(*arguments)
    probe = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
    probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    command = [sys.executable, "-m", "trundle", *arguments]
    megabytes = int(subprocess.check_output([sys.executable, "-c", probe, *command]))
    yield (
        f"It loads and is indexed in {load_s:.2f} s; a whole `evaluate` on it peaks at "
        f"{megabytes} MB"
    )


def scaling() -> Iterator[str]:
    default, lounge = load_policy("default"), load_ground("lounge")
    few, many = (
        decisions_a_second(lounge, replace(default, rules=default.rules[::2][:15] * n))
        for n in (1, 10)
    )
    yield f"Ten times the rules: {few / many:.1f} times the cost"
    short, long = (least_s(partial(evaluate, default, [lounge], runs=n, jobs=1)) for n in (20, 200))
    yield f"Ten times the runs: {long / short:.1f} times"

    def pillars(tiles: int) -> None:
        rows, columns = np.mgrid[:400, : 400 * tiles] % 40 - 20
        ground = pixel_ground("pillars", np.hypot(rows, columns) > 4, 0.05, (0, 0, 0), {})
        evaluate(default, [ground], jobs=1)

    small, large = (least_s(partial(pillars, tiles)) for tiles in (1, 10))
    yield f"Ten times the map's area, loaded and driven once: {large / small:.1f} times"


def start_up() -> Iterator[str]:
    for arguments in (["--help"], ["evaluate", "default", "lounge"]):
        wall_s = least_s(partial(_trundle, *arguments), time.perf_counter)
        yield f"`trundle {' '.join(arguments)}`: {wall_s:.2f} s"


def _trundle(*arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "trundle", *arguments], capture_output=True, check=True)
