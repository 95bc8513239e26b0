"""Arithmetic in whole numbers. Viper has no `min`, `max` or `abs`, and these cost it nothing."""

from .declare import const, ptr32
from .native import inline, micropython
from .settings import ONE

_BITS = const(10)  # in a rate

# In `exponential`: 16384ths, and the parabola through 2^-x at x = 0, 1/2 and 1.
ODDS_BITS = const(14)
_WHOLE = const(1 << ODDS_BITS)
_SLOPE = const(11002)
_CURVE = const(2810)
LOG2_E = const(1477)  # as a rate


@inline
def scale(value: int, rate: int) -> int:
    """`value` times a rate in 1024ths, to the nearest whole number."""
    return (value * rate + ONE // 2) >> _BITS


@inline
def scale_down(value: int, rate: int) -> int:
    """As `scale`, but rounded down."""
    return value * rate >> _BITS


@inline
def rounded_shift(value: int, bits: int) -> int:
    return (value + (1 << (bits - 1))) >> bits


@inline
def clamp(value: int, least: int, most: int) -> int:
    return least if value < least else most if value > most else value


@inline
def larger(one: int, other: int) -> int:
    return one if one > other else other


@inline
def smaller(one: int, other: int) -> int:
    return one if one < other else other


@inline
def magnitude(value: int) -> int:
    return value if value > 0 else 0 - value


@inline
def wrap(value: int, half: int) -> int:
    """Into the range from -`half` to `half`, which is a power of two."""
    return ((value + half) & (2 * half - 1)) - half


@inline
def exponential(halvings: int) -> int:
    """2^-x, where x and the result are in 16384ths. For e^-x, first multiply x by LOG2_E."""
    return (
        _fraction(halvings & (_WHOLE - 1)) >> (halvings >> ODDS_BITS)
        if halvings < (ODDS_BITS + 1) * _WHOLE
        else 0
    )


@inline
def _fraction(part: int) -> int:
    return _WHOLE - (part * (_SLOPE - (part * _CURVE >> ODDS_BITS)) >> ODDS_BITS)


@micropython.viper
def zero(words: ptr32, first: int, end: int) -> int:
    for at in range(first, end):
        words[at] = 0
    return 0
