"""Results go to stdout, as text or as one JSON object. Progress goes to stderr."""

import json
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from trundle.grounds import Ground
    from trundle.rover import Rover
    from trundle.runs.run import Run


class _Notes(logging.Handler):
    """Prints each of the library's warnings once."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._seen:
            self._seen.add(message)
            note(message)


@contextmanager
def notes() -> Iterator[None]:
    log, handler = logging.getLogger("trundle"), _Notes()
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def remark_on(grounds: "Iterable[Ground]", rover: "Rover") -> None:
    """On those that came from the user's files. Call it once the input has passed its checks."""
    for ground in dict.fromkeys(grounds):
        for remark in ground.remarks(rover.body.radius_m) if ground.files else ():
            note(remark)


def emit(as_json: bool, result: dict[str, Any], lines: Iterable[str]) -> None:
    print(json.dumps(result) if as_json else "\n".join(lines), flush=True)


def table(rows: Iterable[Sequence[object]], headings: str = "") -> list[str]:
    """Lines with the columns aligned. `headings` has a | between each two."""
    cells = [headings.split("|")] * bool(headings) + [list(map(str, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


@contextmanager
def progress(title: str, total: int | None, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Yields `step(remark="", by=1)`. The bar shows only on a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[remark]}", markup=False),
    )
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=True, disable=not (shown and console.is_terminal)
    ) as bar:
        task = bar.add_task(title, total=total, remark="")
        yield lambda remark="", by=1: bar.update(task, advance=by, remark=remark)


def remark_on_drift(runs: "Sequence[Run]") -> None:
    """After runs with no plan."""
    if 4 * sum(run.end == "missed" for run in runs) > len(runs):
        note(
            "Odometry drifts too far on this route for it to find the goal. Give it a floor plan "
            "with --plan, or allow for the drift with a larger --goal-radius."
        )
