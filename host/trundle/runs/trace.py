"""A run's record: a row for the start, then one for each decision.

A decision's row holds the ranges that it was made on, and the time and true pose at which its
action ended. It was therefore made at the pose in the row before.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trundle.errors import InputError
from trundle.grounds import Pose
from trundle.rover import SENSOR_NAMES
from trundle.tables import Row, read_table
from trundle_core import actions, sensing

Trace = NDArray[Any]

ROW = np.dtype(
    [
        ("t_s", "f8"),
        ("x_m", "f4"),
        ("y_m", "f4"),
        ("heading_deg", "f4"),
        ("action", "u2"),
        ("layer", "u2"),
        ("ranges_mm", "u2", (sensing.SENSORS,)),
    ]
)
RANGE_COLUMNS = tuple(f"{name}_m" for name in SENSOR_NAMES)
COLUMNS = ("t_s", "x_m", "y_m", "heading_deg", "action", "layer", *RANGE_COLUMNS, "version")

MAX_SECONDS = 36_000

_LONGEST_RANGE_M = 10


def slots_in(seconds: float) -> int:
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"a run lasts up to {MAX_SECONDS:,} seconds, not {seconds}")
    return max(round(seconds * 1000 / sensing.SLOT_MS), 1)


def blank_trace(seconds: float) -> Trace:
    """Room for any run of that length. Pages that a run does not reach are never touched."""
    return np.zeros(slots_in(seconds) + 2, ROW)


def places_of(trace: Trace) -> NDArray[np.float64]:
    return np.column_stack([trace["x_m"], trace["y_m"]]).astype(float)


def firings(trace: Trace) -> NDArray[np.bool_]:
    """For each decision, whether the reflex took over in it."""
    acting = trace["layer"] == actions.REFLEX
    acting[0] = False
    return np.asarray(acting[1:] & ~acting[:-1])


def path_m(trace: Trace) -> float:
    return float(np.hypot(np.diff(trace["x_m"]), np.diff(trace["y_m"])).sum())


def trace_csv(trace: Trace) -> str:
    lines = [",".join(COLUMNS)]
    for t_s, x_m, y_m, heading_deg, action, layer, ranges_mm in trace.tolist():
        pose = f"{t_s:.3f},{x_m:.4f},{y_m:.4f},{heading_deg:.2f}"
        ranges = ",".join(f"{range_mm / 1000:.3f}" for range_mm in ranges_mm.tolist())
        lines.append(
            f"{pose},{actions.ACTION_NAMES[action]},{actions.LAYER_NAMES[layer]},{ranges},1"
        )
    return "\n".join(lines) + "\n"


def read_trace(path: Path) -> Trace:
    """A trace or a rover's log, which have one format."""
    return np.array([_parse(row) for row in read_table(path, COLUMNS)], ROW)


def read_range_mm(row: Row, column: str) -> int:
    range_m = row.number(column)
    if not 0 <= range_m <= _LONGEST_RANGE_M:
        raise row.fault(f"{column} is {range_m:g}; ranges are 0 to {_LONGEST_RANGE_M} metres")
    return round(range_m * 1000)


def _parse(row: Row) -> tuple[Any, ...]:
    if row.number("version") != 1:
        raise row.fault(f"this Trundle reads version 1, not {row.cells['version']}")
    return (
        *map(row.number, COLUMNS[:4]),
        row.word("action", actions.ACTION_NAMES),
        row.word("layer", actions.LAYER_NAMES),
        [read_range_mm(row, column) for column in RANGE_COLUMNS],
    )


def set_down_at(trace: Trace, start: Pose, was: Pose | None = None) -> Trace:
    """The same drive, had it begun at `start` and not where it `was`, which is else its first pose.

    With no plan, a rover's own log begins at the origin.
    """
    was = was or Pose(*trace[0].item()[1:4])
    moved, turn_deg = trace.copy(), start.heading_deg - was.heading_deg
    places = places_of(trace) @ [1, 1j] - complex(*was[:2])
    places = places * np.exp(1j * np.radians(turn_deg)) + complex(*start[:2])
    moved["x_m"], moved["y_m"] = places.real, places.imag
    moved["heading_deg"] = (trace["heading_deg"] + turn_deg) % 360
    return moved
