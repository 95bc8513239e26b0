"""The layer that overrides all others.

It stops when blind or boxed in, and spins when about to touch what it sees or recalls. From an
edge, or when stuck, it escapes: it backs over the floor that it has just covered, and spins a
quarter of a turn.
"""

from . import sensing, stuck
from .actions import AHEAD, BACK, LEFT30, SPIN_LEFT, SPIN_RIGHT, STOP
from .declare import Layout, const, ptr32
from .native import inline, jit, micropython, words

QUIET = const(-1)

_MEMORY_DECISIONS = const(6)  # firing again so soon keeps the direction, or corners would trap it
_WARY_DECISIONS = const(5)  # see `forbids`
_PATIENCE_DECISIONS = const(80)  # well over a whole turn, with no way out seen
_ESCAPE_DECISIONS = const(8)
_GLANCE_DECISIONS = const(10)  # half of them each way

_array = Layout()
SPIN = _array.word()
_SINCE = _array.word()  # decisions since it last acted
_SPUN = _array.word()  # decisions that it has made in a row
_BACKED_OUT = _array.word()  # it has tried that, since it last let go
_OWED = _array.word()  # spins of an escape that are still to come
GLANCING = _array.word()  # and of a glance, counting the one in hand
_CLIFFS = _array.word()  # at the last decision
THREAT = _array.word()  # what `recall` made of this one; the caller sets it
_END = _array.size


@inline
def new_cliffs(reflex: ptr32, senses: ptr32) -> int:
    return senses[sensing.CLIFFS] & (sensing.BOTH_CLIFFS ^ reflex[_CLIFFS])


@inline
def alarmed(reflex: ptr32, senses: ptr32) -> int:
    return senses[sensing.ALARMS] | senses[sensing.CLIFFS] | reflex[_OWED] | reflex[THREAT]


@inline
def forbids(reflex: ptr32, action: int) -> bool:
    """A turn straight back toward what it has just spun from. The two would creep into it."""
    return (
        reflex[_SINCE] <= _WARY_DECISIONS
        and action != AHEAD
        and (action >= LEFT30) != (reflex[SPIN] == SPIN_LEFT)
    )


def create() -> ptr32:
    return words(_END)


@micropython.viper
def reset(reflex: ptr32) -> int:
    for at in range(_END):
        reflex[at] = 0
    reflex[SPIN] = SPIN_LEFT
    reflex[_SINCE] = _MEMORY_DECISIONS
    return 0


@jit
def act(reflex: ptr32, senses: ptr32, side: int, verdict: int, can_back: bool) -> int:
    """The action that safety demands at this decision, or QUIET.

    `verdict` is `stuck.judge`'s. It spins left if `side` is 1 and right if -1; if 0, to where
    there is more room.
    """
    if senses[sensing.BLIND]:
        return STOP
    if verdict == stuck.ESCAPE or alarmed(reflex, senses):
        if reflex[THREAT] and not senses[sensing.ALARMS]:
            side = reflex[THREAT]
        return _evade(reflex, senses, side or sensing.leftward_mm(senses), verdict, can_back)
    reflex[_CLIFFS] = 0
    if verdict == stuck.GLANCE or reflex[GLANCING]:
        return _glance(reflex, sensing.leftward_mm(senses))
    reflex[_SPUN] = reflex[_BACKED_OUT] = 0
    if reflex[_SINCE] < _MEMORY_DECISIONS:
        reflex[_SINCE] += 1
    return QUIET


@micropython.viper
def _evade(reflex: ptr32, senses: ptr32, leftward: int, verdict: int, can_back: bool) -> int:
    cliffs = new_cliffs(reflex, senses)
    reflex[_CLIFFS] = senses[sensing.CLIFFS]
    reflex[GLANCING] = 0
    if cliffs and senses[sensing.CLIFFS] != sensing.BOTH_CLIFFS:
        reflex[SPIN] = SPIN_RIGHT if cliffs == sensing.LEFT_CLIFF else SPIN_LEFT
    elif reflex[_SINCE] == _MEMORY_DECISIONS:
        reflex[SPIN] = SPIN_LEFT if leftward >= 0 else SPIN_RIGHT
    reflex[_SINCE] = 0
    weary = int(reflex[_SPUN] == _PATIENCE_DECISIONS)
    if verdict == stuck.ESCAPE or (can_back and (cliffs or (weary and not reflex[_BACKED_OUT]))):
        reflex[_BACKED_OUT] = reflex[_BACKED_OUT] | weary
        reflex[_SPUN] = weary = 0
        reflex[_OWED] = _ESCAPE_DECISIONS
        if can_back:
            return BACK
    if weary or senses[sensing.CLIFFS] == sensing.BOTH_CLIFFS:
        reflex[_OWED] = 0
        return STOP
    reflex[_SPUN] = reflex[_SPUN] + 1
    reflex[_OWED] = reflex[_OWED] - int(reflex[_OWED] > 0)
    return reflex[SPIN]


@micropython.viper
def _glance(reflex: ptr32, leftward_mm: int) -> int:
    """Toward the more room and back again, so that it goes on as it was."""
    if reflex[GLANCING]:
        reflex[GLANCING] = reflex[GLANCING] - 1
    else:
        reflex[GLANCING] = _GLANCE_DECISIONS
        reflex[SPIN] = SPIN_LEFT if leftward_mm >= 0 else SPIN_RIGHT
    if reflex[GLANCING] == 0:
        return QUIET
    if reflex[GLANCING] > _GLANCE_DECISIONS // 2:
        return reflex[SPIN]
    return SPIN_RIGHT if reflex[SPIN] == SPIN_LEFT else SPIN_LEFT
