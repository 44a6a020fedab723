"""Running the folds of an evaluation on a cluster."""

import io
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from clearwood.distributed.cluster import connected, task
from clearwood.evaluation.folds import Map


def cluster_map(scheduler: Any = None) -> Map:
    """The `map` that makes `evaluate`, `compare`, `tune` and `curve` run their folds on a cluster.

    `scheduler` is an address or a client. By default it is the current client, or else a local cluster.
    """
    return partial(_run_folds, scheduler)


def _run_folds(scheduler: Any, run: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
    """The table travels apart from the jobs, once, and as a task, so that a lost copy is made again."""
    tables = {rows for job in jobs for rows in (job.fold.rows, job.fold.tested)}
    shared = [part for rows in tables for part in (rows, rows.data.whole, rows.frame) if part is not None]
    with connected(scheduler) as client:
        sent = task(partial(list, shared))
        tasks = [task(partial(_run_fold, run, _pickled_without(shared, job)), sent) for job in jobs]
        with warnings.catch_warnings():  # Dask would advise against sending the table, which is the point
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = client.compute(tasks, optimize_graph=False)
        for future in futures:
            yield future.result()


def _pickled_without(shared: list[Any], job: Any) -> bytes:
    import cloudpickle

    places = {id(part): place for place, part in enumerate(shared)}

    class Pickler(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return places.get(id(part))

    Pickler(content := io.BytesIO()).dump(job)
    return content.getvalue()


def _run_fold(run: Callable[[Any], Any], job: bytes, shared: list[Any]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, place: int) -> Any:
            return shared[place]

    return run(Unpickler(io.BytesIO(job)).load())
