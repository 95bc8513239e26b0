"""numba, for code that calls the core or the simulator."""

from pathlib import Path
from typing import Any

from trundle_core.native import Compiler

# One item of a numpy structured array. Compiled code reaches its fields as attributes.
Record = Any

# Reassociation is left out, so that sums come out as written.
_FAST_MATH = {"nnan", "ninf", "nsz", "arcp", "contract"}
_HERE = sorted(Path(__file__).parent.glob("*.py"))


def compiler(*sources: str, inline: bool = False) -> Compiler:
    """A decorator whose cache also follows `sources`: other files of compiled callees."""
    return Compiler(
        [*_HERE, *sources], fastmath=_FAST_MATH, forceinline=inline, no_cfunc_wrapper=True
    )


compiled = compiler()
inlined = compiler(inline=True)
