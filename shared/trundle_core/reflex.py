"""The layer that overrides all others: stop when blind or boxed in, spin when about to touch."""

from .actions import SPIN_LEFT, SPIN_RIGHT, STOP
from .declare import Layout, const, ptr32
from .native import hot, jit, words

QUIET = const(-1)

_MEMORY_DECISIONS = const(8)  # firing again so soon keeps the direction, or corners would trap it
_PATIENCE_DECISIONS = const(80)  # well over a whole turn, with no way out seen

_array = Layout()
_SPIN = _array.word()
_SINCE = _array.word()  # decisions since it last acted
_SPUN = _array.word()  # decisions that it has made in a row


def create() -> ptr32:
    return words(_array.size)


@jit
def reset(reflex: ptr32) -> None:
    reflex[_SPIN] = SPIN_LEFT
    reflex[_SINCE] = _MEMORY_DECISIONS
    reflex[_SPUN] = 0


@hot
def act(reflex: ptr32, alarms: int, blind: int, leftward_mm: int) -> int:
    """The action that safety demands at this decision, or QUIET."""
    if blind:
        return STOP
    if not alarms:
        reflex[_SPUN] = 0
        if reflex[_SINCE] < _MEMORY_DECISIONS:
            reflex[_SINCE] += 1
        return QUIET
    if reflex[_SINCE] == _MEMORY_DECISIONS:
        reflex[_SPIN] = SPIN_LEFT if leftward_mm >= 0 else SPIN_RIGHT
    reflex[_SINCE] = 0
    if reflex[_SPUN] == _PATIENCE_DECISIONS:
        return STOP
    reflex[_SPUN] += 1
    return reflex[_SPIN]
