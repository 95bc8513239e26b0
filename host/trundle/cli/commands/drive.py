import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    from trundle.evolve.riding import drive_and_learn
    from trundle.grounds import load_ground
    from trundle.link.log import Log
    from trundle.link.orders import Order
    from trundle.runs.trace import trace_csv

    if fetch and learn:
        raise InputError("--fetch does not drive, so it cannot go with --learn")
    outputs.check((log, outputs.LOG))
    driven, stored = Log(), None
    try:
        with connect(port, ground=load_ground(ground, scale), seed=seed, unsafe=unsafe) as board:
            if learn:
                with _watching() as going:
                    stored = drive_and_learn(board, Order(seconds, seed=seed), going, driven)
            elif not fetch:
                with _watching() as going:
                    board.drive(Order(seconds, seed=seed), going, driven)
            elif not (driven := board.saved_log() or driven).decisions:
                raise BoardError(f"{board.name} has no log yet; its button starts and stops a run")
            board.remark_on_gyro()
    finally:
        if log and driven.decisions:
            outputs.write(log, outputs.LOG, trace_csv(driven.trace()))
    status = driven.status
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
        },
        [f"{_figures(driven)}. Ended by: {driven.outcome}."]
        + [f"Wrote {len(driven.decisions)} decisions to {log}"] * bool(log and driven.decisions),
    )
    if not fetch:
        driven.check(board.name)


@contextmanager
def _watching() -> Iterator[Callable[["Log"], bool]]:
    with terminal.key_presses() as keys, terminal.live_lines() as show:
        began_s = time.monotonic()

        def going(driven: "Log") -> bool:
            if driven.decisions and sys.stderr.isatty():
                show(_view(driven))
                # A virtual board would outrun the eye. A real one is never ahead.
                time.sleep(max(began_s + driven.status.elapsed_ms / 1000 - time.monotonic() - 1, 0))
            return not keys()

        yield going


def _figures(driven: "Log") -> str:
    status = driven.status
    return (
        f"{status.elapsed_ms / 1000:.0f} s, {driven.path_m:.1f} m by its odometry, "
        f"{status.decisions} decisions; the reflex fired {status.failures} times"
    )


def _view(driven: "Log") -> list[str]:
    from trundle.rover import SENSOR_NAMES
    from trundle_core import actions, sensing

    latest = driven.decisions[-1]
    bars = [
        f"{name:12}{range_mm / 1000:5.2f} m  {'█' * (range_mm * _BAR_WIDTH // sensing.FAR_MM)}"
        for name, range_mm in zip(SENSOR_NAMES, latest.ranges_mm, strict=True)
    ]
    doing = f"{actions.ACTION_NAMES[actions.action_of(latest.decision)]:12}by "
    doing += f"{actions.LAYER_NAMES[actions.layer_of(latest.decision)]}"
    return [*bars, "", doing, _figures(driven), "Press any key to stop."]
