"""Errands through homes, with a plan. Tuning used flats from 5001 on, and other loose things."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, product

import numpy as np
import shapely
from shapely import affinity

from benchmarks.host import MAPS
from trundle.grounds import Ground, Point, Pose, load_ground
from trundle.grounds.charts import chart_of
from trundle.grounds.furniture import loose_things, strew
from trundle.grounds.ground import furnished, polygon_ground
from trundle.grounds.homes import Flat, furnish, random_flat
from trundle.policy import load_policy
from trundle.routes.shortest import shortest_m, shortest_path
from trundle.rover import load_rover
from trundle.runs.beliefs import BELIEF
from trundle.runs.run import Run
from trundle.runs.task import Errand, Setup, Task
from trundle.runs.trace import slots_in
from trundle.sim.body import stand
from trundle.sim.evaluate import worker_pool
from trundle.sim.noise import NAMED
from trundle.sim.run import Rig, drive_errand
from trundle.sim.score import Rate, pass_rate
from trundle.sim.simulation import Simulation
from trundle_core.settings import RouteLearning

RADIUS_M = 0.1
SECONDS = 600
CARRIED_AFTER_S = 10
HOMES = [
    MAPS.parent / "homes" / name
    for name in ("elsabot/downstairs.yaml", "lee/upstairs.yaml", "linorobot/house.yaml")
]

Case = tuple[Setup, float]  # and the shortest way


def flats(first: int) -> Iterator[tuple[Ground, Flat, np.random.Generator]]:
    """`home:N` from `first` on, each with its bare walls."""
    for number in count(first):
        random, home = np.random.default_rng([2, 0, number]), None
        while not home:
            home = furnish(f"home:{number}", flat := random_flat(random), random)
        yield home, flat, random


def routes(
    ground: Ground,
    plan: Ground,
    wanted: int,
    random: np.random.Generator,
    scale: float = 1,
    radius_m: float = RADIUS_M,
) -> Iterator[Case]:
    """Between clear spots, 6 to 20 m apart by the shortest way."""
    chart = chart_of(plan, radius_m)
    for _ in range(40 * wanted):
        start, goal = ground.random_starts(radius_m, 2, random)
        task = Task(start, Point(*goal[:2]))
        if 6 <= (length_m := shortest_m(ground, task, radius_m)) <= 20:
            told = Pose(start.x_m * scale, start.y_m * scale, start.heading_deg)
            errand = Errand(chart, told, (Point(goal.x_m * scale, goal.y_m * scale),))
            yield Setup(ground, start, int(random.integers(2**29)), SECONDS, task, errand), length_m
            if not (wanted := wanted - 1):
                return


def in_flats(
    first: int, homes: int, each: int, kind: str = "furnished", radius_m: float = RADIUS_M
) -> list[Case]:
    """The plan is `furnished`, of the `walls` alone, or furnished and 3% too `large`."""
    cases: list[Case] = []
    for _, (home, flat, random) in zip(range(homes), flats(first), strict=False):
        assert home.bare
        scale = 1.03 if kind == "large" else 1
        floor = flat.floor if kind == "walls" else home.bare.floor
        plan = polygon_ground("plan", affinity.scale(floor, scale, scale, origin=(0, 0)))
        cases += routes(home, plan, each, random, scale, radius_m)
    return cases


def in_halls(seed: int, halls: int, each: int) -> list[Case]:
    """Floors of 20 by 20 m, in 25 rooms with a door in each inner wall."""
    random, cases = np.random.default_rng(seed), list[Case]()
    for _ in range(halls):
        corners = list(product(range(0, 20, 4), repeat=2))
        rooms = [shapely.box(x + 0.06, y + 0.06, x + 3.94, y + 3.94) for x, y in corners]
        spots: list[tuple[float, float]]
        spots = [(x + random.uniform(0.8, 3.2), y) for x, y in corners if y]
        spots += [(x, y + random.uniform(0.8, 3.2)) for x, y in corners if x]
        doors = shapely.buffer(shapely.points(spots), 0.4, cap_style="square")
        plan = polygon_ground("hall", shapely.union_all([*rooms, *doors]))
        cases += routes(cluttered(plan, random), plan, each, random)
    return cases


def cluttered(plan: Ground, random: np.random.Generator) -> Ground:
    """A map, with loose things wherever they leave a way past on every side."""
    vacant = plan.reach(0.45)
    things = loose_things(plan.reachable_m2(RADIUS_M), random)
    boxes, legs = strew(things, shapely.union_all(vacant), plan.reach(RADIUS_M)[0].bounds, random)
    return furnished(plan, shapely.union_all(boxes), legs)


def on_maps(seed: int, layouts: int, each: int) -> list[Case]:
    random, cases = np.random.default_rng(seed), list[Case]()
    for plan in map(load_ground, HOMES):
        for _ in range(layouts):
            cases += routes(cluttered(plan, random), plan, each, random)
    return cases


def with_a_door_shut(first: int, wanted: int, way_round: bool) -> list[Case]:
    """A door on the shortest way is shut. The length is that of the way round, if there is one."""
    cases: list[Case] = []
    for home, flat, random in flats(first):
        assert home.bare
        for setup, _ in routes(home, home.bare, 1, random):
            assert setup.task
            way = shapely.LineString(shortest_path(home, setup.task, RADIUS_M))
            for door in filter(way.intersects, flat.doors):
                shut = polygon_ground(home.name, home.floor - door, home.posts)
                ends = shapely.MultiPoint([setup.start[:2], setup.task.goal])
                if any(part.covers(ends) for part in shut.reach(RADIUS_M)) == way_round:
                    length_m = shortest_m(shut, setup.task, RADIUS_M) if way_round else 0
                    cases.append((setup._replace(ground=shut), length_m))
                    break
        if len(cases) >= wanted:
            return cases
    raise AssertionError


def tours(first: int, wanted: int) -> list[Case]:
    """Five places and back. A keep-out area a metre square lies across the shortest way."""
    cases: list[Case] = []
    for home, flat, random in flats(first):
        assert home.bare and home.start
        via = tuple(Point(*pose[:2]) for pose in home.random_starts(RADIUS_M, 5, random))
        task = Task(home.start, Point(*home.start[:2]), via=via)
        way = shapely.LineString(shortest_path(home, Task(home.start, via[0]), RADIUS_M))
        area = way.interpolate(0.5, normalized=True).buffer(0.5, cap_style="square")
        stops = shapely.MultiPoint([home.start[:2], *via])
        roomy = shapely.get_parts((home.free - area.buffer(0.3)).buffer(-0.22, 2))
        if any(part.covers(stops) for part in roomy) and not area.dwithin(
            shapely.union_all(flat.doors), 0.6
        ):
            chart = chart_of(replace(home.bare, keep_out=area), RADIUS_M)
            ground, errand = replace(home, keep_out=area), Errand(chart, home.start, task.goals)
            setup = Setup(
                ground, home.start, int(random.integers(2**29)), 3 * SECONDS, task, errand
            )
            cases.append((setup, shortest_m(home, task, RADIUS_M)))
        if len(cases) == wanted:
            return cases
    raise AssertionError


def carryings(first: int, homes: int, each: int) -> list[tuple[Case, Pose]]:
    """Routes, each with a spot in a room where the rover cannot be when it is picked up."""
    found = []
    for _, (home, flat, random) in zip(range(homes), flats(first), strict=False):
        assert home.bare
        for case in routes(home, home.bare, each, random):
            near = shapely.Point(case[0].start[:2]).buffer(CARRIED_AFTER_S * 0.25)
            others = shapely.union_all([room for room in flat.rooms if not room.intersects(near)])
            spots = home.random_starts(RADIUS_M, 50, random)
            found += [(case, spot) for spot in spots if shapely.contains_xy(others, *spot[:2])][:1]
    return found


def carried(simulation: Simulation, setup: Setup, spot: Pose) -> Run:
    def driver(rig: Rig) -> None:
        beliefs = np.zeros(len(rig.trace), BELIEF)
        drive_errand(beliefs, rig._replace(slots=slots_in(CARRIED_AFTER_S)))
        stand(rig.body, *spot)
        drive_errand(beliefs, rig)

    return simulation.drive(setup, driver=driver)


def drive_all(simulation: Simulation, cases: list[Case]) -> list[Run]:
    with worker_pool(None) as pool:
        return list(pool.map(lambda case: simulation.twin().drive(case[0]).tail(0), cases))


def told(runs: list[Run], cases: list[Case]) -> str:
    ratios = [run.path_m / case[1] for run, case in zip(runs, cases, strict=True) if run.passed]
    claims = [run.miss_m or 0 for run in runs if run.claimed]
    return (
        f"{pass_rate(runs)}; path {np.median(ratios or [0]):.2f}; "
        f"{sum(miss_m > 0.5 for miss_m in claims)} of {len(claims)} claims over 0.5 m out; "
        f"{dict(Counter(run.end for run in runs if not run.passed))}"
    )


def simulations() -> Iterator[tuple[str, Simulation]]:
    for rover, noise in product(("reference", "home"), ("typical", "rough")):
        yield (
            f"{rover}, {noise}",
            Simulation(load_policy("default"), load_rover(rover), NAMED[noise]),
        )


def homes() -> Iterator[str]:
    groups = {
        "flats": in_flats(1, 125, 8),
        "maps": on_maps(1, 5, 40),
        "walls alone": in_flats(201, 50, 8, "walls"),
        "3% too large": in_flats(301, 50, 8, "large"),
    }
    for title, cases in groups.items():
        for name, simulation in simulations():
            yield f"{title}, {name}: {told(drive_all(simulation, cases), cases)}"
        blind = [(setup._replace(errand=None), length_m) for setup, length_m in cases[::4]]
        yield f"{title}, no plan: {told(drive_all(next(simulations())[1], blind), blind)}"
    cases = in_halls(1, 10, 10)
    yield f"20 by 20 m: {told(drive_all(next(simulations())[1], cases), cases)}"


def mishaps() -> Iterator[str]:
    toured = [
        (setup._replace(seed=setup.seed + n), m) for setup, m in tours(2001, 75) for n in range(4)
    ]
    moved, shut_in = carryings(2101, 60, 12), with_a_door_shut(2201, 60, way_round=False)
    for name, simulation in simulations():
        runs = drive_all(simulation, toured)
        entries = sum("keep-out" in (run.why or "") for run in runs)
        yield f"Tours, {name}: {told(runs, toured)}; {entries} entered the keep-out area"
        ends = Counter(carried(simulation.twin(), case[0], spot).end for case, spot in moved)
        yield f"Carried, {name}: {Rate(ends['lost'] + ends['goal'], len(moved))}; {dict(ends)}"
        ends = Counter(run.end for run in drive_all(simulation, shut_in))
        yield f"No way round, {name}: {dict(ends)}"


def shut_doors() -> Iterator[str]:
    """What each part earns, by the runs that arrive within 1.3 times the shortest way."""
    default, rover = load_policy("default"), load_rover()
    doors = [
        (s._replace(seed=s.seed + 9 * n), m)
        for s, m in with_a_door_shut(1001, 100, True)
        for n in (0, 1)
    ]
    open_homes = in_flats(1, 50, 8)
    for title, settings in {
        "the plan alone": RouteLearning(alpha=0, keep_route=0),
        "with Sarsa(λ) alone": RouteLearning(keep_route=0),
        "with the model": RouteLearning(alpha=0),
        "with the model and Sarsa(λ)": RouteLearning(),
    }.items():
        simulation, good = (
            Simulation(replace(default, route_learning=settings), rover),
            Counter[int](),
        )
        for setup, length_m in doors:
            twin = simulation.twin()
            for episode in range(3):
                run = twin.drive(setup._replace(seed=setup.seed + episode))
                good[episode] += run.passed and run.path_m <= 1.3 * length_m
        rates = "; ".join(str(Rate(good[episode], len(doors))) for episode in range(3))
        yield f"{title}: {rates}; no door shut: {pass_rate(drive_all(simulation, open_homes))}"
