import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.link.journey import Journey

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
    unsafe: options.Unsafe = False,
    ground: options.VirtualGround = "lounge",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Drive on the cable, with a live view. Any key stops it, and so does pulling the plug."""
    from trundle import outputs
    from trundle.connect import connect
    from trundle.errors import BoardError, InputError
    from trundle.evolution.riding import drive_and_learn
    from trundle.grounds import load_ground
    from trundle.link.journey import Journey
    from trundle.link.orders import Order
    from trundle.sim.trace import trace_csv

    if fetch and learn:
        raise InputError("--fetch does not drive, so it cannot go with --learn")
    outputs.check((log, outputs.LOG))
    journey, stored = Journey(), None
    try:
        with connect(port, ground=load_ground(ground, scale), seed=seed, unsafe=unsafe) as board:
            if learn:
                with _watching() as going:
                    stored = drive_and_learn(board, Order(seconds, seed=seed), going, journey)
            elif not fetch:
                with _watching() as going:
                    board.drive(Order(seconds, seed=seed), going, journey)
            elif not (journey := board.saved_journey() or journey).decisions:
                raise BoardError(f"{board.name} has no log yet; its button starts and stops a run")
    finally:
        if log and journey.decisions:
            outputs.write(log, outputs.LOG, trace_csv(journey.trace()))
    status = journey.status
    output.emit(
        as_json,
        {
            "end": journey.outcome,
            "decisions": status.decisions,
            "seconds": status.elapsed_ms / 1000,
            "path_m": journey.path_m,
            "reflex_firings": status.failures,
            "judged_by": "odometry",
            "stored": stored,
            "log": log and str(log),
        },
        [f"{_figures(journey)}. Ended by: {journey.outcome}."]
        + [f"Wrote {len(journey.decisions)} decisions to {log}"] * bool(log and journey.decisions),
    )
    if not fetch:
        journey.check(board.name)


@contextmanager
def _watching() -> Iterator[Callable[["Journey"], bool]]:
    with terminal.key_presses() as keys, terminal.live_lines() as show:
        began_s = time.monotonic()

        def going(journey: "Journey") -> bool:
            if journey.decisions and sys.stderr.isatty():
                show(_view(journey))
                # A virtual board would outrun the eye. A real one is never ahead.
                time.sleep(
                    max(began_s + journey.status.elapsed_ms / 1000 - time.monotonic() - 1, 0)
                )
            return not keys()

        yield going


def _figures(journey: "Journey") -> str:
    status = journey.status
    return (
        f"{status.elapsed_ms / 1000:.0f} s, {journey.path_m:.1f} m by its odometry, "
        f"{status.decisions} decisions; the reflex fired {status.failures} times"
    )


def _view(journey: "Journey") -> list[str]:
    from trundle.rover import SENSOR_NAMES
    from trundle_core import actions, sensing

    latest = journey.decisions[-1]
    bars = [
        f"{name:12}{range_mm / 1000:5.2f} m  {'█' * (range_mm * _BAR_WIDTH // sensing.FAR_MM)}"
        for name, range_mm in zip(SENSOR_NAMES, latest.ranges_mm, strict=True)
    ]
    doing = f"{actions.ACTION_NAMES[latest.action]:12}by {actions.LAYER_NAMES[latest.layer]}"
    return [*bars, "", doing, _figures(journey), "Press any key to stop."]
