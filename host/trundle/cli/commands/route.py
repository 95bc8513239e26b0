import sys
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.grounds import Ground
    from trundle.routes.aboard import BoardLearner
    from trundle.routes.learner import Episode, Learner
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
    unsafe: options.Unsafe = False,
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
    from trundle import interrupts
    from trundle.cli.episodes import Outputs, report
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import BoardError, InputError
    from trundle.grounds import load_ground
    from trundle.link import archive
    from trundle.link.channel import Lost
    from trundle.policy import load_policy
    from trundle.report import sources
    from trundle.routes.aboard import BoardLearner
    from trundle.routes.choice import latest_no_worse
    from trundle.routes.learner import Learner, begun, check_length, plan_task
    from trundle.rover import load_rover

    outputs = Outputs(out, traces, picture)
    if button and (port in (None, VIRTUAL) or any(outputs)):
        raise InputError(
            "--button needs a rover's --port, and writes nothing; `trundle pull` after"
        )
    if rover and port not in (None, VIRTUAL):
        raise InputError("a board drives as the rover deployed to it, so leave out --rover")
    check_length(episodes, seconds)
    place, body = load_ground(ground, scale), load_rover(rover)
    outputs.check(*place.files)
    first = load_policy(policy) if policy else None
    task = plan_task(place, body, options.pose(start), options.point(goal), goal_radius)
    output.remark_on([place], body)
    driven: list[Episode] = []
    fault = None
    with ExitStack() as stack:
        learner: Learner | BoardLearner
        if port:
            board = stack.enter_context(
                connect(port, ground=place, start=task.start, rover=rover, unsafe=unsafe)
            )
            first = first or (board.pull() if board.stored_crc else load_policy("default"))
            board.vet(first)
            body, learner = board.rover(), BoardLearner(board, begun(first, place, task), seed)
            if replaced := board.back_up():
                output.note(f"What {board.name} had before is in {replaced}")
        else:
            first = first or load_policy("default")
            learner = Learner(begun(first, place, task), body, seed=seed)
        if isinstance(learner, BoardLearner) and button:
            learner.leave_to_button(task, seconds)
            advice = f"{_carry(task)}, and press its button. Keep it powered between episodes."
            output.emit(as_json, {"runs": []}, [advice])
            return
        stages = [learner.policy()]
        try:
            with output.progress("Learning", episodes, shown=port in (None, VIRTUAL)) as step:
                while len(driven) < episodes and (
                    episode := _episode(learner, place, task, seconds, len(driven) + 1)
                ):
                    stages.append(learner.policy())
                    driven.append(episode)
                    step(f"{episode.run.path_m:.1f} m")
        except KeyboardInterrupt:
            output.note("Stopped early.")
        except BoardError as error:
            fault = error
        stack.enter_context(interrupts.deferred(swallow=True))
        chosen = latest_no_worse(stages, place, task, body, seconds, seed) if driven else None
        result, lines = report(place, task, body, driven, chosen or first, outputs, seconds, seed)
        if port and not isinstance(fault, Lost):
            archive.keep_policy(board.name, learner.policy())
            if chosen:
                board.push(chosen)
    name = out or policy or (None if port else "default")
    result |= sources("route", name, rover, scale, goal=task.goal, goal_radius_m=task.radius_m)
    output.emit(as_json, result, lines)
    if fault:
        raise fault


def _episode(
    learner: "Learner | BoardLearner", ground: "Ground", task: "Task", seconds: float, number: int
) -> "Episode | None":
    """A real rover's motors never start until a person says that it is in place."""
    from trundle.routes.aboard import BoardLearner

    if not isinstance(learner, BoardLearner) or not learner.needs_carrying:
        return learner.episode(ground, task, seconds)
    output.note(f"Episode {number}. {_carry(task)}, and press Enter; or q and Enter to finish.")
    if sys.stdin.readline().lower()[:1] in ("", "q"):
        return None
    with terminal.key_presses() as keys:
        output.note("Driving. Any key stops it.")
        episode = learner.episode(ground, task, seconds, lambda: not keys())
    output.note(f"{episode.run.path_m:.2f} m: {episode.run.end_words}.")
    return episode


def _carry(task: "Task") -> str:
    return "Stand the rover at ({:g}, {:g}), facing {:g}°".format(*task.start)
