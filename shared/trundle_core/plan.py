"""A floor plan as the core holds it: a chart, which is the plan's image byte for byte.

The chart has two grids. The fine one, the field, gives the distance to the nearest wall. The coarse
one has the places, which are the fuzzy sets that routes are made of. The frame holds the chart's
sizes as words. Coordinates are millimetres from the chart's first corner. docs/formats.md gives
the layout.
"""

import struct
from binascii import crc32
from typing import Any

from .declare import Fields, Layout, const, ptr8, ptr32
from .fixed import clamp, magnitude
from .native import inline, octets, words

MAGIC = const(int.from_bytes(b"TRFP", "little"))
VERSION = const(1)
_PLACES = const("mark:I x_mm:i y_mm:i spacing_mm:H columns:H rows:H")
GRID = Fields(_PLACES)  # the mark tells this plan from any other
GRID_AT = const(5)
HEAD = Fields(f"magic:I version:B {_PLACES} cell_mm:H field_columns:H field_rows:H notes:H")
MAX_PLACES = const(58 * 58)
MAX_CELLS = const(128 * 128)
MAX_NOTES = const(800)
MAX_SIDE_MM = const(60000)
FINEST_MM = const(50)
COARSEST_MM = const(1000)
CRC_BYTES = const(4)
_FIRST_PLACE = const(HEAD.bytes)
MAX_BYTES = const(HEAD.bytes + MAX_PLACES + MAX_CELLS // 2 + MAX_NOTES + CRC_BYTES)

# A cell is four bits: its distance in levels, from WALL_LEVEL on a wall's face, and less inside.
LEVEL_MM = const(32)
WALL_LEVEL = const(3)
TOP_LEVEL = const(15)

# A place is a byte. Its low bits are its open ways: east, north-east, north and north-west.
WAYS = const(4)
TOLL_SHIFT = const(4)  # then three bits for how unwelcome it is
FORBIDDEN = const(7)
LOOKOUT = const(0x80)  # walls that run two ways can be seen from it

_PART_BITS = const(8)  # of a cell or a place
WHOLE = const(1 << _PART_BITS)
_PER_BITS = const(18)
_MOST_COORDINATE_MM = const(1 << 22)

_frame = Layout()
READY = _frame.word()
X_MM = _frame.word()
Y_MM = _frame.word()
SPACING_MM = _frame.word()
COLUMNS = _frame.word()
PLACES = _frame.word()
FENCED = _frame.word()  # some place is forbidden
_PER_PLACE = _frame.word()
_PER_CELL = _frame.word()
FIELD_COLUMNS = _frame.word()
_FIRST_CELL = _frame.word()  # in halves of a byte, from the chart's start
_LAST_CELL = _frame.word()  # that has cells above it and beside it
NOTES_AT = _frame.word()
NOTES_END = _frame.word()


def create_chart() -> ptr8:
    return octets(MAX_BYTES)


def create_frame() -> ptr32:
    return words(_frame.size)


def adopt(frame: ptr32, chart: Any) -> None:
    """Take the image that is in `chart`, or raise ValueError and have no plan."""
    frame[READY] = 0
    head = struct.unpack_from(HEAD.format, chart)
    if head[HEAD.magic] != MAGIC:
        raise ValueError("the board holds no plan; run `trundle deploy --plan`")
    if head[HEAD.version] != VERSION:
        raise ValueError("the plan is from a newer Trundle")
    columns, across = head[HEAD.columns], head[HEAD.field_columns]
    places, cells = columns * head[HEAD.rows], across * head[HEAD.field_rows]
    notes_at = HEAD.bytes + places + (cells + 1) // 2
    end = notes_at + head[HEAD.notes]
    sizes_mm = head[HEAD.spacing_mm], head[HEAD.cell_mm]
    if (
        not 2 < columns + 1 < places <= MAX_PLACES
        or not 2 < across + 1 < cells <= MAX_CELLS
        or not FINEST_MM <= min(sizes_mm) <= max(sizes_mm) <= COARSEST_MM
        or max(columns, head[HEAD.rows]) * sizes_mm[0] > MAX_SIDE_MM
        or max(abs(head[HEAD.x_mm]), abs(head[HEAD.y_mm])) > _MOST_COORDINATE_MM
        or head[HEAD.notes] > MAX_NOTES
        or struct.unpack_from("<I", chart, end)[0] != crc32(memoryview(chart)[:end])
    ):
        raise ValueError("the plan is damaged; run `trundle deploy --plan`")
    frame[X_MM], frame[Y_MM], frame[SPACING_MM] = head[HEAD.x_mm], head[HEAD.y_mm], sizes_mm[0]
    frame[COLUMNS], frame[PLACES], frame[FIELD_COLUMNS] = columns, places, across
    frame[_PER_PLACE], frame[_PER_CELL] = per(sizes_mm[0]), per(sizes_mm[1])
    frame[_FIRST_CELL] = 2 * (HEAD.bytes + places)
    frame[_LAST_CELL] = frame[_FIRST_CELL] + cells - across - 2
    frame[NOTES_AT], frame[NOTES_END] = notes_at, end
    frame[FENCED] = any(toll_in(place_byte(chart, at)) == FORBIDDEN for at in range(places))
    frame[READY] = 1


@inline
def per(size_mm: int) -> int:
    return ((1 << _PER_BITS + 1) // size_mm + 1) >> 1


@inline
def on_chart(offset_mm: int) -> int:
    """A pose that has strayed far off the chart is held near it, which bounds the products."""
    return clamp(offset_mm, -MAX_SIDE_MM, 2 * MAX_SIDE_MM)


@inline
def in_places(frame: ptr32, millimetres: int) -> int:
    """In WHOLEs of the spacing."""
    return millimetres * frame[_PER_PLACE] >> _PER_BITS - _PART_BITS


@inline
def in_cells(frame: ptr32, millimetres: int) -> int:
    return millimetres * frame[_PER_CELL] >> _PER_BITS - _PART_BITS


@inline
def place_below(frame: ptr32, u: int, v: int) -> int:
    """The south-west one of the four places round a point. It may lie off the chart."""
    return (v >> _PART_BITS) * frame[COLUMNS] + (u >> _PART_BITS)


@inline
def nearest_place(frame: ptr32, u: int, v: int) -> int:
    return place_below(frame, u + WHOLE // 2, v + WHOLE // 2)


@inline
def corner_place(frame: ptr32, u: int, v: int, corner: int) -> int:
    """Each of the four, by its number."""
    return place_below(frame, u, v) + (corner & 1) + (corner >> 1) * frame[COLUMNS]


@inline
def to_corner(coordinate: int, beyond: int) -> int:
    """Along one axis, from a point to the place below it (0) or the one above (1)."""
    return beyond * WHOLE - (coordinate & WHOLE - 1)


@inline
def truth(du: int, dv: int) -> int:
    """A place's fuzzy set is a pyramid, which falls to nothing at its neighbours."""
    return (WHOLE - magnitude(du)) * (WHOLE - magnitude(dv)) >> _PART_BITS


@inline
def u_of(frame: ptr32, x_mm: int) -> int:
    """From the plan's own frame."""
    return in_places(frame, on_chart(x_mm - frame[X_MM]))


@inline
def v_of(frame: ptr32, y_mm: int) -> int:
    return in_places(frame, on_chart(y_mm - frame[Y_MM]))


@inline
def is_place(frame: ptr32, place: int) -> bool:
    return place >= 0 and place < frame[PLACES]


@inline
def place_byte(chart: ptr8, place: int) -> int:
    return chart[_FIRST_PLACE + place] & 0xFF


@inline
def toll_in(byte: int) -> int:
    return byte >> TOLL_SHIFT & FORBIDDEN


@inline
def cell_below(frame: ptr32, u: int, v: int) -> int:
    return frame[_FIRST_CELL] + (v >> _PART_BITS) * frame[FIELD_COLUMNS] + (u >> _PART_BITS)


@inline
def in_field(frame: ptr32, cell: int) -> int:
    return clamp(cell, frame[_FIRST_CELL], frame[_LAST_CELL])


@inline
def level(chart: ptr8, cell: int) -> int:
    return chart[cell >> 1] >> ((cell & 1) << 2) & TOP_LEVEL


@inline
def blend(one: int, other: int, coordinate: int) -> int:
    """Between two neighbours, times WHOLE."""
    return (one << _PART_BITS) + (other - one) * (coordinate & WHOLE - 1)


@inline
def east(way: int) -> int:
    """The step of one of the eight ways, which count anticlockwise from east."""
    return (0x901A >> 2 * way & 3) - 1


@inline
def north(way: int) -> int:
    return (0x01A9 >> 2 * way & 3) - 1
