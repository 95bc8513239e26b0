import sys
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.grounds import Ground
    from trundle.routes.aboard import BoardLearner
    from trundle.routes.learner import Episode
    from trundle.sim.goal import Task

Picture = Annotated[
    Path | None, Option(metavar="FILE", help="Draw paths, steps, bumps and rewards here.")
]


def command(
    ground: options.GroundName,
    start: options.Start = None,
    goal: options.Goal = None,
    goal_radius: options.GoalRadius = 0.3,
    episodes: Annotated[int, Option(metavar="N", min=1, max=1000, help="Tries to make.")] = 24,
    seconds: options.Seconds = 300,
    policy: Annotated[
        str | None,
        Option("--policy", metavar="POLICY", help="Begin with this; else the board's, or default."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="POLICY", help="Write the policy, with the route in it.")
    ] = None,
    port: Annotated[
        str | None,
        Option("--port", metavar="PORT", help="Learn on this board: a device, a URL or `virtual`."),
    ] = None,
    button: Annotated[
        bool, Option("--button", help="With --port: each press of its button drives an episode.")
    ] = False,
    traces: options.Traces = None,
    picture: Picture = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Learn the way to a goal, told only where it is. Try `trundle route trap`.

    Ctrl-C stops early and keeps what has been learned.
    """
    from trundle.cli.episodes import Outputs, report, warn_of_loss
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import InputError
    from trundle.grounds import load_ground
    from trundle.policy import load_policy
    from trundle.report import sources
    from trundle.routes.aboard import BoardLearner
    from trundle.routes.learner import Learner, plan_task
    from trundle.rover import load_rover

    outputs = Outputs(out, traces, picture)
    if button and (port in (None, VIRTUAL) or any(outputs)):
        raise InputError(
            "--button needs a rover's --port, and writes nothing; `trundle pull` after"
        )
    if rover and port not in (None, VIRTUAL):
        raise InputError("a board drives as the rover deployed to it, so leave out --rover")
    outputs.check()
    place, body = load_ground(ground, scale), load_rover(rover)
    first = load_policy(policy) if policy else None
    task = plan_task(place, body, options.pose(start), options.point(goal), goal_radius)
    driven: list[Episode] = []
    with ExitStack() as stack:
        learner: Learner | BoardLearner
        if port:
            board = stack.enter_context(connect(port, ground=place, start=task.start, rover=rover))
            body, learner = board.rover(), BoardLearner(board, first, seed)
            if learner.replaced:
                output.note(f"What {board.name} had before is in {learner.replaced}")
        else:
            learner = Learner(first or load_policy("default"), body, seed=seed)
        warn_of_loss(learner.policy(), task)
        if isinstance(learner, BoardLearner) and button:
            learner.leave_to_button(task, seconds)
            advice = f"{_carry(task)}, and press its button. Keep it powered between episodes."
            output.emit(as_json, {"runs": []}, [advice])
            return
        try:
            if isinstance(learner, BoardLearner) and learner.needs_carrying:
                driven.extend(islice(_carried_episodes(learner, place, task, seconds), episodes))
            else:
                with output.progress("Learning", episodes) as step:
                    for _ in range(episodes):
                        driven.append(learner.episode(place, task, seconds))
                        step(f"{driven[-1].run.path_m:.1f} m")
        except KeyboardInterrupt:
            output.note("Stopped early.")
        learned = learner.policy()
    result, lines = report(place, task, body, driven, learned, outputs, seconds, seed)
    name = out or policy or (None if port else "default")
    result |= sources("route", name, rover, scale, goal=task.goal, goal_radius_m=task.radius_m)
    output.emit(as_json, result, lines)


def _carried_episodes(
    learner: "BoardLearner", ground: "Ground", task: "Task", seconds: float
) -> Iterator["Episode"]:
    """The motors never start until a person says that the rover is in place."""
    for number in count(1):
        output.note(f"Episode {number}. {_carry(task)}, and press Enter; or q and Enter to finish.")
        if sys.stdin.readline().lower()[:1] in ("", "q"):
            return
        with terminal.key_presses() as keys:
            output.note("Driving. Any key stops it.")
            episode = learner.episode(ground, task, seconds, lambda: not keys())
        output.note(f"By its own odometry: {episode.run.path_m:.2f} m, {episode.run.end}.")
        yield episode


def _carry(task: "Task") -> str:
    return "Stand the rover at ({:g}, {:g}), facing {:g}°".format(*task.start)
