"""How well trained policies drive, on grounds and seeds that no training or tuning has seen."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import fmean, stdev

from benchmarks.board import virtual_board
from benchmarks.errands import HOMES, drive_all, in_flats, told
from benchmarks.host import MAPS
from trundle.grounds import load_grounds
from trundle.link.board import Board
from trundle.policy import Policy, load_policy
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.sim.compare import compare, lead
from trundle.sim.evaluate import evaluate
from trundle.sim.score import Z_95, summarise
from trundle.sim.simulation import Simulation
from trundle.training.trainer import train
from trundle.virtual.evaluate import evaluate_on_board

_SEED_GROUNDS = {"track": 250, "room": 250, "home": 100}
_BUILDINGS = ("tb3_world", "nav2_depot", "nav2_smoothers", "f1_stata")


def described(runs: list[Run]) -> str:
    rate, contacts, _, reflex_share, _, speed_m_s = summarise(runs)
    return f"{rate}, {contacts} contacts, reflex {reflex_share:.2%}, {speed_m_s:.3f} m/s"


def on_both(policy: Policy, count: int, rover: Rover | None = None) -> str:
    scores = (
        evaluate(policy, load_grounds([f"{kind}:1-{count}"]), rover=rover)
        for kind in ("track", "room")
    )
    return "tracks {}; rooms {}".format(*map(described, scores))


def in_homes(policy: Policy, count: int) -> str:
    flats, maps = load_grounds([f"home:1-{count}"]), load_grounds(HOMES)
    scores = evaluate(policy, flats, runs=2), evaluate(policy, maps, runs=2 * count // 3)
    return "homes {}; maps of homes {}".format(*map(described, scores))


def default() -> Iterator[str]:
    maps = load_grounds(path for name in _BUILDINGS for path in MAPS.glob(f"{name}/*.yaml"))
    shipped = load_policy("default")
    for name, policy in (
        ("default", shipped),
        ("not curious", replace(shipped, curious=False)),
        ("reflex", Policy()),
    ):
        yield f"{name}, {len(policy.rules)} rules: {on_both(policy, 1000)}"
        yield f"  {in_homes(policy, 300)}"
        yield f"  buildings {described(evaluate(policy, maps, runs=100))}"


def rovers() -> Iterator[str]:
    routes = cache(partial(in_flats, 1, 50, 6))
    for name in ("reference", "home", "eight-sonars", "kit"):
        rover = load_rover(name)
        policy, cases = load_policy("default", rover), routes(radius_m=rover.body.radius_m)
        yield f"{name}, {len(policy.rules)} rules: {on_both(policy, 500, rover)}"
        yield f"  the reflex alone: {on_both(Policy(), 200, rover)}"
        yield f"  errands {told(drive_all(Simulation(policy, rover), cases), cases)}"


def each_rule() -> Iterator[str]:
    policy = load_policy("default")
    generated = load_grounds(["track:1-250", "room:1-250", "home:1-150"])
    policies = {
        f"without rule {at + 1}": replace(policy, rules=policy.rules[:at] + policy.rules[at + 1 :])
        for at in range(len(policy.rules))
    }
    driven: dict[str, list[Run]] = defaultdict(list)
    for grounds, runs in ((generated, 11), (load_grounds(HOMES), 825)):
        for each in compare({"whole": policy, **policies}, grounds, runs=runs):
            driven[each.policy] += each.runs
    for name in ("whole", *policies):
        pairs = zip(driven["whole"], driven[name], strict=True)
        more = [other.reflex_firings - whole.reflex_firings for whole, other in pairs]
        spread = Z_95 * stdev(more) / math.sqrt(len(more))
        yield f"{name}: {described(driven[name])}; loses {lead(driven['whole'], driven[name])}"
        yield f"  the reflex fires {fmean(more):.2f} ± {spread:.2f} times more in a run"


def seeds() -> Iterator[str]:
    six = load_policy(Path(__file__).parents[1] / "tests/cases/six-rules.toml")
    grounds = {kind: load_grounds([f"{kind}:1-{count}"]) for kind, count in _SEED_GROUNDS.items()}

    def rates(policy: Policy) -> str:
        scores = (summarise(evaluate(policy, each, runs=2)).rate for each in grounds.values())
        return ", ".join(
            f"{kind}s {rate.share:.1%}" for kind, rate in zip(grounds, scores, strict=True)
        )

    yield f"six rules: {rates(six)}"
    for first, seed in product((None, six), range(10)):
        began_s, policy = time.process_time(), train(start_from=first, seed=seed).policy
        took = f"{time.process_time() - began_s:.0f} s of CPU"
        title = f"{'from six rules, ' * bool(first)}seed {seed}"
        yield f"{title}, {took}, {len(policy.rules)} rules: {rates(policy)}"


def pace() -> Iterator[str]:
    """Each speed gets a policy of its own, trained on from `default` for the same time."""
    reference = load_rover()
    for speed_m_s in (0.2, 0.25, 0.3, 0.35, 0.45):
        ahead = reference.pace.model_copy(update={"ahead_m_s": speed_m_s})
        rover = reference.model_copy(update={"pace": ahead})
        policy = train(
            start_from=load_policy("default"), rover=rover, generations=20, seed=9
        ).policy
        yield f"{speed_m_s:.2f} m/s ahead: {on_both(policy, 500, rover)}"


def agreement() -> Iterator[str]:
    policy, grounds = load_policy("default"), load_grounds(["track:1-15", "room:1-15"])
    yield f"Simulator: {described(evaluate(policy, grounds, runs=20))}"
    with virtual_board("empty") as world:
        yield f"Virtual board: {described(evaluate_on_board(Board(world), policy, grounds))}"
