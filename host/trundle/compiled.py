"""numba, for code that calls the core or the simulator."""

from pathlib import Path
from typing import Any

from trundle_core.native import Compiler

# One item of a numpy structured array. Compiled code reaches its fields as attributes.
Record = Any

# Reassociation is left out, so that sums come out as written.
_OPTIONS = {"fastmath": {"nnan", "ninf", "nsz", "arcp", "contract"}, "no_cfunc_wrapper": True}

compiled = Compiler(Path(__file__).parent, **_OPTIONS)
inlined = Compiler(Path(__file__).parent, forceinline=True, **_OPTIONS)
