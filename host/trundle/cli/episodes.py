"""Episodes of a route as text, JSON and files."""

from pathlib import Path
from typing import Any, NamedTuple

from trundle import outputs as gate
from trundle.cli import runs as show
from trundle.cli.output import table
from trundle.grounds import Ground
from trundle.pictures.plots import save_figure
from trundle.policy import Policy, save_policy
from trundle.routes.learner import Episode, Learner
from trundle.routes.picture import route_figure
from trundle.routes.shortest import shortest_m
from trundle.rover import Rover
from trundle.sim.goal import Task
from trundle.sim.trace_folder import TraceFolder


class Outputs(NamedTuple):
    policy: Path | None
    traces: Path | None
    picture: Path | None

    def check(self, *inputs: Path | None) -> None:
        wanted = [(self.policy, gate.POLICY), (self.picture, gate.PICTURE)]
        gate.check(*wanted, *TraceFolder(self.traces).outputs(), inputs=inputs)


def report(
    ground: Ground,
    task: Task,
    rover: Rover,
    episodes: list[Episode],
    learned: Policy,
    outputs: Outputs,
    seconds: float,
    seed: int,
) -> tuple[dict[str, Any], list[str]]:
    """Write the outputs, and return the result with the prior alone beside it."""
    if outputs.policy:
        save_policy(learned, outputs.policy)
    runs = [episode.run for episode in episodes]
    folder = TraceFolder(outputs.traces)
    for run in runs:
        folder.add(run)
    if outputs.picture and episodes:
        save_figure(route_figure(ground, task, episodes, learned.route_learning), outputs.picture)

    least_m = shortest_m(ground, task, rover.body.radius_m)
    naive = Learner(Policy(learned.rules, learned.levels_mm), rover, seed=seed)
    alone = naive.episode(ground, task, seconds, learning=False)
    reckoned = any(run.judged_by == "odometry" for run in runs)
    rows: list[tuple[object, ...]] = [
        ("episode", "end", "path", "of shortest", "decisions", "bumps", "")
    ]
    for name, episode in [
        *enumerate(episodes, 1),
        ("prior alone" + ", simulated" * reckoned, alone),
    ]:
        run = episode.run
        lengths = f"{run.path_m:.2f} m", f"{run.path_m / least_m:.2f}"
        rows.append(
            (name, run.end_words, *lengths, run.decisions, run.reflex_firings, run.why or "")
        )
    best_m = learned.route.best_mm / 1000 if learned.route and learned.route.best_cm else None
    lines = [*table(rows), "", f"The shortest way to the goal's edge is {least_m:.2f} m."]
    if best_m:
        lines[-1] += f" The best route kept, to its middle, is {best_m:.2f} m."
    if reckoned:
        lines.append(
            "Only the rover's own reckoning stands behind these: see where it truly stopped."
        )
    if 4 * sum(run.end == "missed" for run in runs) > len(runs):
        lines.append("Odometry drifts too far on this route; a larger --goal-radius allows for it.")
    if episodes and not any(episode.stopped for episode in episodes):
        lines.append("It never arrived. Allow more --seconds, or show it the way: `trundle teach`.")
    lines += [f"Wrote {path}" for path in outputs if path and (episodes or path == outputs.policy)]
    result = {
        **(show.summary(runs) if runs else {}),
        "shortest_m": least_m,
        "best_route_m": best_m,
        "prior_alone": show.run_records([alone.run])[0],
        "policy": outputs.policy and str(outputs.policy),
        "runs": show.run_records(runs, folder.paths),
    }
    return result, lines
