import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from trundle.cli import options, output, terminal

if TYPE_CHECKING:
    from trundle.link.board import Board
    from trundle.link.journey import Journey
    from trundle.link.orders import Order

_BAR_WIDTH = 40


def command(
    port: options.Port = None,
    seconds: options.Seconds = 600,
    log: Annotated[Path | None, Option(metavar="CSV", help="Write each decision here.")] = None,
    learn: Annotated[
        bool, Option("--learn", help="Assign credit as it drives, and store the result.")
    ] = False,
    fetch: Annotated[
        bool, Option("--fetch", help="Do not drive: read the log of the last run by the button.")
    ] = False,
    ground: options.VirtualGround = "lounge",
    scale: options.Scale = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Drive on the cable, with a live view. Any key stops it, and so does pulling the plug."""
    from trundle import files
    from trundle.connect import connect
    from trundle.errors import BoardError
    from trundle.grounds import load_ground
    from trundle.link.journey import Journey
    from trundle.link.orders import Order
    from trundle.sim.trace import trace_csv
    from trundle_core import controller

    if log:
        files.check_writable(log)
    journey = Journey()
    try:
        with connect(port, ground=load_ground(ground, scale), seed=seed) as board:
            if not fetch:
                if learn:
                    board.back_up()
                _watch(
                    board, Order(seconds, learn * controller.LEARN_LCS, seed, keep=learn), journey
                )
            elif not (journey := board.saved_journey() or journey).decisions:
                raise BoardError(f"{board.name} has no log yet; its button starts and stops a run")
    finally:
        if log and journey.decisions:
            files.write(log, trace_csv(journey.trace()))
    status = journey.status
    output.emit(
        as_json,
        {
            "end": journey.outcome,
            "decisions": status.decisions,
            "seconds": status.elapsed_ms / 1000,
            "path_m": journey.path_m,
            "reflex_firings": status.failures,
            "log": log and str(log),
        },
        [f"{_figures(journey)}. Ended by: {journey.outcome}."]
        + [f"Wrote {len(journey.decisions)} decisions to {log}"] * bool(log),
    )
    if not fetch:
        journey.check(board.name)


def _watch(board: "Board", order: "Order", journey: "Journey") -> None:
    with terminal.key_presses() as keys, terminal.live_lines() as show:
        began_s = time.monotonic()

        def going(_: "Journey") -> bool:
            if journey.decisions and sys.stderr.isatty():
                show(_view(journey))
                # A virtual board would outrun the eye. A real one is never ahead.
                time.sleep(
                    max(began_s + journey.status.elapsed_ms / 1000 - time.monotonic() - 1, 0)
                )
            return not keys()

        board.drive(order, going, journey)


def _figures(journey: "Journey") -> str:
    status = journey.status
    return (
        f"{status.elapsed_ms / 1000:.0f} s, {journey.path_m:.1f} m, {status.decisions} decisions; "
        f"the reflex fired {status.failures} times"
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
