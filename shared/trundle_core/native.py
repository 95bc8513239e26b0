"""What the core's decorators mean on the host: numba.

On a board, `@micropython.viper` is machine code, `@jit` and `@hot` are plain bytecode, and an
`@inline` function is written in where it is called. docs/architecture.md lists what each may do.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numba.extending import overload, register_jitable

from .declare import ptr8, ptr32

Function = TypeVar("Function", bound=Callable[..., Any])


class _Cache(FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        self._key = key

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba's own key would pickle a closure's functions, which differ in every process.
        return self._key, signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


@cache
def _digest(*packages: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for package in packages for path in package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Compiler:
    """A numba decorator whose cache is keyed on all the source of the core and of `packages`.

    numba's own key is the function's file alone, so it keeps stale code when a callee changes.
    """

    def __init__(self, *packages: Path, **options: Any) -> None:
        key = _digest(Path(__file__).parent, *packages)
        self._folder = platformdirs.user_cache_path("trundle") / "numba" / key
        # Without its runtime numba cannot allocate, as on the board, and counts no references.
        self._options = {"nogil": True, "error_model": "numpy", "_nrt": False, **options}

    def __call__(self, function: Function) -> Function:
        settings = cast(Any, numba.config)
        theirs, settings.CACHE_DIR = settings.CACHE_DIR, str(self._folder)
        for cell in function.__closure__ or ():  # each loop that a factory makes has its own files
            function.__qualname__ += (
                f".{cell.cell_contents.__module__}.{cell.cell_contents.__name__}"
            )
        dispatcher = numba.njit(**self._options)(function)
        try:
            with suppress(RuntimeError):  # there is nowhere at all to write
                dispatcher._cache = _Cache(function, self._folder.name)
        finally:
            settings.CACHE_DIR = theirs

        @wraps(function)
        def call(*arguments: Any) -> Any:
            return dispatcher(*arguments)

        # Compiled callers get a copy with no entry from Python, which takes far less compiling.
        overload(call, jit_options=self._options, strict=False)(lambda *_: function)
        return cast(Function, call)


class _MicroPython:
    viper = Compiler(forceinline=True)


micropython = _MicroPython()
jit = Compiler()
hot = _MicroPython.viper  # `jit`, for small glue that runs every slot or decision


def inline(function: Function) -> Function:
    """For a function of one expression. Called from Python, it is plain Python."""
    return cast(
        Function, register_jitable(forceinline=True, error_model="numpy", _nrt=False)(function)
    )


def words(count: int) -> ptr32:
    return cast(ptr32, np.zeros(count, np.int32))


def octets(count: int) -> ptr8:
    return cast(ptr8, np.zeros(count, np.uint8))
