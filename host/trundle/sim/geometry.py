"""What a beam meets and what a moving body touches, exactly and without noise."""

import math

from trundle.compiled import Record, compiled
from trundle.grounds.ground import Floats
from trundle.sim.scene import TOUCH_LIST, Scene, Span, gap_squared, span

Beam = tuple[float, float, float, float]  # from x and y, along a unit vector
# The tangent of a cone's half-angle; then the cosine and sine of the furthest that its axis can be
# off a surface's normal, and hear an echo.
Cone = tuple[float, float, float]

MISS_M = 1e3

_LEG_RADIUS_M = 0.1  # a thinner post echoes wherever the cone meets it
_GRAZE_M = 1e-3


@compiled
def ray(scene: Scene, listed: Span, beam: Beam, reach: float) -> float:
    """The distance to the first surface, or `reach` if none is nearer."""
    (first, end), (x, y, ux, uy) = listed, beam
    for at in range(first, end):
        entry = scene.entries[at]
        if entry.nearest >= reach:
            break
        piece = scene.pieces[entry.piece]
        px, py = piece.x - x, piece.y - y
        aside = px * uy - py * ux
        if piece.radius < 0:
            facing = ux * piece.dy - uy * piece.dx
            ahead = px * piece.dy - py * piece.dx
            hit = (aside >= 0) & (aside <= facing) & (ahead >= 0) & (facing > 0)
            reach = min(reach, ahead / facing) if hit else reach
        elif abs(aside) < piece.radius:
            ahead = px * ux + py * uy - math.sqrt(piece.radius**2 - aside**2)
            reach = min(reach, ahead) if ahead >= 0 else reach
    return reach


@compiled
def echo(scene: Scene, listed: Span, beam: Beam, cone: Cone, reach: float) -> float:
    """The distance to the nearest echo in a cone."""
    (first, end), (x, y, ux, uy) = listed, beam
    for at in range(first, end):
        entry = scene.entries[at]
        if entry.nearest >= reach:
            break
        piece = scene.pieces[entry.piece]
        # From here on, the sensor is at the origin and looks along x.
        px = (piece.x - x) * ux + (piece.y - y) * uy
        py = (piece.y - y) * ux - (piece.x - x) * uy
        if piece.radius < 0:
            ahead, aside = _wall_echo(piece, px, py, ux, uy, cone)
        else:
            ahead, aside = _post_echo(piece.radius, px, py, cone)
        if ahead * ahead + aside * aside < reach * reach:
            distance = math.sqrt(ahead * ahead + aside * aside) + 1e-12
            if end - first > 1:  # a silent wall may stand in the way
                toward_x = (ahead * ux - aside * uy) / distance
                toward_y = (ahead * uy + aside * ux) / distance
                clear = distance - _GRAZE_M
                if ray(scene, listed, (x, y, toward_x, toward_y), clear) < clear:
                    continue
            reach = distance
    return reach


@compiled
def _wall_echo(
    wall: Record, px: float, py: float, ux: float, uy: float, cone: Cone
) -> tuple[float, float]:
    """The nearest point in the cone of a wall that is met squarely enough."""
    low, high = -cone[0], cone[0]  # as slopes
    # A speck on a map has no normal, and always echoes.
    if -(wall.nx * ux + wall.ny * uy) < cone[1] and (wall.nx != 0 or wall.ny != 0):
        return MISS_M, 0.0
    dx = wall.dx * ux + wall.dy * uy
    dy = wall.dy * ux - wall.dx * uy
    # A wall that faces the sensor runs from right to left: in across `low`, out across `high`.
    start_in, end_in = py - low * px, py + dy - low * (px + dx)
    start_out, end_out = high * px - py, high * (px + dx) - py - dy
    if (px * dy <= py * dx) | (low > high) | (end_in < 0) | (start_out < 0):
        return MISS_M, 0.0
    enters = start_in / (start_in - end_in) if start_in < 0 else 0.0
    leaves = start_out / (start_out - end_out) if end_out < 0 else 1.0
    part = min(max(-(px * dx + py * dy) * wall.inverse, enters), leaves)
    ahead = px + part * dx
    return (ahead if ahead >= 0 and enters <= leaves else MISS_M), py + part * dy


@compiled
def _post_echo(radius: float, px: float, py: float, beam: Cone) -> tuple[float, float]:
    cone, echo_cos, echo_sin = beam
    if abs(py) <= cone * px:
        part = max(1 - radius / math.sqrt(px * px + py * py + 1e-12), 0.0)
        return px * part, py * part
    cos = 1 / math.sqrt(1 + cone * cone)
    sin = math.copysign(cone * cos, py)
    aside = abs(py * cos - px * sin)
    if aside >= (
        radius if radius <= _LEG_RADIUS_M else radius * (echo_sin - echo_cos * cone) * cos
    ):
        return MISS_M, 0.0
    distance = px * cos + py * sin - math.sqrt(radius * radius - aside * aside)
    return (distance * cos if distance >= 0 else MISS_M), distance * sin


@compiled
def inside(edges: Floats, x: float, y: float) -> bool:
    """Whether a point is within polygons, given as rows of x1, y1, x2, y2."""
    within = False
    for at in range(len(edges)):
        x1, y1, x2, y2 = edges[at, 0], edges[at, 1], edges[at, 2], edges[at, 3]
        if (y1 > y) != (y2 > y) and x < x1 + (y - y1) * (x2 - x1) / (y2 - y1):
            within = not within
    return within


@compiled
def touches(scene: Scene, x: float, y: float, dx: float, dy: float, radius: float) -> bool:
    """Whether a disc meets anything, anywhere on a step shorter than its radius."""
    reach = radius + abs(dx) + abs(dy)
    first, end = span(scene, x, y, TOUCH_LIST)
    for at in range(first, end):
        entry = scene.entries[at]
        if entry.nearest >= reach:
            break
        piece = scene.pieces[entry.piece]
        px, py = piece.x - x, piece.y - y
        thickness = max(piece.radius, 0.0)
        at_end = gap_squared(dx - px, dy - py, piece.dx, piece.dy, piece.inverse)
        if at_end > (reach + thickness) ** 2:
            continue
        inverse = 1 / (dx * dx + dy * dy + 1e-18)
        past_start = gap_squared(px, py, dx, dy, inverse)
        past_end = gap_squared(px + piece.dx, py + piece.dy, dx, dy, inverse)
        if min(at_end, past_start, past_end) < (radius + thickness) ** 2:
            return True
    return False


@compiled
def box_touches(scene: Scene, pose: Beam, box: tuple[float, float, float]) -> bool:
    """Whether a rectangle meets anything. `box` is its front, tail and side, from the pose."""
    (x, y, ux, uy), (front, tail, half_width) = pose, box
    half_length, middle = (front + tail) / 2, (front - tail) / 2
    first, end = span(scene, x, y, TOUCH_LIST)
    for at in range(first, end):
        piece = scene.pieces[scene.entries[at].piece]
        # From here on, the rectangle's middle is at the origin and it lies along x.
        dx, dy = (piece.dx * ux + piece.dy * uy) / 2, (piece.dy * ux - piece.dx * uy) / 2
        px = (piece.x - x) * ux + (piece.y - y) * uy - middle + dx
        py = (piece.y - y) * ux - (piece.x - x) * uy + dy
        ahead, aside = abs(px) - abs(dx) - half_length, abs(py) - abs(dy) - half_width
        across = half_length * abs(dy) + half_width * abs(dx)  # along a wall's own normal
        if piece.radius > 0:
            if max(ahead, 0.0) ** 2 + max(aside, 0.0) ** 2 < piece.radius**2:
                return True
        elif max(ahead, aside, abs(px * dy - py * dx) - across) < 0:
            return True
    return False
