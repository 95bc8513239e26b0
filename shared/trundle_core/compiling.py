"""All of our dealings with numba's insides: its cache, and compiling no more than it must."""

import gc
import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags, compile_extra
from numba.core.registry import cpu_target
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

# numba's other passes are for what our code does not use, such as closures and `with`.
_PASSES = {
    "TranslateByteCode",
    "FixupArgs",
    "IRProcessing",
    "GenericRewrites",
    "ReconstructSSA",
    "NopythonTypeInference",
    "PreLowerStripPhis",
    "AnnotateTypes",
    "NativeLowering",
    "NoPythonBackend",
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
            _log.info("Compiling for this computer. Each kind of job needs that only once.")
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


class _Library(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, _module: Any) -> None:
        pass


class _Draft(_Library):
    """A function that only other compiled code calls, so it needs no machine code of its own."""

    def finalize(self) -> None:
        self._finalized = True


class _Whole(_Library):
    """A function that Python calls, with all that it calls in turn, optimised together and once."""

    def add_linking_library(self, library: Any) -> None:
        if library not in self._linking_libraries:
            super().add_linking_library(library)
            for further in library._linking_libraries * isinstance(library, _Draft):
                self.add_linking_library(further)

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage.name == "linkonce_odr":
                function.linkage = "internal"  # so that what is called from one place is inlined
        # The higher levels take longer, and hardly make our code quicker.
        passes, builder = self._codegen._module_pass_manager(opt=1, loop_vectorize=False)
        passes.run(self._final_module, builder)


class _Remembering:
    """numba's typing context, which would try dozens of templates again at each `+`."""

    def __getattr__(self, name: str) -> Any:
        return getattr(cpu_target.typing_context, name)

    def resolve_function_type(self, function: Any, arguments: Any, named: Any) -> Any:
        return _signature(function, tuple(arguments), tuple(dict(named).items()))


@cache
def _signature(function: Any, arguments: Any, named: Any) -> Any:
    return cpu_target.typing_context.resolve_function_type(function, arguments, dict(named))


class _Drafting(Compiler):  # type: ignore[misc]
    library: type[_Library] = _Draft

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.typingctx = _Remembering()
        self.state.library = self.library(self.state.targetctx.codegen(), "trundle")

    def define_pipelines(self) -> list[Any]:
        (passes,) = super().define_pipelines()
        passes.passes = [each for each in passes.passes if each[0].__name__ in _PASSES]
        passes.finalize()
        return [passes]


class _Finishing(_Drafting):
    library = _Whole

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library.enable_object_caching()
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
    """Teach numba to call `name`. With no options, `function` is a primitive's generator."""
    typed = cache(partial(_drafted, function, options) if options else function)

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = name

        def generic(self, given: Any, _named: Any) -> Any:
            kinds = tuple(map(_widened, given))
            return typed(*kinds)[0](*kinds)

    infer_global(name, numba.types.Function(Template))
    lower_builtin(name, numba.types.VarArg(numba.types.Any))(
        lambda *given: typed(*given[2].args)[1](*given)
    )


def _widened(kind: Any) -> Any:
    """Or a function would be compiled again for each constant and width that it is given."""
    kind = numba.types.unliteral(kind)
    return numba.int64 if isinstance(kind, numba.types.Integer) and kind.signed else kind


def _drafted(function: Callable[..., Any], options: dict[str, Any], *kinds: Any) -> Any:
    """What it returns, and how to call it."""
    flags = cpu_target.options.parse_as_flags(Flags(), {**options, "no_cpython_wrapper": True})
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    with ConfigStack().enter(flags):
        draft = compile_extra(*contexts, function, kinds, None, flags, {}, pipeline_class=_Drafting)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        context.add_linking_libs([draft.library])
        return context.call_internal(builder, draft.fndesc, signature, given)

    return draft.signature.return_type, generate


@cache
def _digest(*packages: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for package in packages for path in package.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
