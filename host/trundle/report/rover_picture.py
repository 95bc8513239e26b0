"""A rover from above: its beams and blind spots, and where its parts stand on each deck."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Wedge
from shapely.geometry.base import BaseGeometry

from trundle.report.plots import CONTACT, PATH, PLACE, REFLEX, WALL, shape_patch
from trundle.rover import Rover, mounting

_SHOWN_M = 0.36  # of each beam
_BODY = "#e9ecef"
_LABEL: dict[str, Any] = {"textcoords": "offset points", "size": 9, "ha": "center", "va": "center"}


def rover_figure(rover: Rover, title: str) -> Figure:
    decks = mounting.decks(rover) or dict.fromkeys(rover.sensors, 0)
    used = sorted(set(decks.values()))
    figure = Figure(figsize=(11, 6.6), layout="constrained")
    grid = figure.add_gridspec(len(used), 2, width_ratios=[2.1, 1])
    _draw_beams(figure.add_subplot(grid[:, 0]), rover)
    for row, deck in enumerate(reversed(used)):
        names = [name for name, each in decks.items() if each == deck]
        _draw_deck(figure.add_subplot(grid[row, 1]), rover, names, deck)
    figure.suptitle(title, parse_math=False)
    key = {"beam": (PATH, 0.2), "the reflex acts": (REFLEX, 0.6), "blind": (CONTACT, 0.7)}
    handles = [Patch(fc=fc, alpha=alpha, label=label) for label, (fc, alpha) in key.items()]
    figure.legend(handles=handles, loc="outside lower left", ncols=3, frameon=False)
    return figure


def _draw_beams(axes: Axes, rover: Rover) -> None:
    body = rover.body
    _draw_body(axes, rover)
    if body.box_m:
        axes.add_patch(Circle((0, 0), body.radius_m, fill=False, ec=WALL, ls=":"))
        axes.annotate("a spin", (0, -body.radius_m), (0, -11), **_LABEL)
    for name, sensor in rover.sensors.items():
        shown_m = max(min(sensor.traits.reach_m(sensor), _SHOWN_M), 0.005)
        _fill(axes, mounting.beam(body, sensor, shown_m), fc=PATH, alpha=0.2)
        if sensor.alarm_m:
            zone = mounting.beam(body, sensor, sensor.alarm_m + sensor.recess_m)
            _fill(axes, zone, fc=REFLEX, alpha=0.45)
        _fill(axes, mounting.footprint(body, sensor), fc=PATH, zorder=3)
        tip = body.face_m(sensor) + (shown_m + 0.025) * np.exp(1j * np.radians(sensor.aim_deg))
        axes.annotate(name, (-tip.imag, tip.real), (0, 0), **_LABEL)
    shape, ring_m = shapely.Point(0, 0).buffer(body.radius_m), _SHOWN_M + body.radius_m + 0.07
    for right_m, left_m in mounting.blind_lanes(rover):
        lane = shapely.box(0, right_m - 0.002, shape.bounds[2] + 0.08, left_m + 0.002)
        _fill(axes, lane - shape, fc=CONTACT, alpha=0.7)
    for first, last in mounting.blind_slants(rover):
        axes.add_patch(Wedge((0, 0), ring_m, 89.5 + first, 90.5 + last, width=0.012, fc=CONTACT))
        middle = ring_m * np.exp(1j * np.radians(90 + (first + last) / 2))
        axes.annotate("a wall", (middle.real, middle.imag), (0, 12), color=CONTACT, **_LABEL)
    edge_m = ring_m + 0.05
    axes.set(xlim=(-edge_m, edge_m), ylim=(-body.radius_m - 0.05, edge_m), xlabel="m", ylabel="m")


def _draw_deck(axes: Axes, rover: Rover, names: Iterable[str], deck: int) -> None:
    _draw_body(axes, rover, wheels=deck == 0)
    for name in names:
        sensor = rover.sensors[name]
        _fill(axes, mounting.beam(rover.body, sensor, 0.07), fc=PATH, alpha=0.2)
        _fill(axes, mounting.footprint(rover.body, sensor), fc=PATH, zorder=3)
        way = np.exp(1j * np.radians(sensor.aim_deg))
        tip = rover.body.face_m(sensor) + 0.08 * way
        side = "right" if tip.imag > 0.01 else "left" if tip.imag < -0.01 else "center"
        axes.annotate(name, (-tip.imag, tip.real), size=8, ha=side, va="center")
    tail_m, _, front_m, side_m = mounting.outline(rover.body).bounds
    axes.set(xlim=(-side_m - 0.14, side_m + 0.14), ylim=(tail_m - 0.005, front_m + 0.1))
    axes.set_title(("level with the wheels", "one deck up", "two decks up")[deck], size=10)
    axes.set_axis_off()


def _draw_body(axes: Axes, rover: Rover, wheels: bool = True) -> None:
    _fill(axes, mounting.outline(rover.body), fc=_BODY, ec=WALL, lw=1)
    if wheels:
        _fill(axes, mounting.wheels(rover), fc=WALL)
        casters, cliffs = np.array(rover.body.supports_m[2:]), np.array(rover.cliffs_m, complex)
        axes.plot(-casters.imag, casters.real, "o", color=WALL, ms=4)
        axes.plot(-cliffs.imag, cliffs.real, "s", color=PLACE, ms=5)
    axes.set_aspect("equal")


def _fill(axes: Axes, shape: BaseGeometry, **style: Any) -> None:
    """With the rover facing up the page."""
    turned = shapely.transform(shape, lambda points: points[:, ::-1] * [-1, 1])
    axes.add_patch(shape_patch(turned, **{"lw": 0, **style}))
