import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.link.log import Log

_BAR_WIDTH = 40


def command(
    port: options.Port = None,
    seconds: options.Seconds = 600,
    log: Annotated[Path | None, Option(metavar="CSV", help="Write each decision here.")] = None,
    learn: Annotated[
        bool,
        Option("--learn", help="Assign credit as it drives; store the result unless it is worse."),
    ] = False,
    fetch: Annotated[
        bool, Option("--fetch", help="Do not drive: read the log of the last run by the button.")
    ] = False,
    button: Annotated[
        bool, Option("--button", help="Run the deployed program or errand, as its button would.")
    ] = False,
    start: options.Start = None,
    goals: options.Goals = None,
    goal_radius: options.GoalRadius = 0.3,
    plan: options.Plan = None,
    unsafe: options.Unsafe = False,
    ground: Annotated[
        str | None,
        Option(
            "--ground",
            metavar="GROUND",
            help="Where a virtual rover drives: else the plan, or lounge.",
        ),
    ] = None,
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Drive on the cable, with a live view. Any key stops it, and so does pulling the plug."""
    from trundle import outputs
    from trundle.connect import VIRTUAL, connect
    from trundle.errors import BoardError, InputError, TrundleError
    from trundle.evolve.riding import drive_and_learn
    from trundle.grounds.names import files_of
    from trundle.link.log import Log
    from trundle.link.orders import Order
    from trundle.routes.tethered import Trip, drive_and_judge
    from trundle.runs.trace import trace_csv

    if fetch and (learn or button or start or goals or plan):
        raise InputError("--fetch does not drive, so it goes only with --log")
    if button and (learn or goals or plan):
        raise InputError(
            "--button does what was deployed, so it takes no --learn, --goal or --plan"
        )
    stops, virtual = options.points(goals), port == VIRTUAL
    trip = Trip.read(ground if virtual else None, plan, scale, options.pose(start), stops, virtual)
    outputs.check((log, outputs.LOG), inputs=files_of([trip.ground], [trip.plan]))
    driven, stored, run = Log(), None, None
    try:
        with connect(port, ground=trip.ground, start=trip.pose, seed=seed, unsafe=unsafe) as board:
            setup = trip.setup(board, seconds, seed, goal_radius) if stops or plan else None

            def drive(order: Order) -> Log:
                nonlocal run
                sensors = list(board.rover().numbered)
                with _watching(sensors, board.channel.chatter if button else deque()) as going:
                    if not setup:
                        return board.drive(order, going, driven)
                    run, _ = drive_and_judge(board, setup, order, going, driven)
                    return driven

            order = Order(seconds, seed=seed, as_button=button)
            order = replace(order, task=setup.task, errand=setup.errand) if setup else order
            board.channel.chatter.clear()
            if learn:
                stored = drive_and_learn(board, order, drive)
            elif not fetch:
                drive(order)
            elif not (driven := board.saved_log() or driven).decisions:
                raise BoardError(f"{board.name} has no log yet; its button starts and stops a run")
            board.remark_on_gyro()
    finally:
        if log and driven.decisions:
            outputs.write(log, outputs.LOG, trace_csv(driven.trace()))
    status, route = driven.status, run if stops else None
    judged = {key: getattr(route, key) for key in ("end", "why", "miss_m", "judged_by") if route}
    output.emit(
        as_json,
        {
            "end": driven.outcome,
            "decisions": status.decisions,
            "seconds": status.elapsed_ms / 1000,
            "path_m": driven.path_m,
            "reflex_firings": status.failures,
            "judged_by": "odometry",
            "stored": stored,
            "log": log and str(log),
            **judged,
        },
        [f"{_figures(driven)}. Ended by: {route.end_words if route else driven.outcome}."]
        + [f"Wrote {len(driven.decisions)} decisions to {log}"] * bool(log and driven.decisions),
    )
    if not fetch:
        driven.check(board.name)
    if route and not route.passed and driven.outcome not in ("stopped", "button"):
        raise TrundleError(f"it did not get there: {route.why}")
    if route and route.crashed:
        raise TrundleError(f"it {route.why}")


@contextmanager
def _watching(sensors: list[int], printed: deque[str]) -> Iterator[Callable[["Log"], bool]]:
    with terminal.key_presses() as keys, terminal.live_lines() as show:
        began_s = time.monotonic()

        def relay() -> None:
            while printed:
                output.note(printed.popleft())

        def going(driven: "Log") -> bool:
            relay()
            if driven.decisions and sys.stderr.isatty():
                show(_view(driven, sensors))
                # A virtual board would outrun the eye. A real one is never ahead.
                time.sleep(max(began_s + driven.status.elapsed_ms / 1000 - time.monotonic() - 1, 0))
            return not keys()

        yield going
        relay()


def _figures(driven: "Log") -> str:
    status = driven.status
    return (
        f"{status.elapsed_ms / 1000:.0f} s, {driven.path_m:.1f} m by its odometry, "
        f"{status.decisions} decisions; the reflex fired {status.failures} times"
    )


def _view(driven: "Log", sensors: list[int]) -> list[str]:
    from trundle.rover import SENSOR_NAMES
    from trundle_core import actions, sensing

    latest = driven.decisions[-1]
    bars = [
        f"{name:12}{range_mm / 1000:5.2f} m  {'█' * (range_mm * _BAR_WIDTH // sensing.FAR_MM)}"
        for name, range_mm in ((SENSOR_NAMES[n], latest.ranges_mm[n]) for n in sensors)
    ]
    doing = f"{actions.ACTION_NAMES[actions.action_of(latest.decision)]:12}by "
    doing += f"{actions.LAYER_NAMES[actions.layer_of(latest.decision)]}"
    return [*bars, "", doing, _figures(driven), "Press any key to stop."]
