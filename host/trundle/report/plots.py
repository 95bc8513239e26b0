"""Figures with matplotlib, which here never opens a window."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, PathPatch
from matplotlib.path import Path as Outline
from matplotlib.ticker import MaxNLocator
from shapely.geometry.base import BaseGeometry

from trundle import outputs
from trundle.grounds import Ground, Point, Pose
from trundle.grounds.ground import rings_of

if TYPE_CHECKING:
    from trundle.runs.beliefs import Beliefs
    from trundle.runs.run import Run
    from trundle.runs.trace import Trace
    from trundle.training.search import Generation

WALL = "#495057"
PATH = "#1c7ed6"
REFLEX = "#f08c00"
CONTACT = "#e03131"
PLACE = "#2f9e44"
DROP = "#ffe3e3"
KEEP_OUT = "#ffec99"
THOUGHT = "#d6336c"

_REACHED = "#d3f9d8"


def save_figure(figure: Figure, path: Path) -> None:
    outputs.check((path, outputs.PICTURE))
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=110)
    outputs.write(path, outputs.PICTURE, picture.getvalue())


def shape_patch(shape: BaseGeometry, **style: Any) -> PathPatch:
    rings = (Outline(ring, closed=True) for ring in rings_of(shape))
    return PathPatch(Outline.make_compound_path(*rings), **style)


def draw_ground(
    axes: Axes, ground: Ground, start: Pose | None = None, goal: Point | None = None
) -> None:
    axes.add_patch(shape_patch(ground.floor, fc="white", ec=WALL, lw=0.8))
    if not ground.drops.is_empty:
        axes.add_patch(
            shape_patch(ground.drops, fc=DROP, ec=CONTACT, hatch="///", lw=0.8, label="drop")
        )
    if not ground.keep_out.is_empty:
        axes.add_patch(
            shape_patch(ground.keep_out, fc=KEEP_OUT, ec=REFLEX, lw=0.8, label="keep out")
        )
    for name, (x_m, y_m, *_) in ground.places.items():
        axes.plot(x_m, y_m, "+", color=PLACE, zorder=4)
        axes.annotate(
            name, (x_m, y_m), (4, 4), textcoords="offset points", size=8, parse_math=False
        )
    for x_m, y_m, radius_m in ground.posts:
        axes.add_patch(Circle((x_m, y_m), radius_m, color=WALL, zorder=3))
    if start:
        marker = (3, 0, start.heading_deg - 90)
        axes.plot(*start[:2], marker=marker, color=PLACE, ms=10, ls="", zorder=4, label="start")
    if goal:
        axes.plot(*goal, "*", color=PLACE, ms=14, zorder=4, label="goal")
    axes.margins(0.03)
    axes.autoscale_view()
    axes.set(aspect="equal", facecolor="#ced4da", xlabel="x (m)", ylabel="y (m)")


def draw_path(axes: Axes, trace: "Trace", contact: bool = False) -> None:
    """The path, with a dot wherever the reflex took over."""
    from trundle.runs.trace import firings

    axes.plot(trace["x_m"], trace["y_m"], color=PATH, lw=0.9, label="path")
    reflexes = trace[:-1][firings(trace)]
    if len(reflexes):
        axes.plot(reflexes["x_m"], reflexes["y_m"], ".", color=REFLEX, label="reflex")
    if contact:
        axes.plot(trace["x_m"][-1], trace["y_m"][-1], "X", color=CONTACT, ms=10, label="crash")


def draw_beliefs(axes: Axes, beliefs: "Beliefs") -> None:
    axes.plot(beliefs["x_m"], beliefs["y_m"], "--", color=THOUGHT, lw=0.8, label="where it thought")


def draw_learning_curve(axes: Axes, history: "Sequence[Generation]") -> None:
    """A result from 0.1.0 has no pass rates, and shows its fitness."""
    rated = history[0].pass_rate is not None
    values = [100 * (each.pass_rate or 0) if rated else each.fitness for each in history]
    axes.step([each.number for each in history], values, color=PATH, where="post")
    label = "% of the validation runs passed" if rated else "fitness"
    axes.set(xlabel="generation", ylabel=label, title="The best policy so far")
    axes.grid(alpha=0.3)


def draw_episodes(
    lengths: Axes, bumps: Axes, runs: "Sequence[Run]", shortest_m: float | None = None
) -> None:
    numbers, driven_m = np.arange(1, len(runs) + 1), np.array([run.path_m for run in runs])
    lengths.plot(numbers, driven_m, ".-", color=PATH, label="driven")
    if (missed := np.array([not run.passed for run in runs])).any():
        lengths.plot(numbers[missed], driven_m[missed], "X", color=CONTACT, label="did not arrive")
    if shortest_m is not None:
        lengths.axhline(shortest_m, color=PLACE, ls="--", label="shortest")
    lengths.set(ylabel="m", title="Length of each episode", ylim=(0, None))
    lengths.legend()
    bumps.bar(numbers, [run.reflex_firings for run in runs], color=REFLEX)
    bumps.set(title="Bumps: times that the reflex fired", ylim=(0, max(bumps.get_ylim()[1], 1)))
    bumps.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in lengths, bumps:
        axes.set_xlabel("episode")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(visible=True, alpha=0.3)


def ground_figure(
    ground: Ground, radius_m: float, start: Pose | None = None, goal: Point | None = None
) -> Figure:
    figure = Figure(figsize=(8, 6), layout="constrained")
    axes = figure.subplots()
    draw_ground(axes, ground, start, goal)
    for region in ground.reach(radius_m)[:1]:
        axes.add_patch(shape_patch(region, fc=_REACHED, lw=0, label="where runs start and can go"))
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    axes.set_title(ground.name, parse_math=False)
    return figure
