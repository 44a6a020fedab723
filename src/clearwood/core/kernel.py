"""Numba compilation that costs nothing until a kernel is first called."""

import functools
import hashlib
import os
import threading
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any, TypeVar, cast, overload

from clearwood.core.progress import announce_compiling

F = TypeVar("F", bound=Callable[..., Any])

_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(*, allocates: bool = False, reorder: bool = False) -> Callable[[F], F]: ...
def kernel(function: Any = None, /, *, allocates: bool = False, reorder: bool = False) -> Any:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    Kernels run without reference counting, which makes them compile and run faster; one that
    creates arrays must say `allocates`. `reorder` lets sums be vectorised, which moves last digits.
    """
    options = {"_nrt": allocates, "fastmath": _fastmath(reorder), "cache": True}
    return _Kernel(function, options) if function else lambda later: _Kernel(later, options)


@overload
def inner(function: F, /) -> F: ...
@overload
def inner(*, inline: bool = False, reorder: bool = False) -> Callable[[F], F]: ...
def inner(function: Any = None, /, *, inline: bool = False, reorder: bool = False) -> Any:
    """Mark a function that kernels call. Called from Python, it runs as plain Python."""
    options = {
        "_nrt": False,
        "fastmath": _fastmath(reorder),
        "forceinline": inline,
        "no_cpython_wrapper": True,
    }
    return _Inner(function, options) if function else lambda later: _Inner(later, options)


def _fastmath(reorder: bool) -> set[str] | bool:
    return {"reassoc", "contract"} if reorder else False


class _Kernel:
    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = cast(FunctionType, function)
        self.options = options
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._dispatcher or self.dispatcher)(*arguments)

    def __reduce__(self) -> str:
        return self.function.__name__

    @property
    def dispatcher(self) -> Any:
        with _lock:
            if self._dispatcher is None:
                self._dispatcher = self._wrap()
        return self._dispatcher

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when it meets the kernel inside another."""
        return self.dispatcher._numba_type_

    def _wrap(self) -> Any:
        numba = _import_numba()
        # Numba's cache watches one file but is named after the function, so a digest in the name
        # makes it notice changes to callees and constants in other files.
        self.function.__qualname__ = f"{self.function.__name__}_{self.digest}"
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **self.options}
        try:
            return numba.njit(**options)(self.function)
        except RuntimeError:  # no cache folder is writable
            return numba.njit(**options | {"cache": False})(self.function)

    @functools.cached_property
    def digest(self) -> str:
        parts = [sorted((name, bool(value)) for name, value in self.options.items())]
        parts += self._ingredients(self.function.__code__)
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]

    def _ingredients(self, code: CodeType) -> list[Any]:
        parts: list[Any] = [code.co_code, code.co_names]
        for constant in code.co_consts:
            parts += self._ingredients(constant) if isinstance(constant, CodeType) else [constant]
        for value in map(self.function.__globals__.get, code.co_names):
            if isinstance(value, _Kernel) and value is not self:
                parts.append(value.digest)
            elif isinstance(value, int | float | tuple):
                parts.append(value)
        return parts


class _Inner(_Kernel):
    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)


@functools.cache
def _import_numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, event: object) -> None:
            announce_compiling()

        def on_end(self, event: object) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba
