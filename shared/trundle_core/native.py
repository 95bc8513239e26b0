"""What the core's decorators mean on the host: numba.

The board gets `native_board.py` under this name, where `@micropython.viper` is machine code and
`@jit` is plain bytecode. docs/architecture.md lists what code under either may do.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class ptr32(Protocol):  # noqa: N801 (viper knows it by this name)
    """An array of 32-bit words, each from 0 to 2^30 - 1."""

    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...
    def __len__(self) -> int: ...


class _Cache(FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        self._key = key

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # If our folder is read-only numba chooses another, whose name lacks the key.
        return self._key, super()._index_key(signature, codegen)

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
        dispatcher = numba.njit(**self._options)(function)
        try:
            with suppress(RuntimeError):  # there is nowhere at all to write
                dispatcher._cache = _Cache(function, self._folder.name)
        finally:
            settings.CACHE_DIR = theirs
        return cast(Function, dispatcher)


class _MicroPython:
    viper = Compiler(forceinline=True)


micropython = _MicroPython()
jit = Compiler()
hot = _MicroPython.viper  # `jit`, for small glue that runs every slot or decision


def const(value: int) -> int:
    return value


def words(count: int) -> ptr32:
    return cast(ptr32, np.zeros(count, np.int32))
