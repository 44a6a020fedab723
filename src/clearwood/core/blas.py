"""Keeping NumPy's matrix library on one thread, so that our own threads and spans decide every sum."""

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class _Holders:
    """The limit is process-wide, so the first to enter sets it and the last to leave restores it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.count = 0
        self.before: list[int] = []


_holders = _Holders()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: vars(_holders).update(vars(_Holders())))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    with _holders.lock:
        if not _holders.count:
            _holders.before = [library.get_num_threads() for library in _libraries()]
            _set_threads([1] * len(_holders.before))
        _holders.count += 1
    try:
        yield
    finally:
        with _holders.lock:
            _holders.count -= 1
            if not _holders.count:
                _set_threads(_holders.before)


def _set_threads(counts: list[int]) -> None:
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)


@functools.cache
def _libraries() -> list[Any]:
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)
