"""What the core's decorators mean on the host: numba.

The board gets `native_board.py` under this name, where `@micropython.viper` is machine code and
`@jit` is plain bytecode. docs/architecture.md lists what code under either may do.
"""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numba
import numpy as np
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])


class ptr32(Protocol):  # noqa: N801 (viper knows it by this name)
    """An array of 32-bit words, each from 0 to 2^30 - 1."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...


class Compiler:
    """A numba decorator whose cache is keyed on the core's source and on `sources`.

    numba's own key is the function's file alone, so it keeps stale code when a callee changes.
    """

    def __init__(self, sources: Iterable[Path | str] = (), **options: Any) -> None:
        digest = hashlib.sha256()
        for path in sorted({*Path(__file__).parent.glob("*.py"), *map(Path, sources)}):
            digest.update(path.read_bytes())
        self._folder = platformdirs.user_cache_path("trundle") / "numba" / digest.hexdigest()[:16]
        # Without its runtime numba cannot allocate, as on the board, and counts no references.
        self._options = {"nogil": True, "error_model": "numpy", "_nrt": False, **options}

    def __call__(self, function: Function) -> Function:
        settings = cast(Any, numba.config)
        theirs, settings.CACHE_DIR = settings.CACHE_DIR, str(self._folder)
        try:
            return cast(Function, numba.njit(cache=True, **self._options)(function))
        finally:
            settings.CACHE_DIR = theirs


class _MicroPython:
    viper = Compiler(forceinline=True)


micropython = _MicroPython()
jit = Compiler()
hot = _MicroPython.viper  # `jit`, for small glue that runs every slot or decision


def const(value: int) -> int:
    return value


def words(count: int) -> ptr32:
    return cast(ptr32, np.zeros(count, np.int32))
