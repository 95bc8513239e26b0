"""What the core's decorators mean on the host: numba, which is not loaded until it is needed.

On a board, `@micropython.viper` is machine code, `@jit` is plain bytecode, and an
`@inline` function is written in where it is called. docs/architecture.md lists what each may do.
"""

from array import array
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np

from .declare import ptr8, ptr32

Function = TypeVar("Function", bound=Callable[..., Any])

# What compiled code may call, and has yet to be told of: a name, its function, and numba's options.
UNANNOUNCED: list[tuple[Callable[..., Any], Callable[..., Any], dict[str, Any]]] = []

# Without its runtime numba cannot allocate, as on the board, and counts no references.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class Compiler:
    """A decorator whose compiled code is kept until the core or one of `packages` changes.

    Given Python's own arrays, as a board has, a function is interpreted. That spares small jobs
    the wait for numba.
    """

    def __init__(self, *packages: Path, **options: Any) -> None:
        self._packages, self._options = (Path(__file__).parent, *packages), _OPTIONS | options

    def __call__(self, function: Function) -> Function:
        entry: Callable[..., Any] | None = None

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal entry
            first = arguments[0][0] if type(arguments[0]) is tuple else arguments[0]
            if isinstance(first, (array, bytearray)):
                return function(*arguments)
            if entry is None or UNANNOUNCED:
                from .compiling import entry_to

                entry = entry_to(function, self._packages, self._options, UNANNOUNCED)
            return entry(*arguments)

        for cell in function.__closure__ or ():  # each loop that a factory makes has its own name
            function.__qualname__ += (
                f".{cell.cell_contents.__module__}.{cell.cell_contents.__name__}"
            )
        UNANNOUNCED.append((call, function, self._options))
        return cast(Function, call)


jit = Compiler()


class _MicroPython:
    viper = jit


micropython = _MicroPython()


def inline(function: Function) -> Function:
    """For a function of one expression. Called from Python, it is plain Python."""
    UNANNOUNCED.append((function, function, _OPTIONS))
    return function


def primitive(generate: Callable[..., Any]) -> Any:
    """A function for compiled code alone, whose `generate` is as for numba's `intrinsic`."""
    UNANNOUNCED.append((generate, generate, {}))
    return generate


def words(count: int) -> ptr32:
    return cast(ptr32, np.zeros(count, np.int32))


def octets(count: int) -> ptr8:
    return cast(ptr8, np.zeros(count, np.uint8))
