from pathlib import Path
from typing import Annotated, Any

from typer import Option

from trundle.cli import options, output


def command(
    ground: options.GroundName,
    out: Annotated[
        Path | None, Option(metavar="PNG", help="Draw it here, as well as on the terminal.")
    ] = None,
    start: options.Start = None,
    goal: options.Goal = None,
    rover: options.RoverName = None,
    scale: options.Scale = None,
    as_json: options.Json = False,
) -> None:
    """Check a ground, and a start and goal on it, and draw it."""
    from trundle import outputs
    from trundle.errors import InputError
    from trundle.grounds import Point, load_ground
    from trundle.grounds.places import point_on, pose_on
    from trundle.report.sketch import sketch
    from trundle.rover import load_rover

    place, radius_m = load_ground(ground, scale), load_rover(rover).body.radius_m
    outputs.check((out, outputs.PICTURE), inputs=place.files)
    given_start, given_goal = options.pose(start), options.point(goal)
    first = pose_on(given_start, place) if given_start else place.start
    last = point_on(given_goal, place) if given_goal else place.goal
    place.check_places(radius_m, first, last)
    left, bottom, right, top = place.floor.bounds
    regions = place.reach(radius_m)
    result: dict[str, Any] = {
        "ground": place.name,
        "kind": "room" if place.centreline is None else "track",
        "bounds_m": place.floor.bounds,
        "floor_m2": place.free.area,
        "reachable_m2": regions[0].area if regions else 0,
        "walls": len(place.walls),
        "posts": len(place.posts),
        "cells": place.cells,
        "places": place.places,
        "remarks": place.remarks(radius_m),
        "picture": out and str(out),
    }
    lines = [
        *sketch(place),
        f"{place.name}: a {result['kind']}, x {left:.2f} to {right:.2f} m, "
        f"y {bottom:.2f} to {top:.2f} m",
        "{floor_m2:.1f} m2 of floor; the rover's centre can roam {reachable_m2:.1f} m2".format(
            **result
        ),
    ]
    if place.cells:
        lines.append(
            "cells: {free} free, {occupied} occupied, {unknown} unknown".format(**place.cells)
        )
    for name, at in place.places.items():
        lines.append(f"{name}: {','.join(f'{number:g}' for number in at)}")
        try:
            place.check_places(radius_m, None, Point(*at[:2]))
        except InputError as error:
            result["remarks"].append(str(error).replace("the goal", f"the place {name}"))
    lines += result["remarks"]
    if out:
        from trundle.report.plots import ground_figure, save_figure

        save_figure(ground_figure(place, radius_m, first, last), out)
        lines.append(f"Drew {out}")
    output.emit(as_json, result, lines)
