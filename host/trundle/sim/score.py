"""Scores that pair safety with progress, since a rover that stands still never crashes."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from trundle.compiled import compiled
from trundle.grounds import Ground, Point
from trundle.grounds.ground import Floats
from trundle.runs.run import Judge, Run
from trundle.runs.task import FULL_RUN_S, Setup
from trundle.runs.trace import Trace, firings, path_m, places_of
from trundle.sim.scene import gap_squared
from trundle_core import actions

TRACK_PROGRESS_M = 60
ROOM_CELL_M = 0.5
ROOM_CELLS_PER_M2 = 2
ROOM_MOST_CELLS = 100
ROOM_REFLEX_SHARE = 0.05
Z_95 = 1.96


class Rate(NamedTuple):
    """A share of runs, with Wilson's 95% interval."""

    passed: int
    runs: int

    @property
    def share(self) -> float:
        return self.passed / self.runs

    @property
    def interval(self) -> tuple[float, float]:
        z2 = Z_95**2
        middle = (self.passed + z2 / 2) / (self.runs + z2)
        spread = math.sqrt(z2 * (self.passed * (1 - self.share) + z2 / 4)) / (self.runs + z2)
        return max(middle - spread, 0), min(middle + spread, 1)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.passed}/{self.runs} = {self.share:.1%} ({low:.1%} to {high:.1%})"


class Summary(NamedTuple):
    rate: Rate
    contacts: int
    falls: int
    reflex_share: float
    reflex_firings: int
    mean_speed_m_s: float


def pass_rate(runs: Sequence[Run]) -> Rate:
    return Rate(sum(run.passed for run in runs), len(runs))


def reflex_share(runs: Sequence[Run]) -> float:
    return sum(run.reflex_decisions for run in runs) / max(sum(run.decisions for run in runs), 1)


def summarise(runs: Sequence[Run]) -> Summary:
    return Summary(
        pass_rate(runs),
        sum(run.end == "contact" for run in runs),
        sum(run.end == "fall" for run in runs),
        reflex_share(runs),
        sum(run.reflex_firings for run in runs),
        sum(run.path_m for run in runs) / (sum(run.seconds for run in runs) or 1),
    )


def by_kind(runs: Sequence[Run]) -> dict[str, list[Run]]:
    kinds = dict.fromkeys(run.kind for run in runs)
    return {kind: [run for run in runs if run.kind == kind] for kind in kinds}


def blank_cells(ground: Ground) -> NDArray[np.bool_]:
    """Scratch space for `cells_visited`: a power of two of cells across the ground each way."""
    left, bottom, right, top = ground.floor.bounds
    sides = (
        1 << int(side_m / ROOM_CELL_M + 2).bit_length() for side_m in (right - left, top - bottom)
    )
    return np.zeros(tuple(sides), np.bool_)


def cells_needed(ground: Ground, radius_m: float, start: Point | None = None) -> int:
    """In a full run."""
    return min(math.ceil(ROOM_CELLS_PER_M2 * ground.reachable_m2(radius_m, start)), ROOM_MOST_CELLS)


def score(
    setup: Setup, trace: Trace, stop: str, radius_m: float, judged_by: Judge = "true pose"
) -> Run:
    """`stop` is `contact`, `fall` or one of `protocol.STATES`. A short run needs less progress."""
    ground, _, _, seconds, task, errand = setup
    decisions, reflex_decisions = len(trace) - 1, count_reflexes(trace)
    took_s, x_m, y_m = trace[-1].item()[:3]
    where = f"at ({x_m:.2f}, {y_m:.2f}) after {took_s:.0f} s"
    kind: Literal["track", "room", "route"]
    end, progress_m, cells, miss_m = stop, None, None, None
    faults: list[str] = []
    if task:
        kind, miss_m = "route", math.dist((x_m, y_m), task.goal)
        end, faults = _route_end(stop, setup, trace, miss_m, where)
    elif ground.centreline is not None:
        net_m, reversals = progress(trace, ground.centreline)
        kind, progress_m = "track", abs(net_m)
        if progress_m < (needed_m := TRACK_PROGRESS_M * seconds / FULL_RUN_S):
            faults.append(f"got {progress_m:.1f} m round, of the {needed_m:.3g} needed")
            faults += [f"turned back {reversals} time{'s' * (reversals > 1)}"] * (reversals > 0)
    else:
        kind, cells = "room", cells_visited(trace, blank_cells(ground))
        needed = cells_needed(ground, radius_m, Point(*trace[0].item()[1:3]))
        if cells < (needed := math.ceil(needed * min(seconds / FULL_RUN_S, 1))):
            faults.append(f"visited {cells} cells, of the {needed} needed")
        if reflex_decisions > ROOM_REFLEX_SHARE * decisions:
            faults.append(
                f"the reflex made {reflex_decisions / decisions:.1%} of the decisions, "
                f"over the {ROOM_REFLEX_SHARE:.0%} allowed"
            )
    if stop == "contact":
        faults = [f"touched something {where}"]
    elif stop == "fall":
        faults = [f"fell over an edge {where}"]
    elif stop == "lost":
        faults = [f"said that it was lost, {where}"]
    elif stop == "blocked":
        faults = [f"found every way shut, {where}"]
    elif stop not in ("timeout", "arrived", "gave up"):
        faults = [f"cut short {where}: {stop}"]
    elif faults and not task and trace[-1]["action"] == actions.STOP:
        faults.insert(0, f"ended boxed in at ({x_m:.2f}, {y_m:.2f})")
    if errand and not (keep_out := ground.keep_out | errand.chart.keep_out).is_empty:
        within = shapely.dwithin(keep_out, shapely.points(places_of(trace)), radius_m)
        if within.any():
            faults.append(f"entered a keep-out area after {trace['t_s'][within][0]:.0f} s")
    return Run(
        ground.name,
        kind,
        end,
        passed=not faults,
        decisions=decisions,
        seconds=round(took_s, 3),
        reflex_decisions=reflex_decisions,
        reflex_firings=int(firings(trace).sum()),
        path_m=path_m(trace),
        progress_m=progress_m,
        cells=cells,
        trace=trace,
        why="; ".join(faults) or None,
        miss_m=miss_m,
        judged_by=judged_by,
        goals=task.goals if task else (),
    )


def _route_end(
    stop: str, setup: Setup, trace: Trace, miss_m: float, where: str
) -> tuple[str, list[str]]:
    task, off = setup.task, f"{miss_m:.2f} m from the goal"
    assert task
    if stop == "arrived":
        drifted = "it had mistaken its place" if setup.errand else "its odometry had drifted"
        places = places_of(trace) @ [1, 1j]
        for number, goal in enumerate(task.via, 1):
            gaps_m = abs(places - complex(*goal))
            if gaps_m.min() > task.radius_m:
                return "missed", [f"{drifted}, so it passed goal {number} by {gaps_m.min():.2f} m"]
            places = places[np.argmax(gaps_m <= task.radius_m) :]
        if miss_m <= task.radius_m:
            return "goal", []
        return "missed", [f"{drifted}, so it stopped {off}"]
    if stop != "gave up":
        return stop, [f"time ran out {off}"]
    if len(trace) - 1 > task.max_decisions:
        return stop, [f"used up its {task.max_decisions:,} decisions, {off}"]
    return "stuck", [f"found no way out {where}, {off}"]


@compiled
def count_reflexes(trace: Trace) -> int:
    decisions = 0
    for number in range(1, len(trace)):
        decisions += trace[number].layer == actions.REFLEX
    return decisions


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
def progress(trace: Trace, centreline: Floats) -> tuple[float, int]:
    """The net distance round a track, and how often the rover turned back for a metre or more."""
    sides = len(centreline) - 1
    side = 0
    for other in range(sides):
        if _off_side(trace, 0, centreline, other) < _off_side(trace, 0, centreline, side):
            side = other
    behind_m = -_along_side(trace, 0, centreline, side)  # up to the start of `side`
    net_m = extreme_m = 0.0
    direction = reversals = 0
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
            extreme_m = net_m
        elif abs(net_m - extreme_m) > 1:
            reversals += direction != 0
            direction, extreme_m = (1 if net_m > extreme_m else -1), net_m
    return net_m, reversals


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
