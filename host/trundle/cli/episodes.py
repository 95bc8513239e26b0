"""Episodes of a route as text, JSON and files."""

from pathlib import Path
from typing import Any, NamedTuple

from trundle import files
from trundle.cli import runs as show
from trundle.cli.output import note, table
from trundle.grounds import Ground
from trundle.pictures.plots import picture_format, save_figure
from trundle.policy import Policy, save_policy
from trundle.routes.learner import Episode, Learner
from trundle.routes.picture import route_figure
from trundle.routes.shortest import shortest_m
from trundle.rover import Rover
from trundle.sim.goal import Task


class Outputs(NamedTuple):
    policy: Path | None
    traces: Path | None
    picture: Path | None

    def check(self) -> None:
        """Refuse now what could not be written after the episodes."""
        show.check_trace_folder(self.traces)
        for path in filter(None, (self.policy, self.picture)):
            files.check_writable(path)
        if self.picture:
            picture_format(self.picture)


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
    records = show.run_records(runs, outputs.traces)
    if outputs.picture and episodes:
        save_figure(route_figure(ground, task, episodes, learned.route_learning), outputs.picture)

    least_m = shortest_m(ground, task, rover.body.radius_m)
    naive = Learner(Policy(learned.rules, learned.levels_mm), rover, seed=seed)
    alone = naive.episode(ground, task, seconds, learning=False)
    rows: list[tuple[object, ...]] = [
        ("episode", "end", "path", "of shortest", "decisions", "bumps")
    ]
    for name, episode in [*enumerate(episodes, 1), ("prior alone", alone)]:
        run = episode.run
        end = "stopped outside the goal" if episode.stopped and not run.passed else run.end
        lengths = f"{run.path_m:.2f} m", f"{run.path_m / least_m:.2f}"
        rows.append((name, end, *lengths, run.decisions, run.reflex_firings))
    best_m = learned.route.best_mm / 1000 if learned.route and learned.route.best_cm else None
    lines = [*table(rows), "", f"The shortest way to the goal's edge is {least_m:.2f} m."]
    if best_m:
        lines[-1] += f" The best route kept, to its middle, is {best_m:.2f} m."
    if 4 * sum(episode.stopped and not episode.run.passed for episode in episodes) > len(runs):
        lines.append("Odometry drifts too far on this route; a larger --goal-radius allows for it.")
    if episodes and not any(episode.stopped for episode in episodes):
        lines.append("It never arrived. Allow more --seconds, or show it the way: `trundle teach`.")
    lines += [f"Wrote {path}" for path in outputs if path and (episodes or path == outputs.policy)]
    result = {
        **(show.summary(runs) if runs else {}),
        "shortest_m": least_m,
        "best_route_m": best_m,
        "prior_alone": show.run_records([alone.run], None)[0],
        "policy": outputs.policy and str(outputs.policy),
        "runs": records,
    }
    return result, lines


def warn_of_loss(policy: Policy, task: Task) -> None:
    if policy.route and not policy.route.leads_to(task.goal):
        x_m, y_m = (mm / 1000 for mm in policy.route.goal_mm)
        note(f"A policy holds one route: this one takes the place of that to ({x_m:g}, {y_m:g}).")
