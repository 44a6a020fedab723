"""Reaching a Dask cluster, and adding up a result from all of a table's partitions on it."""

import functools
import importlib.util
import logging
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from clearwood.core.errors import ClearwoodError, ClearwoodWarning, SettingError
from clearwood.core.threads import spans, thread_count, thread_limit

T = TypeVar("T")

LOCAL = "local"
LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 5
# How many results one task merges, and so holds at once.
FAN_IN = 4


def require_dask() -> None:
    if not all(map(importlib.util.find_spec, ("dask", "distributed"))):
        raise ClearwoodError(
            "Working on partitions needs Dask. Install it with `pip install 'clearwood[dask]'`, "
            "or learn from fewer rows with --sample ROWS."
        )


@contextmanager
def connected(scheduler: Any = None) -> Iterator[Any]:
    """A client of the scheduler at this address. Without one, the current client or else a local cluster."""
    require_dask()
    from distributed import Client, KilledWorker
    from distributed.client import FutureCancelledError
    from distributed.comm import CommClosedError

    client = _current_client() if scheduler is None else scheduler
    try:
        if isinstance(client, Client):
            yield client
        else:
            with _local_client() if client in (None, LOCAL) else _remote_client(client) as client:
                yield client
    except KilledWorker as error:
        raise ClearwoodError(
            "Workers kept dying on one task, most likely for lack of memory. "
            "Give each more memory or fewer threads, or make the partitions smaller."
        ) from error
    except (FutureCancelledError, CommClosedError) as error:
        raise ClearwoodError(
            "The Dask scheduler went away or cancelled the work. Check it, and try again."
        ) from error


def _current_client() -> Any:
    """The client that the user opened, or the address in Dask's own configuration."""
    import dask
    from distributed import Client

    try:
        return Client.current()
    except ValueError:
        return dask.config.get("scheduler-address", None)


@contextmanager
def _local_client() -> Iterator[Any]:
    """Kernels release the GIL, so threads will do, and a script needs no guard against being imported."""
    from distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=1,
        threads_per_worker=thread_count(),
        processes=False,
        memory_limit=0,  # the worker would count the caller's memory as its own, and pause
        protocol="tcp",
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        worker_dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
        silence_logs=logging.CRITICAL,  # a task's error reaches the caller, who reports it once
    )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


def _remote_client(address: str) -> Any:
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(
            f"No Dask scheduler answers at {address}. Check the address, which looks like "
            f"tcp://HOST:8786, or use --scheduler {LOCAL}."
        ) from error
    if not client.nthreads():
        message = f"The scheduler at {address} has no workers yet. Waiting for one."
        warnings.warn(message, ClearwoodWarning, stacklevel=2)
    return client


def task(function: Callable[..., Any], *inputs: Any) -> Any:
    """A lazy call on a worker. What a `partial` holds reaches it untouched by Dask."""
    from dask import delayed

    name = getattr(function, "func", function).__name__.strip("_")
    call = delayed(functools.partial(_on_one_thread, function), pure=False, traverse=False)
    return call(*inputs, dask_key_name=f"{name}-{uuid.uuid4().hex}")


def added_up(
    client: Any,
    parts: Sequence[Any],
    summarise: Callable[[Any], Any],
    merge: Callable[[T, T], T],
    finish: Callable[[T], Any] | None = None,
) -> Any:
    """Merge the parts' summaries, and `finish` the result where it lies.

    The order of merging is fixed, so neither the number of workers nor the loss of one changes a digit.
    """
    results = [task(summarise, part) for part in parts]
    while len(results) > FAN_IN:
        merging = functools.partial(_merge, merge, None)
        results = [task(merging, *results[group]) for group in spans(len(results), FAN_IN)]
    last = task(functools.partial(_merge, merge, finish), *results)
    return client.compute(last, optimize_graph=False).result()


def _merge(merge: Callable[[T, T], T], finish: Callable[[T], Any] | None, *summaries: T | None) -> Any:
    """A part with no rows has the summary None."""
    present = [summary for summary in summaries if summary is not None]
    if not present:
        return None
    merged = functools.reduce(merge, present)
    return finish(merged) if finish else merged


def _on_one_thread(function: Callable[..., T], *inputs: Any) -> T:
    with thread_limit(1):
        return function(*inputs)
