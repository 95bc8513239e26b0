"""A seeded generator that never leaves MicroPython's small integers: xorshift on 30 bits."""

from .declare import const, ptr32
from .native import inline, jit, micropython, words

PERIOD = const(0x3FFFFFFF)

# These three shifts visit every state but 0.
_FIRST = const(9)
_SECOND = const(11)
_THIRD = const(12)
_WARM_UP = const(8)
_HALF_BITS = const(15)
_HALF = const((1 << _HALF_BITS) - 1)
_MIXER = const(0x5BD1)
_STIRRED = const((1 << 20) - 1)
_STIRRER = const(1005)


def create() -> ptr32:
    state = words(1)
    state[0] = 1
    return state


@micropython.viper
def draw(state: ptr32) -> int:
    """The next number, from 1 to PERIOD. Masking before each shift keeps it below 2^30."""
    value = state[0]
    value ^= (value & (PERIOD >> _FIRST)) << _FIRST
    value ^= value >> _SECOND
    value ^= (value & (PERIOD >> _THIRD)) << _THIRD
    state[0] = value
    return value


@inline
def stir(state: int) -> int:
    """A cheaper generator, of 20 bits, for a viper loop. Seed it from `draw`."""
    return ((state & _STIRRED) * _STIRRER + 1) & _STIRRED


@inline
def signed(state: int) -> int:
    """An even draw from -512 to 511, from what `stir` gave."""
    return (state >> 10) - 512


@jit
def seed(state: ptr32, value: int) -> None:
    """Start from `value`, 0 to PERIOD - 1."""
    state[0] = value + 1
    # Xorshift is linear, so neighbouring seeds would stay related without the products.
    for _ in range(_WARM_UP):
        drawn = draw(state)
        state[0] = (drawn ^ ((drawn & _HALF) * _MIXER & _HALF) << _HALF_BITS) or 1
