"""k-means beside scikit-learn, scikit-learn-intelex and FAISS."""

import functools

import numpy as np
from sklearn import cluster

from benchmarks.harness import race, seconds
from clearwood import KMeans


def blobs(n_rows, n_columns, n_groups, apart):
    """Groups of unit spread, whose centres have the spread `apart`."""
    random = np.random.default_rng(0)
    centres = apart * random.normal(size=(n_groups, n_columns))
    return centres[random.integers(n_groups, size=n_rows)] + random.normal(size=(n_rows, n_columns))


def converge(n_rows, n_columns, n_clusters, apart, start="rows"):
    """From the same centres to the default tolerance. FAISS has none, and runs as many iterations."""
    import faiss
    from sklearnex import cluster as intelex

    X = blobs(n_rows, n_columns, n_clusters, apart)
    single = X.astype(np.float32)
    init = (
        X[:n_clusters]
        if start == "rows"
        else cluster.kmeans_plusplus(X[:20_000], n_clusters, random_state=0)[0]
    )
    ours = KMeans(n_clusters, init=init, scale=None).fit(X)
    theirs = cluster.KMeans(n_clusters, init=init)
    peers = {
        "scikit-learn": lambda: theirs.fit(X),
        "intelex": lambda: intelex.KMeans(n_clusters, init=init, n_init=1).fit(X),
        "intelex float32": lambda: intelex.KMeans(n_clusters, init=init, n_init=1).fit(single),
        "FAISS": lambda: faiss.Kmeans(
            n_columns, n_clusters, niter=ours.n_iter_, max_points_per_centroid=n_rows
        ).train(single, init_centroids=init.astype(np.float32)),
    }
    title = f"{n_rows} x {n_columns}, k={n_clusters}, {apart} apart, from {start}, {ours.n_iter_} iterations"
    race(title, lambda: ours.fit(X), {name: seconds(peer, budget=0.3) for name, peer in peers.items()})
    print(f"  labels that differ from scikit-learn's: {(ours.labels_ != theirs.labels_).sum()}")


def time_narrow():
    converge(500_000, 16, 32, 10, "k-means++")
    converge(500_000, 16, 32, 10)


def time_wide():
    converge(250_000, 64, 128, 10, "k-means++")
    converge(250_000, 64, 128, 10)


def time_overlapping():
    converge(500_000, 16, 32, 1)
    converge(250_000, 64, 128, 0.5)


def time_shapes():
    """Each library's own start, and assigning rows."""
    for n_rows, n_columns, n_clusters in [(200, 4, 3), (10_000, 20, 8), (2_000_000, 8, 8), (2000, 5000, 8)]:
        X = blobs(n_rows, n_columns, n_clusters, 3)
        ours, theirs = KMeans(n_clusters, n_init=1, scale=None), cluster.KMeans(n_clusters, random_state=0)
        for job, rows in [("fit", X), ("predict", X), ("predict", X[:1]), ("transform", X)]:
            own, peer = (functools.partial(getattr(estimator, job), rows) for estimator in (ours, theirs))
            race(f"{job} {len(rows)} x {n_columns}, k={n_clusters}", own, {"scikit-learn": peer})
