"""Hierarchical clustering beside fastcluster, quitefastmst and scikit-learn."""

import subprocess
import sys
import time

import numpy as np
from sklearn.cluster import AgglomerativeClustering

from benchmarks.harness import race
from benchmarks.tables import numbers
from clearwood import HierarchicalClustering

LINKAGES = ("single", "ward", "complete", "average")
# VmHWM is the peak of this process alone; getrusage would report the parent's too.
LARGE_FIT = """
import re, sys
from benchmarks.time_hierarchical import fit, numbers
fit(numbers(200_000, 8)[0], sys.argv[1])
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def fit(X, linkage):
    return HierarchicalClustering(4, linkage=linkage, scale=None).fit(X).linkage_matrix_


def time_linkages():
    import fastcluster

    X = np.ascontiguousarray(numbers(20_000, 8)[0])
    for linkage in LINKAGES:
        # fastcluster's matrix-free routine is its faster one, for the linkages that it covers.
        peer = fastcluster.linkage_vector if linkage in LINKAGES[:2] else fastcluster.linkage
        expected, taken = _once(peer, X, linkage)
        assert np.allclose(fit(X, linkage), expected)
        peers = {"fastcluster": taken}
        race(f"{linkage}, 20,000 x 8", lambda: fit(X, linkage), peers)  # noqa: B023


def time_large():
    from quitefastmst import mst_euclid

    X = np.ascontiguousarray(numbers(200_000, 8)[0])
    expected, taken = _once(mst_euclid, X)
    assert np.allclose(fit(X, "single")[:, 2], expected[0])
    race("single, 200,000 x 8", lambda: fit(X, "single"), {"quitefastmst": taken})
    race("ward, 200,000 x 8", lambda: fit(X, "ward"), {})
    for linkage in LINKAGES[:2]:
        kilobytes = int(subprocess.check_output([sys.executable, "-c", LARGE_FIT, linkage]))
        print(f"{linkage}, 200,000 x 8: the whole process peaks at {kilobytes / 1024:.0f} MB")


def time_shapes():
    random = np.random.default_rng(0)
    X = numbers(5000, 8)[0]
    tables = {
        "200 rows": X[:200],
        "2,000 rows": X[:2000],
        "128 columns": numbers(4000, 128)[0],
        "5,000 columns": random.normal(size=(500, 5000)),
        "sorted": np.sort(X, axis=0),
        "mostly constant": X * (random.random(X.shape) < 0.1),
        "one long chain": np.arange(5000.0)[:, None] ** 2,
    }
    for title, table in tables.items():
        for linkage in LINKAGES:
            peers = {"scikit-learn": _once(AgglomerativeClustering(4, linkage=linkage).fit, table)[1]}
            race(f"{linkage}, {title}", lambda: fit(table, linkage), peers)  # noqa: B023


def _once(peer, X, *arguments):
    """A peer's result and its seconds: the best of as many runs as begin within a second."""
    times = []
    while sum(times) < 1 and len(times) < 3:
        started = time.perf_counter()
        result = peer(X, *arguments)
        times.append(time.perf_counter() - started)
    return result, min(times)
