"""The paper's figures 4 to 6, for any route: paths, their lengths, bumps and rewards."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from trundle.grounds import Ground
from trundle.report.plots import draw_beliefs, draw_episodes, draw_ground, draw_path
from trundle.runs.run import Run
from trundle.runs.task import Task
from trundle.runs.trace import Trace, firings, places_of
from trundle_core import pilot
from trundle_core.settings import PLACE, RouteLearning

_PANELS = 4
_MAP_CELLS = 24  # along the longer side of what was driven


def route_figure(
    ground: Ground, task: Task, episodes: Sequence[Run], settings: RouteLearning
) -> Figure:
    """There must be an episode, and each must have its trace."""
    figure = Figure(figsize=(13, 7.2), layout="constrained")
    figure.suptitle(f"A route on {ground.name}", parse_math=False)
    top, bottom = np.ravel(np.asarray(figure.subfigures(2, 1)))
    traces = [run.trace for run in episodes if run.trace is not None]
    places = np.vstack([places_of(trace) for trace in traces] + [task.goal])
    left, low, right, high = ground.floor.bounds
    # On a large map, only the part that was driven.
    corners = np.array(
        [
            np.maximum(places.min(axis=0) - 2, (left - 0.1, low - 0.1)),
            np.minimum(places.max(axis=0) + 2, (right + 0.1, high + 0.1)),
        ]
    )

    def draw_map(axes: Axes, title: str) -> None:
        draw_ground(axes, ground, task.start, task.goal)
        axes.set(title=title, xlim=corners[:, 0], ylim=corners[:, 1])

    shown = np.unique(np.geomspace(1, len(episodes), _PANELS).round().astype(int))
    for axes, number in zip(top.subplots(1, len(shown), squeeze=False)[0], shown, strict=True):
        run = episodes[number - 1]
        draw_map(axes, f"Episode {number}: {run.path_m:.1f} m, {run.end_words}")
        draw_path(axes, traces[number - 1], run.crashed)
        if run.beliefs is not None:
            draw_beliefs(axes, run.beliefs)

    steps, bumps, rewards = bottom.subplots(1, 3)
    draw_episodes(steps, bumps, episodes)
    draw_map(rewards, "Rewards collected")
    cell_m = np.ptp(corners, axis=0).max() / _MAP_CELLS
    edges = [np.arange(first, last + cell_m, cell_m) for first, last in corners.T]
    where = np.vstack([places_of(trace)[1:] for trace in traces])
    earned_m = np.concatenate([_rewards_m(trace, task, settings) for trace in traces])
    totals = np.histogramdd(where, bins=edges, weights=earned_m / len(traces))[0]
    cells = np.ma.masked_array(totals, totals == 0).T
    mesh = rewards.pcolormesh(*edges, cells, cmap="inferno", vmax=0, zorder=2)
    bottom.colorbar(mesh, ax=rewards, label="metres an episode", shrink=0.8)
    return figure


def _rewards_m(trace: Trace, task: Task, settings: RouteLearning) -> np.ndarray:
    """Each decision's share of the learner's reward, by the trace's poses. Arrival is left out."""
    places = places_of(trace)
    gained_m = -np.diff(np.hypot(*(places - task.goal).T)) * (settings.inputs == PLACE)
    driven_m = np.hypot(*np.diff(places, axis=0).T)
    return np.asarray(pilot.reward(gained_m, driven_m, firings(trace), settings.bump_mm / 1000))
