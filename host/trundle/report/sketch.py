"""A ground in characters, for a terminal."""

import numpy as np
import shapely

from trundle.grounds import Ground

_COLUMNS = 72
_ROWS = 24


def sketch(
    ground: Ground, marks: dict[str, tuple[float, float]] | None = None, rows: int = _ROWS
) -> list[str]:
    """`#` is wall, `o` a post and `v` a drop. A character is twice as tall as it is wide."""
    left, bottom, right, top = ground.floor.bounds
    step_m = max((right - left) / _COLUMNS, (top - bottom) / rows / 2)
    xs = np.arange(left - step_m / 2, right + step_m, step_m)
    ys = np.arange(top + step_m, bottom - 2 * step_m, -2 * step_m)
    shapely.prepare(ground.floor)
    grid = np.where(shapely.contains_xy(ground.floor, *np.meshgrid(xs, ys)), " ", "#")
    grid[shapely.contains_xy(ground.drops, *np.meshgrid(xs, ys)) & (grid == " ")] = "v"
    # A wall thinner than a character may lie between two of those points.
    along = shapely.get_coordinates(ground.floor.boundary.segmentize(step_m / 2))
    inner = along[shapely.contains_xy(shapely.box(left, bottom, right, top), *along.T)]
    across, down = ((inner - (xs[0], ys[0])) / (step_m, -2 * step_m)).round().astype(int).T
    grid[down, across] = "#"
    for mark, (x_m, y_m) in [*(("o", post[:2]) for post in ground.posts), *(marks or {}).items()]:
        grid[abs(ys - y_m).argmin(), abs(xs - x_m).argmin()] = mark
    return ["".join(row) for row in grid]
