import re
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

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
    picture: options.Picture = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Show the rover the way to a goal, in the simulator. `trundle route` can then shorten it."""
    from trundle.cli.episodes import check_outputs, save_and_tell
    from trundle.grounds import load_ground
    from trundle.policy import load_policy
    from trundle.routes import tutor
    from trundle.routes.learner import check_length, plan_task
    from trundle.routes.session import Session
    from trundle.rover import load_rover

    check_length(episodes, seconds)
    place, body = load_ground(ground, scale), load_rover(rover)
    check_outputs(out, traces, picture, *place.files, waypoints)
    task = plan_task(place, body, options.pose(start), options.point(goal), goal_radius)
    points = tutor.read_waypoints(waypoints, place, task, body.body.radius_m) if waypoints else []
    session = Session(place, task, body, load_policy(policy, body), seconds, seed)
    with terminal.live_lines() as show, terminal.key_presses() as keys:

        def guide(number: int) -> tutor.Tutor:
            if points:
                return tutor.WaypointTutor(points, task.goal)
            caption = f"Episode {number + 1} of {episodes}. Keys: {tutor.KEYS}."
            return tutor.KeyboardTutor(_keyboard(place, task.goal, caption, show, keys))

        dropped = session.teach(map(guide, range(episodes)), points)
    if dropped:
        places = ", ".join(f"({x_m:.2f}, {y_m:.2f})" for x_m, y_m in dropped[:12])
        output.note(f"A route is the shortest way to one goal, so it leaves out these: {places}.")
    result, lines = save_and_tell(session, out, traces, picture, out, rover=rover, scale=scale)
    output.emit(as_json, result | {"left_out": dropped}, lines)


def _keyboard(
    ground: "Ground",
    goal: "Point",
    caption: str,
    show: Callable[[list[str]], None],
    keys: Callable[[], str],
) -> Callable[["Pose"], str]:
    from trundle.report.sketch import sketch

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
