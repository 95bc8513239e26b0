"""The floor that a person sees in a drawing: ink is wall, and paper within the walls is floor."""

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from trundle.grounds.pixels import shape_of

Mask = NDArray[np.bool_]

# In grey levels darker than the paper.
_SURELY_INK = 80  # a pastel fill is lighter than this, and a grey or coloured wall darker
_SURELY_PAPER = 16  # a scan's or a JPEG's grain

_WIDEST_DOOR_M = 1.3
_LEAST_STROKE = 0.05  # of the longest; a shorter one is a speck or a letter
_LEAST_WALLED = 0.85  # of a building's outline
_LEAST_FLOOR = 1 / 3  # of all that is drawn; a smaller enclosure is furniture


def floor_of(name: str, sheet: Image.Image, scale_m: float) -> tuple[Mask, Mask, tuple[str, ...]]:
    """The floor and the ink of a grey image, bottom row first, and any doubts about them."""
    ink = np.asarray(sheet)[::-1] <= _lightest_ink(sheet)
    rim = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]])
    if rim.all() or not ink.any():
        return ~ink, ink, ()
    if (outline := _building(shape_of(name, ink), _WIDEST_DOOR_M / scale_m)) is None:
        doubt = "no outer wall shuts its floor in, so runs may go up to the image's edge"
        return ~ink, ink, () if rim.any() else (doubt,)
    indoors = Image.new("1", sheet.size)
    # Half a pixel in, since Pillow fills the pixels that a polygon's edge runs through.
    inner = outline.buffer(-0.5, join_style="mitre")
    for part in shapely.get_parts(inner):
        corners = np.floor(shapely.get_coordinates(part))
        ImageDraw.Draw(indoors).polygon(corners.ravel().tolist(), fill=1)
    return ~ink & np.asarray(indoors), ink, ()


def _lightest_ink(sheet: Image.Image) -> float:
    counts = np.array(sheet.histogram())
    light = np.cumsum(counts[128:])
    paper = 128 + int(np.searchsorted(light, 0.9 * light[-1]))
    darkest = int(np.flatnonzero(counts)[0])
    return paper - min(max((paper - darkest) / 2, _SURELY_PAPER), _SURELY_INK)


def _building(ink: shapely.MultiPolygon, door: float) -> shapely.Polygon | None:
    """The outside of the outer walls, across any doorway in them, if the ink draws a building."""
    strokes = shapely.get_parts(ink)
    lengths = shapely.length(strokes)
    strokes = strokes[lengths > _LEAST_STROKE * lengths.max()]
    grown = shapely.buffer(shapely.simplify(strokes, 1), door / 2, join_style="mitre")
    joined = shapely.get_parts(shapely.union_all(grown))
    filled = shapely.polygons(shapely.get_exterior_ring(joined))
    parts = shapely.get_parts(shapely.buffer(filled, -door / 2, join_style="mitre"))
    outline: shapely.Polygon = max(parts, key=lambda part: part.area, default=shapely.Polygon())
    if outline.is_empty or (outline - ink).area < _LEAST_FLOOR * ink.convex_hull.area:
        return None
    marks = shapely.line_interpolate_point(
        outline.exterior, np.linspace(0, 1, 400), normalized=True
    )
    shapely.prepare(ink)
    return outline if shapely.dwithin(ink, marks, 2).mean() >= _LEAST_WALLED else None
