"""Scores that pair safety with progress, since a rover that stands still never crashes."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trundle.grounds import Ground, Point
from trundle.grounds.ground import Floats
from trundle.sim.compiled import compiled
from trundle.sim.scene import gap_squared
from trundle.sim.trace import Trace
from trundle_core import actions

FULL_RUN_S = 600
TRACK_PROGRESS_M = 60
ROOM_CELL_M = 0.5
ROOM_CELLS_PER_M2 = 2
ROOM_MOST_CELLS = 100
ROOM_REFLEX_SHARE = 0.05

End = Literal["contact", "goal", "timeout"]


@dataclass(frozen=True)
class Run:
    ground: str
    kind: Literal["track", "room", "route"]
    end: End
    passed: bool
    decisions: int
    seconds: float
    reflex_decisions: int
    reflex_firings: int
    path_m: float
    progress_m: float | None  # net, round a track
    cells: int | None  # visited, in a room
    trace: Trace | None = field(default=None, repr=False, compare=False)


class Rate(NamedTuple):
    """A share of runs, with Wilson's 95% interval."""

    passed: int
    runs: int

    @property
    def share(self) -> float:
        return self.passed / self.runs

    @property
    def interval(self) -> tuple[float, float]:
        z2 = 1.96**2
        middle = (self.passed + z2 / 2) / (self.runs + z2)
        spread = math.sqrt(z2 * (self.passed * (1 - self.share) + z2 / 4)) / (self.runs + z2)
        return max(middle - spread, 0), min(middle + spread, 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.passed}/{self.runs} = {self.share:.1%} ({low:.1%} to {high:.1%})"


def pass_rate(runs: list[Run]) -> Rate:
    return Rate(sum(run.passed for run in runs), len(runs))


def reflex_share(runs: list[Run]) -> float:
    return sum(run.reflex_decisions for run in runs) / max(sum(run.decisions for run in runs), 1)


def cells_needed(ground: Ground, start: Point) -> int:
    return min(math.ceil(ROOM_CELLS_PER_M2 * ground.floor_m2(start)), ROOM_MOST_CELLS)


def blank_cells(ground: Ground) -> NDArray[np.bool_]:
    """Scratch space for `cells_visited`: a power of two of cells across the ground each way."""
    left, bottom, right, top = ground.floor.bounds
    sides = (
        1 << int(side_m / ROOM_CELL_M + 2).bit_length() for side_m in (right - left, top - bottom)
    )
    return np.zeros(tuple(sides), np.bool_)


def score(ground: Ground, trace: Trace, end: End, seconds: float, route: bool = False) -> Run:
    """Judge a run that was given `seconds`. A short run is asked for progress in proportion."""
    decisions = len(trace) - 1
    reflex_decisions, firings = reflex_counts(trace)
    kind: Literal["track", "room", "route"] = "route"
    progress_m = cells = None
    if route:
        passed = end == "goal"
    elif ground.centreline is not None:
        kind, progress_m = "track", abs(progress(trace, ground.centreline)[0])
        passed = progress_m >= TRACK_PROGRESS_M * seconds / FULL_RUN_S
    else:
        kind, cells = "room", cells_visited(trace, blank_cells(ground))
        needed = cells_needed(ground, Point(trace[0]["x_m"], trace[0]["y_m"]))
        passed = (
            cells >= needed * min(seconds / FULL_RUN_S, 1)
            and reflex_decisions <= ROOM_REFLEX_SHARE * decisions
        )
    return Run(
        ground.name,
        kind,
        end,
        passed=passed and end != "contact",
        decisions=decisions,
        seconds=round(float(trace[-1]["t_s"]), 3),
        reflex_decisions=reflex_decisions,
        reflex_firings=firings,
        path_m=float(np.hypot(np.diff(trace["x_m"]), np.diff(trace["y_m"])).sum()),
        progress_m=progress_m,
        cells=cells,
        trace=trace,
    )


@compiled
def reflex_counts(trace: Trace) -> tuple[int, int]:
    """How many decisions the reflex made, and how many times it took over."""
    decisions = firings = 0
    acting = False
    for number in range(1, len(trace)):
        acts = trace[number].layer == actions.REFLEX
        decisions += acts
        firings += acts and not acting
        acting = acts
    return decisions, firings


@compiled
def cells_visited(trace: Trace, seen: NDArray[np.bool_]) -> int:
    seen[:] = False
    count = 0
    for number in range(len(trace)):
        column = math.floor(trace[number].x_m / ROOM_CELL_M) & (seen.shape[0] - 1)
        row = math.floor(trace[number].y_m / ROOM_CELL_M) & (seen.shape[1] - 1)
        count += not seen[column, row]
        seen[column, row] = True
    return count


@compiled
def progress(trace: Trace, centreline: Floats) -> tuple[float, int, int, int]:
    """The net distance round a track, and how often the rover turned back for a metre or more.

    Then, of the first such reversal: the row at which it began, and the direction before it.
    """
    sides = len(centreline) - 1
    side = 0
    for other in range(sides):
        if _off_side(trace, 0, centreline, other) < _off_side(trace, 0, centreline, side):
            side = other
    behind_m = -_along_side(trace, 0, centreline, side)  # up to the start of `side`
    net_m = extreme_m = 0.0
    direction = reversals = extreme_row = first_row = first_direction = 0
    for number in range(len(trace)):
        off = _off_side(trace, number, centreline, side)
        after = side + 1 if side + 1 < sides else 0
        before = side - 1 if side else sides - 1
        if _off_side(trace, number, centreline, after) < off:
            behind_m += _side_length(centreline, side)
            side = after
        elif _off_side(trace, number, centreline, before) < off:
            behind_m -= _side_length(centreline, before)
            side = before
        net_m = behind_m + _along_side(trace, number, centreline, side)
        if (net_m - extreme_m) * direction > 0:
            extreme_m, extreme_row = net_m, number
        elif abs(net_m - extreme_m) > 1:
            if reversals == 0:
                first_row, first_direction = extreme_row, direction
            reversals += direction != 0
            direction, extreme_m = (1 if net_m > extreme_m else -1), net_m
            extreme_row = number
    return net_m, reversals, first_row, first_direction


@compiled
def _side_length(line: Floats, side: int) -> float:
    return math.sqrt(
        (line[side + 1, 0] - line[side, 0]) ** 2 + (line[side + 1, 1] - line[side, 1]) ** 2
    )


@compiled
def _off_side(trace: Trace, number: int, line: Floats, side: int) -> float:
    dx, dy = line[side + 1, 0] - line[side, 0], line[side + 1, 1] - line[side, 1]
    x, y = trace[number].x_m - line[side, 0], trace[number].y_m - line[side, 1]
    return gap_squared(x, y, dx, dy, 1 / (dx * dx + dy * dy))


@compiled
def _along_side(trace: Trace, number: int, line: Floats, side: int) -> float:
    dx, dy = line[side + 1, 0] - line[side, 0], line[side + 1, 1] - line[side, 1]
    x, y = trace[number].x_m - line[side, 0], trace[number].y_m - line[side, 1]
    length = _side_length(line, side)
    return float(min(max((x * dx + y * dy) / length, 0.0), length))
