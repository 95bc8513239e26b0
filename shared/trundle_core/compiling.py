"""All of our dealings with numba's insides: its cache, and compiling no more than it must."""

import gc
import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import lower_builtin, overload, type_callable

# numba's passes for what our code does not use, such as unrolling and whole-array arithmetic.
_NEEDLESS = {
    "NopythonRewrites",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "DumpParforDiagnostics",
}

_lock = threading.Lock()
_entries: dict[Callable[..., Any], Any] = {}
_log = logging.getLogger("trundle.compiling")


class _Cache(FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any], key: str) -> None:
        super().__init__(function)
        self._key = key

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # numba's own key would pickle a closure's functions, which differ in every process.
        return self._key, signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = None
        try:
            found = super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
        if found is None:
            _log.info("Compiling for this computer. That is needed only once.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _Draft(JITCodeLibrary):  # type: ignore[misc]
    """A function that only other compiled code calls, so it needs no machine code of its own."""

    def _optimize_functions(self, _module: Any) -> None:
        pass

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Plain(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.passes = [each for each in passes.passes if each[0].__name__ not in _NEEDLESS]
        passes.finalize()
        return [passes]


class _Drafting(_Plain):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        state = self.state
        state.library = _Draft(state.targetctx.codegen(), "draft")
        # numba tells functions apart by their entries from Python, for which any built-in will do.
        state.targetctx = state.targetctx.subtarget(get_executable=lambda *_: [None].append)


class _Finishing(_Plain):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.flags.noalias = True  # no array that we pass overlaps another

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """numba makes millions of small objects, and collecting them as it goes is slow."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


def entry_to(
    function: Callable[..., Any],
    packages: tuple[Path, ...],
    options: dict[str, Any],
    unannounced: list[Any],
) -> Any:
    """What Python calls. numba's own cache would keep stale code when a callee's file changes."""
    with _lock:
        while unannounced:
            _announce(*unannounced.pop())
        if function not in _entries:
            folder = platformdirs.user_cache_path("trundle") / "numba" / _digest(*packages)
            settings = cast(Any, numba.config)
            theirs, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
            _entries[function] = numba.njit(pipeline_class=_Finishing, **options)(function)
            try:
                with suppress(RuntimeError):  # there is nowhere at all to write
                    _entries[function]._cache = _Cache(function, folder.name)
            finally:
                settings.CACHE_DIR = theirs
        return _entries[function]


def _announce(
    name: Callable[..., Any], function: Callable[..., Any], options: dict[str, Any]
) -> None:
    if options:
        drafted = {**options, "pipeline_class": _Drafting}
        overload(name, jit_options=drafted, strict=False)(lambda *_: function)
        return
    type_callable(name)(lambda _: wraps(function)(lambda *kinds: function(*kinds)[0]))
    lower_builtin(name, numba.types.VarArg(numba.types.Any))(
        lambda *given: function(*given[2].args)[1](*given)
    )


@cache
def _digest(*packages: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for package in packages for path in package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
