import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal
from trundle.cli.commands.route import Picture

if TYPE_CHECKING:
    from trundle.grounds import Ground, Point, Pose


def command(
    ground: options.GroundName,
    out: options.PolicyOut,
    waypoints: Annotated[
        Path | None, Option(metavar="CSV", help="Columns x_m and y_m; else the keyboard steers.")
    ] = None,
    start: options.Start = None,
    goal: options.Goal = None,
    goal_radius: options.GoalRadius = 0.3,
    episodes: Annotated[int, Option(metavar="N", min=1, max=100, help="Times to show it.")] = 1,
    seconds: options.Seconds = 300,
    policy: Annotated[
        str, Option("--policy", metavar="POLICY", help="Begin with this.")
    ] = "default",
    traces: options.Traces = None,
    picture: Picture = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show the rover the way to a goal, in the simulator. `trundle route` can then shorten it."""
    from trundle.cli.episodes import Outputs, report
    from trundle.errors import InputError, TrundleError
    from trundle.grounds import load_ground
    from trundle.policy import load_policy
    from trundle.report import sources
    from trundle.routes import tutor
    from trundle.routes.learner import Learner, begun, check_length, plan_task
    from trundle.rover import load_rover
    from trundle_core import actions

    outputs = Outputs(out, traces, picture)
    check_length(episodes, seconds)
    place, body, first = load_ground(ground, scale), load_rover(rover), load_policy(policy)
    outputs.check(*place.files, waypoints)
    task = plan_task(place, body, options.pose(start), options.point(goal), goal_radius)
    points = waypoints and tutor.read_waypoints(waypoints, place, task, body.body.radius_m)
    first = begun(first, place, task)
    learner, driven = Learner(first, body, seed=seed), []
    passed: list[tuple[Pose, Pose]] = []
    with terminal.live_lines() as show, terminal.key_presses() as keys:
        for number in range(1, episodes + 1):
            guide: tutor.Tutor
            if points:
                guide = tutor.WaypointTutor(points, task.goal)
            else:
                caption = f"Episode {number} of {episodes}. Keys: {tutor.KEYS}."
                guide = tutor.KeyboardTutor(_keyboard(place, task.goal, caption, show, keys))
            passed.clear()
            driven.append(
                learner.episode(place, task, seconds, driver=tutor.tutored(guide, passed))
            )
    layers = [each.run.trace["layer"] for each in driven if each.run.trace is not None]
    if not any(actions.TUTOR in layer for layer in layers):
        raise InputError(f"nothing was taught; give --waypoints, or steer: {tutor.KEYS}")
    if not any(episode.stopped for episode in driven):
        raise TrundleError(
            f"{out} is not written, as the rover never arrived: {driven[-1].run.why}"
        )
    learned = learner.policy()
    if first.route and learned.route and learned.route.best_cm == first.route.best_cm != ():
        output.note("It already knew a shorter way, and keeps that.")
    result, lines = report(place, task, body, driven, learned, outputs, seconds, seed)
    assert learned.route
    dropped = tutor.left_out(passed, learned.route, points or ()) if learned.route.best_cm else []
    result["left_out"] = dropped
    if dropped:
        places = ", ".join(f"({x_m:.2f}, {y_m:.2f})" for x_m, y_m in dropped[:12])
        output.note(
            f"A route is the shortest way to one goal, "
            f"so the one kept leaves out these stops: {places}."
        )
    result |= sources("route", out, rover, scale, goal=task.goal, goal_radius_m=task.radius_m)
    output.emit(as_json, result, lines)


def _keyboard(
    ground: "Ground",
    goal: "Point",
    caption: str,
    show: Callable[[list[str]], None],
    keys: Callable[[], str],
) -> Callable[["Pose"], str]:
    from trundle.pictures.sketch import sketch

    waiting: list[str] = []

    def next_key(pose: "Pose") -> str:
        if not terminal.in_foreground():
            return sys.stdin.read(1)
        arrow = "→↗↑↖←↙↓↘"[round(pose.heading_deg / 45) % 8]
        rows = max(shutil.get_terminal_size().lines - 7, 8)
        lines = sketch(ground, {"G": goal, arrow: pose[:2]}, rows)
        show([*lines, "At ({:.2f}, {:.2f}), facing {:.0f}°.".format(*pose), caption])
        while not waiting:
            time.sleep(0.02)
            waiting.extend(re.findall(r"\x1b\[.|.", keys()))
        return waiting.pop(0)

    return next_key
