"""Runs as text, JSON and trace files."""

from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from trundle.cli.output import table
from trundle.runs.run import Run
from trundle.sim.score import by_kind, reflex_share, summarise

_MOST_LISTED = 24


def run_records(runs: list[Run], traces: Sequence[Path | None] = ()) -> list[dict[str, Any]]:
    records = [
        {**vars(run), "trace": path and str(path)} for run, path in zip_longest(runs, traces)
    ]
    return [{key: value for key, value in each.items() if key != "beliefs"} for each in records]


def summary(runs: list[Run]) -> dict[str, Any]:
    figures = summarise(runs)._asdict()
    rate = figures.pop("rate")
    return {"passed": rate.passed, "pass_rate": rate.share, "interval": rate.interval, **figures}


def summary_lines(drivers: dict[str, list[Run]]) -> list[str]:
    rows = []
    for driver, runs in drivers.items():
        for kind, part in by_kind(runs).items():
            rate, contacts, falls, share, firings, speed = summarise(part)
            crashes = f"{contacts}, and {falls} falls" if falls else contacts
            figures = rate, crashes, firings, f"{share:.2%}", f"{speed:.2f}"
            rows.append((driver, f"{kind}s", *figures))
    return table(rows, "driver|on|passed (95% interval)|contacts|reflex fired|its share|m/s")


def run_lines(runs: list[Run]) -> list[str]:
    """A line for each run or, if they are many, for the first of those that failed."""
    listed = [
        pair for pair in enumerate(runs, 1) if len(runs) <= _MOST_LISTED or not pair[1].passed
    ]
    rows = []
    for number, run in listed[:_MOST_LISTED]:
        share, verdict = f"{reflex_share([run]):.1%}", "pass" if run.passed else f"FAIL: {run.why}"
        figures = run.end_words, f"{run.seconds:.0f}", run.covered_words, share
        rows.append((number, run.ground, *figures, verdict))
    left = len(listed) - _MOST_LISTED
    more = [f"and {left} more that failed; --json has all"] * (left > 0)
    return [*table(rows, "run|ground|end|seconds|covered|reflex|"), *more, ""] if listed else []
