"""Running the folds of an evaluation on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clearwood.distributed.cluster import connected, task
from clearwood.evaluation.folds import Fold, Map
from clearwood.evaluation.rows import Rows


def cluster_map(scheduler: Any = None) -> Map:
    """The `map` that makes `evaluate`, `compare`, `tune` and `curve` run their folds on a cluster.

    `scheduler` is an address or a client. By default it is the current client, or else a local cluster.
    """
    return partial(_run_folds, scheduler)


def _run_folds(scheduler: Any, run: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
    with connected(scheduler) as client:
        # The table travels apart from the jobs, once, and as a task, so that a lost copy is sent again.
        tables = {rows for job in jobs for rows in (job.fold.rows, job.fold.tested)}
        sent = {rows: task(partial(_itself, rows)) for rows in tables}
        tasks = [
            task(
                partial(_run_on, run, replace(job, fold=None), job.fold.split),
                sent[job.fold.rows],
                sent[job.fold.tested],
            )
            for job in jobs
        ]
        for future in client.compute(tasks, optimize_graph=False):
            yield future.result()


def _itself(rows: Rows) -> Rows:
    return rows


def _run_on(run: Callable[[Any], Any], job: Any, split: Any, rows: Rows, tested: Rows) -> Any:
    return run(replace(job, fold=Fold(rows, tested, split)))
