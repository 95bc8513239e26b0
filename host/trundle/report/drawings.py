"""A report's pictures: outlines for its inline SVG, in metres with y up, and its curves."""

import base64
import io
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from shapely.geometry.base import BaseGeometry

from trundle.grounds.ground import Floats, rings_of
from trundle.report.plots import REFLEX, draw_episodes, draw_learning_curve
from trundle.report.replays import Replay
from trundle.report.results import Results
from trundle.runs.trace import firings, places_of

_MOST_POINTS = 4000
_MARGIN_M = 0.3


class Sketch(NamedTuple):
    """One replay seen from above. The first four are SVG attributes."""

    view_box: str
    path: str
    reflexes: str
    thought: str
    start: list[float]
    end: list[float]


def outline(shape: BaseGeometry) -> str:
    return "".join(f"M{_points(ring[:-1])}Z" for ring in rings_of(shape))


def sketch(replay: Replay) -> Sketch:
    trace = replay.trace
    places = places_of(trace)
    corners = places
    if replay.ground:
        corners = np.vstack([places, np.reshape(replay.ground.floor.bounds, (2, 2))])
    (left, bottom), (right, top) = corners.min(axis=0) - _MARGIN_M, corners.max(axis=0) + _MARGIN_M
    fired = places[:-1][firings(trace)][:_MOST_POINTS]
    return Sketch(
        f"{left:.2f} {-top:.2f} {right - left:.2f} {top - bottom:.2f}",
        _line(places),
        "".join(f"M{_points([place])}h0" for place in fired),
        "" if replay.beliefs is None else _line(places_of(replay.beliefs)),
        places[0].round(3).tolist(),
        places[-1].round(3).tolist(),
    )


def curves(results: Results) -> str | None:
    """The learning curves as a data URL, if anything was learned."""
    if not results.history and not (results.episodes and results.runs):
        return None
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    first, second = figure.subplots(1, 2)
    if results.history:
        draw_learning_curve(first, results.history)
        mishaps = [generation.mishaps_per_hour for generation in results.history]
        second.plot([generation.number for generation in results.history], mishaps, color=REFLEX)
        second.set(xlabel="generation", ylabel="an hour", title="Contacts")
    else:
        draw_episodes(first, second, results.runs, results.shortest_m)
    for axes in (first, second):
        axes.grid(visible=True, alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=170)
    return "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()


def _line(places: Floats) -> str:
    return "M" + _points([*places[:: len(places) // _MOST_POINTS + 1], places[-1]])


def _points(points: Floats | Iterable[Floats]) -> str:
    return " ".join(f"{x:.3f},{y:.3f}" for x, y in points)
