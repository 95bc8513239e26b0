"""The rover on real floors: a poor battery and carpet, a jam, a rug, stairs, and BARN."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import shapely

from benchmarks.board import virtual_board
from benchmarks.host import MAPS
from trundle.experiments.fsl import barn
from trundle.grounds import Ground, Pose, load_grounds
from trundle.grounds.ground import Floats, polygon_ground
from trundle.link.board import Board
from trundle.link.log import Log
from trundle.link.orders import Order
from trundle.policy import load_policy
from trundle.routes.learner import Learner
from trundle.rover import load_rover
from trundle.runs.run import Run
from trundle.runs.task import Setup, draw_setups
from trundle.runs.trace import places_of
from trundle.sim.noise import NAMED, ROUGH
from trundle.sim.score import pass_rate
from trundle.sim.simulation import Simulation
from trundle.virtual.board import VirtualBoard
from trundle.virtual.evaluate import drive_on_board
from trundle_core import actions

# A landing whose stairs begin at x = 3, with a stairwell's corner jutting out at (2.2, 8).
_DROPS = shapely.box(3, 0, 4, 12) | shapely.Polygon([(2.2, 8), (3, 7.2), (3, 8.8)])
LANDING = replace(polygon_ground("landing", shapely.box(0, 0, 4, 12)), drops=_DROPS)


def speed_ahead_m_s(run: Run) -> float:
    """By the true pose, over the decisions to go ahead that follow two others."""
    assert run.trace is not None
    ahead = run.trace["action"] == actions.AHEAD
    steady = ahead[3:] & ahead[2:-1] & ahead[1:-2]
    gone_m = np.hypot(*np.diff(places_of(run.trace), axis=0).T)[2:]
    return float(gone_m[steady].sum() / np.diff(run.trace["t_s"])[2:][steady].sum())


def unseen_setups(count: int, seconds: float, first: int = 3001) -> list[Setup]:
    names = [f"{kind}:{first}-{first + count // 2 - 1}" for kind in ("room", "track")]
    return [draw_setups(ground, 0.1, seconds=seconds)[0] for ground in load_grounds(names)]


def approaches(count: int, seed: int, seconds: float = 20) -> list[Setup]:
    """From head on to grazing, either way. Every fourth is at the corner."""
    random, setups = np.random.default_rng(seed), []
    for number, heading_deg in enumerate(np.linspace(-89, 89, count)):
        heading = math.radians(heading_deg)
        gone_m, aside_m = random.uniform(0.3, 0.6), random.uniform(-0.15, 0.15)
        x_m, y_m = 2.88 - gone_m * math.cos(heading), 4.0
        if number % 4 == 0:
            heading_deg, heading = heading_deg / 2, heading / 2
            x_m, y_m = 2.1 - gone_m * math.cos(heading), 8 + aside_m - gone_m * math.sin(heading)
        start = Pose(x_m, y_m, float(heading_deg))
        setups.append(Setup(LANDING, start, int(random.integers(2**29)), seconds))
    return setups


def reached_the_edge(run: Run) -> bool:
    assert run.trace is not None
    return bool(_DROPS.distance(shapely.MultiPoint(places_of(run.trace))) < 0.11)


def beach(board: Board, start: Pose, seed: int, ground: Ground | None = None) -> tuple[Log, float]:
    """Hold it fast after two seconds. Return the log, and how long the run lasted after that."""
    world = board.port
    assert isinstance(world, VirtualBoard)
    faults = world.circuit.faults
    world.circuit.place(start, seed, ground)
    faults.beached = None

    def going(log: Log) -> bool:
        faults.beached = "fast" if log.status.elapsed_ms >= 2000 else None
        return True

    log = board.drive(Order(40), going)
    faults.beached = None
    return log, log.status.elapsed_ms / 1000 - 2


def in_sight(log: Log) -> bool:
    """For the reference rover, at the end: 0.9 m for a sonar, and 0.6 m for an IR sensor."""
    ranges_mm = np.median([each.ranges_mm for each in log.decisions[-40:]], axis=0)
    return bool((ranges_mm < np.repeat([600, 900, 600], [2, 4, 2])).any())


def rough() -> Iterator[str]:
    for rover in ("reference", "home"):
        with virtual_board("empty", rover, noise=ROUGH) as world:
            board = Board(world)
            board.try_out(load_policy("default"))
            runs = [drive_on_board(board, setup)[0] for setup in unseen_setups(100, 120)]
        speeds: Floats = np.array([speed_ahead_m_s(run) for run in runs if run.seconds > 10])
        yield (
            f"{rover}, 100 rough runs of 120 s: {dict(Counter(run.end for run in runs))}; "
            f"speed ahead {speeds.min():.3f} to {speeds.max():.3f} m/s"
        )


def stuck() -> Iterator[str]:
    with virtual_board("empty", noise=ROUGH) as world:
        board = Board(world)
        board.push(load_policy("default"))
        held = [
            beach(board, start, seed, ground) for ground, start, seed, *_ in unseen_setups(100, 40)
        ]
        for title, wanted in (("something", True), ("nothing", False)):
            ends = [(log.outcome, after_s) for log, after_s in held if in_sight(log) == wanted]
            yield (
                f"Beached, with {title} in sight: {dict(Counter(end for end, _ in ends))}; "
                f"at worst after {max(after_s for _, after_s in ends):.1f} s"
            )
        setups = unseen_setups(66, 600, first=4001)
        runs = [drive_on_board(board, setup, Order(600))[0] for setup in setups]
    hours = sum(run.seconds for run in runs) / 3600
    yield f"Sound, for {hours:.1f} h: {dict(Counter(run.end for run in runs))}"


def cliffs() -> Iterator[str]:
    policy, home = load_policy("default"), load_rover("home")

    def told(runs: list[Run]) -> str:
        ends = dict(Counter(run.end for run in runs))
        return f"{ends}; {sum(map(reached_the_edge, runs))} came within 11 cm of the edge"

    for name, rover in (("home", home), ("reference", load_rover())):
        simulation = Simulation(policy, rover, ROUGH)
        yield f"{name}, simulator: {told([simulation.drive(each) for each in approaches(1000, 1)])}"
    with virtual_board("empty", "home", noise=ROUGH) as world:
        board = Board(world)
        board.try_out(policy)
        runs = [drive_on_board(board, each)[0] for each in approaches(100, 2)]
    yield f"home, virtual board: {told(runs)}"


def first_tries() -> Iterator[str]:
    worlds = barn.held_out_worlds(MAPS.parent / "barn" / "training-worlds.json")
    for rover, noise in (("reference", "typical"), ("home", "typical"), ("home", "rough")):
        learner = Learner(load_policy("default"), load_rover(rover), NAMED[noise])
        runs = [
            learner.episode(w, barn.TASK, barn.SECONDS, False) for w in worlds for _ in range(30)
        ]
        yield f"{rover}, {noise}: {pass_rate(runs)}; {dict(Counter(run.end for run in runs))}"
