"""A run's goals, in the order that it is to visit them."""

from .declare import Layout, const
from .native import inline

MAX_GOALS = const(16)

_array = Layout()
START_X = _array.word()
START_Y = _array.word()
START_HEADING = _array.word()
RADIUS_MM = _array.word()
MAX_DECISIONS = _array.word()
COUNT = _array.word()
REACHED = _array.word()
GOALS = _array.word(2 * MAX_GOALS)  # x, y of each
WORDS = _array.size


@inline
def goal(number: int) -> int:
    return GOALS + 2 * number
