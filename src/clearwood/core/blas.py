"""Limiting the threads of the matrix libraries, whose one setting serves the whole process."""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any


class _Holders:
    """The lowest limit that anyone holds applies, and the last to leave restores the libraries."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.limits: list[int] = []
        self.before: list[tuple[Any, int]] = []

    def apply(self) -> None:
        for library, count in self.before:
            library.set_num_threads(min([count, *self.limits]))


_holders = _Holders()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_holders, "lock", threading.Lock()))


@contextmanager
def blas_threads(limit: int) -> Iterator[None]:
    with _holders.lock:
        if not _holders.limits:
            libraries = (pool for pool in thread_pools().lib_controllers if pool.user_api == "blas")
            _holders.before = [(library, library.get_num_threads()) for library in libraries]
        _holders.limits.append(limit)
        _holders.apply()
    try:
        yield
    finally:
        with _holders.lock:
            _holders.limits.remove(limit)
            _holders.apply()


def single_threaded_blas() -> AbstractContextManager[None]:
    """Inside, our own threads and spans decide the order of every sum."""
    return blas_threads(1)


def thread_pools() -> Any:
    """Finding the libraries takes milliseconds, so it is done again only after new imports."""
    return _find_pools(len(sys.modules))


@functools.lru_cache(1)
def _find_pools(n_modules: int) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
