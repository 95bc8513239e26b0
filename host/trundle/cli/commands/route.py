import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from trundle.cli import options, output, terminal


def command(
    ground: options.GroundName,
    start: options.Start = None,
    goal: options.Goal = None,
    plan: options.Plan = None,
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
    picture: options.Picture = None,
    report: Annotated[
        Path | None, Option(metavar="HTML", help="Write a report, with replays, here.")
    ] = None,
    rover: options.RoverName = None,
    noise: options.NoiseName = "typical",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Learn the way to a goal, told where it is or given a --plan. Try `trundle route trap`.

    Ctrl-C stops early and keeps what has been learned.
    """
    from trundle.cli.episodes import check_outputs, save_and_tell
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import InputError
    from trundle.grounds import load_ground
    from trundle.grounds.names import files_of, load_plans
    from trundle.policy import load_policy
    from trundle.routes.learner import check_length, route_setup
    from trundle.routes.session import Session
    from trundle.rover import load_rover
    from trundle.runs.task import drift_remark
    from trundle.sim.noise import load_noise

    real = port not in (None, VIRTUAL)
    if button and (not real or out or traces or picture or report):
        raise InputError(
            "--button needs a rover's --port, and writes nothing; `trundle pull` after"
        )
    if rover and real:
        raise InputError("a board drives as the rover deployed to it, so leave out --rover")
    check_length(episodes, seconds)
    place, body = load_ground(ground, scale), load_rover(rover)
    (given,) = load_plans(plan, [place], scale)
    check_outputs(out, traces, picture, *files_of([place], [given]), report=report)
    setup = route_setup(place, body, options.pose(start), options.point(goal), goal_radius, given)
    task = setup.task
    assert task
    if real and not plan and (remark := drift_remark(task, bool(body.gyro))):
        output.note(remark)
    first, errors = load_policy(policy, body) if policy else None, load_noise(noise)
    session = Session(place, task, body, first, seconds, seed, errors, setup.errand)
    output.remark_on([place], body)
    carry = "Stand the rover at ({:g}, {:g}), facing {:g}°".format(*(setup.errand or task).start)
    link = connect(port, ground=place, start=task.start, rover=rover, noise=errors, unsafe=unsafe)
    with link if port else nullcontext() as board:
        if board and button:
            session.aboard(board).leave_to_button(task, seconds)
            advice = f"{carry}, and press its button. Keep it powered between episodes."
            output.emit(as_json, {"runs": []}, [advice])
            return
        with output.progress("Learning", episodes, shown=not real) as step:
            tell = output.note if real else step
            session.learn(
                episodes,
                board,
                partial(_carried, carry),
                lambda run: tell(f"{run.path_m:.1f} m: {run.end_words}"),
            )
    name = out or policy or (None if port else "default")
    result, lines = save_and_tell(
        session, out, traces, picture, name, report, rover=rover, scale=scale
    )
    output.emit(as_json, result, lines)
    if session.fault:
        raise session.fault


@contextmanager
def _carried(carry: str, number: int) -> Iterator[Callable[[], bool] | None]:
    output.note(f"Episode {number}. {carry}, and press Enter; or q and Enter to finish.")
    if sys.stdin.readline().lower()[:1] in ("", "q"):
        yield None
        return
    with terminal.key_presses() as keys:
        output.note("Driving. Any key stops it.")
        yield lambda: not keys()
