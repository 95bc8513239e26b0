"""How well trained policies drive, on grounds and seeds that no training or tuning has seen."""

from collections.abc import Iterator

from benchmarks.board import virtual_board
from benchmarks.host import MAPS
from trundle.grounds import load_grounds
from trundle.link.board import Board
from trundle.policy import Policy, load_policy
from trundle.rover import Rover, load_rover
from trundle.runs.run import Run
from trundle.sim.evaluate import evaluate
from trundle.sim.score import summarise
from trundle.training.trainer import train
from trundle.virtual.evaluate import evaluate_on_board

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


def default() -> Iterator[str]:
    maps = [path for name in _BUILDINGS for path in MAPS.glob(f"{name}/*.yaml")]
    for name in ("default", "reflex"):
        policy = load_policy(name)
        yield f"{name}, {len(policy.rules)} rules: {on_both(policy, 1000)}"
        for path in maps:
            yield (
                f"  {path.parent.name}: "
                f"{described(evaluate(policy, load_grounds([path]), runs=100))}"
            )


def seeds() -> Iterator[str]:
    for seed in range(5):
        policy = train(seed=seed).policy
        yield f"`trundle train --seed {seed}`, {len(policy.rules)} rules: {on_both(policy, 500)}"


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
