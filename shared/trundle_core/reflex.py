"""The layer that overrides all others.

It stops when blind or boxed in, and spins when about to touch. From an edge, or when stuck, it
escapes: it backs over the floor that it has just covered, and spins a quarter of a turn.
"""

from . import sensing, stuck
from .actions import BACK, SPIN_LEFT, SPIN_RIGHT, STOP
from .declare import Layout, const, ptr32
from .native import hot, inline, jit, words

QUIET = const(-1)

_MEMORY_DECISIONS = const(8)  # firing again so soon keeps the direction, or corners would trap it
_PATIENCE_DECISIONS = const(80)  # well over a whole turn, with no way out seen
_ESCAPE_DECISIONS = const(8)
_GLANCE_DECISIONS = const(10)  # half of them each way

_array = Layout()
_SPIN = _array.word()
_SINCE = _array.word()  # decisions since it last acted
_SPUN = _array.word()  # decisions that it has made in a row
_BACKED_OUT = _array.word()  # it has tried that, since it last let go
_OWED = _array.word()  # spins of an escape that are still to come
GLANCING = _array.word()  # and of a glance, counting the one in hand
_CLIFFS = _array.word()  # at the last decision


@inline
def new_cliffs(reflex: ptr32, senses: ptr32) -> int:
    return senses[sensing.CLIFFS] & (sensing.BOTH_CLIFFS ^ reflex[_CLIFFS])


@inline
def alarmed(reflex: ptr32, senses: ptr32) -> int:
    return senses[sensing.ALARMS] | senses[sensing.CLIFFS] | reflex[_OWED]


def create() -> ptr32:
    return words(_array.size)


@jit
def reset(reflex: ptr32) -> None:
    reflex[_SPIN] = SPIN_LEFT
    reflex[_SINCE] = _MEMORY_DECISIONS
    reflex[_SPUN] = reflex[_BACKED_OUT] = reflex[_OWED] = reflex[GLANCING] = reflex[_CLIFFS] = 0


@hot
def act(reflex: ptr32, senses: ptr32, side: int, verdict: int, can_back: bool) -> int:
    """The action that safety demands at this decision, or QUIET.

    `verdict` is `stuck.judge`'s. It spins left if `side` is 1 and right if -1; if 0, to where
    there is more room.
    """
    cliffs = new_cliffs(reflex, senses)
    if senses[sensing.BLIND]:
        return STOP
    reflex[_CLIFFS] = senses[sensing.CLIFFS]
    if verdict != stuck.ESCAPE and not alarmed(reflex, senses):
        if verdict == stuck.GLANCE or reflex[GLANCING]:
            return _glance(reflex, senses)
        reflex[_SPUN] = reflex[_BACKED_OUT] = 0
        if reflex[_SINCE] < _MEMORY_DECISIONS:
            reflex[_SINCE] += 1
        return QUIET
    reflex[GLANCING] = 0
    if cliffs and senses[sensing.CLIFFS] != sensing.BOTH_CLIFFS:
        reflex[_SPIN] = SPIN_RIGHT if cliffs == sensing.LEFT_CLIFF else SPIN_LEFT
    elif reflex[_SINCE] == _MEMORY_DECISIONS:
        reflex[_SPIN] = SPIN_LEFT if (side or sensing.leftward_mm(senses)) >= 0 else SPIN_RIGHT
    reflex[_SINCE] = 0
    cornered = cliffs or (reflex[_SPUN] == _PATIENCE_DECISIONS and not reflex[_BACKED_OUT])
    if verdict == stuck.ESCAPE or (can_back and cornered):
        reflex[_BACKED_OUT] |= reflex[_SPUN] // _PATIENCE_DECISIONS
        reflex[_SPUN] = 0
        reflex[_OWED] = _ESCAPE_DECISIONS
        if can_back:
            return BACK
    if reflex[_SPUN] == _PATIENCE_DECISIONS or senses[sensing.CLIFFS] == sensing.BOTH_CLIFFS:
        reflex[_OWED] = 0
        return STOP
    reflex[_SPUN] += 1
    if reflex[_OWED]:
        reflex[_OWED] -= 1
    return reflex[_SPIN]


@jit
def _glance(reflex: ptr32, senses: ptr32) -> int:
    """Toward the more room and back again, so that it goes on as it was."""
    if reflex[GLANCING]:
        reflex[GLANCING] -= 1
    else:
        reflex[GLANCING] = _GLANCE_DECISIONS
        reflex[_SPIN] = SPIN_LEFT if sensing.leftward_mm(senses) >= 0 else SPIN_RIGHT
    if reflex[GLANCING] == 0:
        return QUIET
    if reflex[GLANCING] > _GLANCE_DECISIONS // 2:
        return reflex[_SPIN]
    return SPIN_RIGHT if reflex[_SPIN] == SPIN_LEFT else SPIN_LEFT
