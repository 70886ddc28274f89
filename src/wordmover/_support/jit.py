"""The decorators that every kernel uses.

Kernels are compiled without Numba's runtime: they allocate nothing and count no references, so callers hand
them their outputs and their workspace. They check no bounds. Each is compiled for the types of its first
call, and must always get those: C-contiguous arrays, writable or not.
"""

import gc
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import codegen, compiler, event

from wordmover._support.forks import no_fork
from wordmover._support.kernel_cache import KernelCache
from wordmover._support.progress import say

Function = TypeVar("Function", bound=Callable[..., Any])

if vars(numba.config)["DISABLE_JIT"]:
    raise ImportError(
        "wordmover cannot run with NUMBA_DISABLE_JIT set, since its kernels use vector instructions that "
        "Python has no form of. Unset it for this program."
    )

checks_types = False  # on every call; the tests set it
CACHES: dict[str, KernelCache] = {}  # of every kernel that has been imported
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def _sources_digest() -> str:
    """A change to any step or constant must reach the kernels that use it."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].glob("_*/**/*.py")):
        if path.parent.name == "kernels" or path.name == "jit.py":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def kernel(function: Function) -> Function:
    """Compile an entry point from Python. It releases the GIL, and is cached on disk where possible."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    name = f"{function.__module__.removeprefix('wordmover.')}.{function.__name__}"
    compiled._cache = CACHES[name] = KernelCache(name, _sources_digest())
    entries: dict[tuple[Any, ...], Any] = {}
    outlines: set[object] = set()

    def call(*arguments: Any) -> Any:
        # Finding the types would take longer than solving a pair of sentences.
        if checks_types or not entries:
            if (outline := _outline(arguments)) not in outlines:
                types = tuple(map(_type_of, arguments))
                entries[types] = entries.get(types) or _compile(compiled, types)
                outlines.add(outline)
            if len(entries) > 1:
                raise TypeError(
                    f"{function.__name__} was called with other types than before: {list(entries)}"
                )
        (entry,) = entries.values()
        return entry(*arguments)

    vars(call)["is_compiled"] = lambda: bool(entries) or CACHES[name].is_stored()
    return cast(Function, call)


def is_compiled(function: Callable[..., Any]) -> bool:
    """Whether a kernel's code is in this process or on disk."""
    return bool(vars(function)["is_compiled"]())


def _compile(dispatcher: Any, types: tuple[Any, ...]) -> Any:
    was_enabled = gc.isenabled()
    gc.disable()  # passes over the compiler's objects would take a tenth of its time
    try:
        with no_fork:  # Numba holds a lock, even to read its cache
            return dispatcher.compile(types)
    finally:
        if was_enabled:
            gc.enable()


def _outline(value: Any) -> object:
    """All that a value's Numba type depends on. It is found in a twentieth of the time."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.c_contiguous
    return (type(value), *map(_outline, value)) if isinstance(value, tuple) else type(value)


def _type_of(value: Any) -> Any:
    if isinstance(value, tuple):
        return numba.types.BaseTuple.from_types(list(map(_type_of, value)), type(value))
    kind = numba.typeof(value)
    return kind.copy(readonly=False) if isinstance(kind, numba.types.Array) else kind


class _StepLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """A step's LLVM code, which is only ever linked into a kernel.

    Numba would optimise and assemble every step with all that it calls, again at each level of nesting.
    That was more than half of the first run's time.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _StepCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def step(function: Function, forceinline: bool = False) -> Function:
    """Compile a part of a kernel."""
    options = {"no_cpython_wrapper": True, "pipeline_class": _StepCompiler, "forceinline": forceinline}
    compiled = numba.njit(**options, **_OPTIONS)(function)
    # Numba would compile it once more for each literal, such as 0, that it is called with.
    template = compiled.get_call_template
    compiled.get_call_template = lambda args, named: template(tuple(map(numba.types.unliteral, args)), named)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a part of a kernel that is too short or too hot to pay for a call."""
    return step(function, forceinline=True)


class _FirstCompileNotice(event.Listener):  # type: ignore[misc]
    said = False

    def on_start(self, started: Any) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("wordmover.")
        if ours and not self.said:
            self.said = True
            say("compiling for this processor, which happens once")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompileNotice())
