"""The paper's figures 4 to 6, for any route: trajectories, rewards, steps and bumps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from trundle.grounds import Ground
from trundle.pictures.plots import CONTACT, PATH, PLACE, REFLEX, draw_ground, draw_path
from trundle.policy.model import RouteLearning
from trundle.routes.learner import Episode
from trundle.sim.goal import Task
from trundle.sim.trace import Trace
from trundle_core import actions, fsl

_PANELS = 4
_MAP_CELLS = 24  # along the longer side of what was driven


def route_figure(
    ground: Ground, task: Task, episodes: Sequence[Episode], settings: RouteLearning
) -> Figure:
    """There must be an episode, and each must have its trace."""
    figure = Figure(figsize=(13, 7.2), layout="constrained")
    figure.suptitle(f"A route on {ground.name}", parse_math=False)
    top, bottom = np.ravel(np.asarray(figure.subfigures(2, 1)))
    traces = [episode.run.trace for episode in episodes if episode.run.trace is not None]
    places = np.vstack([_places(trace) for trace in traces] + [task.goal])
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
        run = episodes[number - 1].run
        draw_map(axes, f"Episode {number}: {run.path_m:.1f} m, {run.end_words}")
        draw_path(axes, traces[number - 1], run.end == "contact")

    steps, bumps, rewards = bottom.subplots(1, 3)
    _draw_curves(steps, bumps, episodes)
    draw_map(rewards, "Rewards collected")
    cell_m = np.ptp(corners, axis=0).max() / _MAP_CELLS
    edges = [np.arange(first, last + cell_m, cell_m) for first, last in corners.T]
    where = np.vstack([_places(trace)[1:] for trace in traces])
    earned_m = np.concatenate([_rewards_m(trace, task, settings) for trace in traces])
    totals = np.histogramdd(where, bins=edges, weights=earned_m / len(traces))[0]
    cells = np.ma.masked_array(totals, totals == 0).T
    mesh = rewards.pcolormesh(*edges, cells, cmap="inferno", vmax=0, zorder=2)
    bottom.colorbar(mesh, ax=rewards, label="metres an episode", shrink=0.8)
    return figure


def _places(trace: Trace) -> np.ndarray:
    return np.column_stack([trace["x_m"], trace["y_m"]])


def _rewards_m(trace: Trace, task: Task, settings: RouteLearning) -> np.ndarray:
    """Each decision's share of the learner's reward, by the trace's poses. Arrival is left out."""
    places = _places(trace)
    bumps = np.diff((trace["layer"][1:] == actions.REFLEX).astype(int), prepend=0) > 0
    rewards: np.ndarray = -np.hypot(*np.diff(places, axis=0).T) - bumps * settings.bump_mm / 1000
    if settings.inputs == fsl.PLACE:
        rewards -= np.diff(np.hypot(*(places - task.goal).T))
    return rewards


def _draw_curves(steps: Axes, bumps: Axes, episodes: Sequence[Episode]) -> None:
    runs = [episode.run for episode in episodes]
    numbers, decisions = np.arange(1, len(runs) + 1), np.array([run.decisions for run in runs])
    steps.plot(numbers, decisions, color=PATH)
    passed = np.array([run.passed for run in runs])
    steps.plot(numbers[passed], decisions[passed], "o", color=PLACE, ms=4, label="at the goal")
    steps.plot(numbers[~passed], decisions[~passed], "X", color=CONTACT, label="not at the goal")
    steps.legend()
    steps.set(title="Steps", ylabel="decisions", ylim=(0, None))
    bumps.bar(numbers, [run.reflex_firings for run in runs], color=REFLEX)
    bumps.set(title="Bumps", ylabel="times that the reflex took over", ylim=(0, None))
    for axes in steps, bumps:
        axes.set_xlabel("episode")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
