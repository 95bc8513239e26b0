"""Where the rover has been lately. When no rule matches, a curious one makes for fresher floor.

Rules alone have no memory, so they lap one room for ever. The floor is cut into cells by odometry,
and the grid wraps round: only the rover's own neighbourhood matters, so drift does no harm.
"""

from . import odometry, sensing
from .actions import AHEAD, LEFT30, RIGHT30
from .declare import Layout, const, ptr8, ptr32
from .native import inline, micropython, octets
from .odometry import TURN, along

_CELL_MM = const(750)
_SIDE_BITS = const(4)
_SIDE = const(1 << _SIDE_BITS)
_CELLS = const(_SIDE * _SIDE)
_DEEPEST = const(20)  # one cell fades by one at each decision, so a print lasts ten minutes
_NEAR_MM = const(600)  # it looks at the cells so far off, and twice as far
_ASIDE = const(TURN // 8)
_WORTH_A_TURN = const(4)  # by so much must the prints to one side be fainter

_array = Layout()
CURIOUS = _array.word()  # the policy's switch
_FADING = _array.word()
_PRINTS = _array.word(_CELLS)
_END = _array.size


def create() -> ptr8:
    return octets(_END)


@inline
def _cell(x_mm: int, y_mm: int) -> int:
    return _PRINTS + ((x_mm // _CELL_MM & _SIDE - 1) << _SIDE_BITS | y_mm // _CELL_MM & _SIDE - 1)


@micropython.viper
def reset(prints: ptr8) -> int:
    for at in range(_FADING, _END):
        prints[at] = 0
    return 0


@micropython.viper
def tread(prints: ptr8, pose: ptr32, action: int) -> int:
    """Floor that the rules turn from counts as trodden, or it would lure the rover for ever."""
    at = (prints[_FADING] + 1) & (_CELLS - 1)
    prints[_FADING] = at
    prints[_PRINTS + at] = prints[_PRINTS + at] - int(prints[_PRINTS + at] > 0)
    x_mm = odometry.x_mm(pose)
    y_mm = odometry.y_mm(pose)
    prints[_cell(x_mm, y_mm)] = _DEEPEST
    if action != AHEAD:
        x_mm += along(_NEAR_MM, odometry.cosine(pose, odometry.heading(pose)))
        y_mm += along(_NEAR_MM, odometry.sine(pose, odometry.heading(pose)))
        prints[_cell(x_mm, y_mm)] = _DEEPEST
    return 0


@micropython.viper
def freshest(prints: ptr8, pose: ptr32, senses: ptr32) -> int:
    """The action that leads to the faintest prints.

    It turns only toward a side whose sensors all read very far.
    """
    best = AHEAD
    least = 3 * _DEEPEST
    for side in range(-1, 2):
        needed = senses[sensing.WAYS + int(side > 0)] if side else 0
        if senses[sensing.STATE] & needed != needed:
            continue
        angle = (odometry.heading(pose) + side * _ASIDE) & (TURN - 1)
        dx = along(_NEAR_MM, odometry.cosine(pose, angle))
        dy = along(_NEAR_MM, odometry.sine(pose, angle))
        x_mm = odometry.x_mm(pose) + dx
        y_mm = odometry.y_mm(pose) + dy
        depth = (prints[_cell(x_mm, y_mm)] & 0xFF) + (prints[_cell(x_mm + dx, y_mm + dy)] & 0xFF)
        depth += _WORTH_A_TURN if side else 0
        if depth < least:
            least = depth
            best = RIGHT30 if side < 0 else LEFT30 if side else AHEAD
    return best
