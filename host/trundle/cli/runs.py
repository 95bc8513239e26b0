"""Runs as text, JSON and trace files."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any

from trundle.cli.output import table
from trundle.sim.score import Run, pass_rate, reflex_share

_MOST_LISTED = 24


def run_records(runs: list[Run], traces: Sequence[Path | None] = ()) -> list[dict[str, Any]]:
    return [{**vars(run), "trace": path and str(path)} for run, path in zip_longest(runs, traces)]


def summary(runs: list[Run]) -> dict[str, Any]:
    rate = pass_rate(runs)
    return {
        "passed": rate.passed,
        "pass_rate": rate.share,
        "interval": rate.interval,
        "contacts": Counter(run.end for run in runs)["contact"],
        "reflex_share": reflex_share(runs),
        "reflex_firings": sum(run.reflex_firings for run in runs),
        "mean_speed_m_s": sum(run.path_m for run in runs) / (sum(r.seconds for r in runs) or 1),
    }


def summary_lines(drivers: dict[str, list[Run]]) -> list[str]:
    rows = [
        ("driver", "on", "passed (95% interval)", "contacts", "reflex fired", "its share", "m/s")
    ]
    for driver, all_runs in drivers.items():
        for kind in dict.fromkeys(run.kind for run in all_runs):
            runs = [run for run in all_runs if run.kind == kind]
            figures = summary(runs)
            shown = "{contacts} {reflex_firings} {reflex_share:.2%} {mean_speed_m_s:.2f}"
            contacts, firings, share, speed = shown.format(**figures).split()
            rows.append((driver, f"{kind}s", str(pass_rate(runs)), contacts, firings, share, speed))
    return table(rows)


def run_lines(runs: list[Run]) -> list[str]:
    """A line for each run or, if they are many, for the first of those that failed."""
    listed = [
        pair for pair in enumerate(runs, 1) if len(runs) <= _MOST_LISTED or not pair[1].passed
    ]
    rows: list[tuple[object, ...]] = [("run", "ground", "end", "seconds", "covered", "reflex", "")]
    for number, run in listed[:_MOST_LISTED]:
        covered = {
            "track": f"{run.progress_m or 0:.0f} m round",
            "room": f"{run.cells} cells",
            "route": f"{run.path_m:.2f} m",
        }[run.kind]
        share, verdict = f"{reflex_share([run]):.1%}", "pass" if run.passed else f"FAIL: {run.why}"
        rows.append(
            (number, run.ground, run.end_words, f"{run.seconds:.0f}", covered, share, verdict)
        )
    more = [f"and {len(listed) - _MOST_LISTED} more that failed; --json has all"] * (
        len(listed) > _MOST_LISTED
    )
    return [*table(rows), *more, ""] if listed else []
