"""`evolve` on the virtual board. The true pose scores it afterwards; the loop never sees it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.board import virtual_board
from trundle import published
from trundle.evolve.breeders import Breeder, Offline, Published
from trundle.evolve.session import evolve
from trundle.evolve.trials import OnCable
from trundle.grounds import load_ground, load_grounds
from trundle.link.board import Board
from trundle.policy import Learning, Policy, load_policy
from trundle.policy.brain import policy_of
from trundle.policy.model import STEADY_LEARNING
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.runs.task import draw_setups
from trundle.sim.evaluate import evaluate
from trundle.sim.exam import Exam
from trundle.sim.score import pass_rate
from trundle.sim.simulation import Simulation
from trundle.virtual.operator import VirtualOperator
from trundle_core import parts


def askew(name: str, degrees: float) -> Rover:
    rover = load_rover()
    sensor = rover.sensors[name]
    turned = sensor.model_copy(update={"aim_deg": sensor.aim_deg + degrees})
    return rover.model_copy(update={"sensors": rover.sensors | {name: turned}})


def evolved(
    first: Policy, breeder: Breeder, ground: str, truth: Rover, minutes: float, seed: int
) -> Policy:
    """What the board stores at the end."""
    with virtual_board(ground, rover=truth, seed=seed) as world:
        board = Board(world)
        board.push(first)
        tester = OnCable(board, VirtualOperator(world).free, lambda: True)
        for _ in evolve(tester, breeder, Exam(truth, seed=seed), minutes, seed=seed):
            pass
        return board.pull()


def from_random() -> Iterator[str]:
    rover = load_rover()
    figures = []
    for seed in range(10):
        track = f"track:{1 + seed}"
        first = published.random_policy(100, np.random.default_rng(seed))
        policies = (
            first,
            evolved(first, Offline(rover, seed, jobs=None), track, rover, 8, seed),
            evolved(first, Published(seed), track, rover, 30, seed),
        )
        tried = (evaluate(policy, [load_ground(track)], runs=10) for policy in policies)
        figures.append([_between(runs, "progress_m") for runs in tried])
        yield "Seed {}: {:.1f}, {:.1f}, {:.1f} m".format(seed, *figures[-1])
    yield (
        "Median net progress between failures: {:.1f} m with random rules, {:.1f} m after 8 "
        "minutes of evolve, {:.1f} m after 30 of the published GA alone"
    ).format(*np.median(figures, axis=0))


def credit_rules() -> Iterator[str]:
    """`default` assigns credit for 30 minutes in each of 40 rooms, and is then tried there."""
    default, believed = load_policy("default"), load_rover()
    for title, truth in (("sound", believed), ("a sensor askew", askew("ahead_left", -40))):
        for name, learning in (("none", None), ("paper", Learning()), ("blame", STEADY_LEARNING)):
            runs, distances = [], []
            for room in load_grounds(["room:1-40"]):
                first = replace(default, learning=learning or Learning())
                simulation = Simulation(first, truth, believed=believed)
                for setup in draw_setups(room, truth.body.radius_m, 6, seed=5, seconds=300):
                    simulation.race(setup, parts.LEARN_LCS if learning else 0)
                learned = policy_of(simulation.brain)
                runs += evaluate(learned, [room], runs=5, rover=truth, believed=believed)
                distances.append(_between(runs[-5:], "path_m"))
            yield (
                f"Rover {title}, credit {name}: {pass_rate(runs)}, "
                f"median {np.median(distances):.1f} m between failures"
            )


def _between(runs: list[Run], distance: str) -> float:
    failures = sum(run.reflex_firings + (run.end == "contact") for run in runs)
    return float(sum(getattr(run, distance) for run in runs) / (failures + len(runs)))
