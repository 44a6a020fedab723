"""Nearest neighbours beside scikit-learn, scikit-learn-intelex and FAISS's exact index."""

import numpy as np
import pandas as pd
from sklearn import neighbors
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.harness import race
from benchmarks.tables import flights, numbers
from clearwood import KNeighborsClassifier

ROWS, QUERIES, K = 100_000, 5_000, 5


def _split(X, y, n_queries):
    return np.ascontiguousarray(X[n_queries:]), y[n_queries:], np.ascontiguousarray(X[:n_queries])


def _job(estimator, X, y, queries):
    return lambda: estimator.fit(X, y).predict(queries)


def _faiss(X, queries):
    """Search only, on rows already in single precision."""
    import faiss

    rows, asked = X.astype(np.float32), queries.astype(np.float32)

    def search():
        index = faiss.IndexFlatL2(X.shape[1])
        index.add(rows)
        return index.search(asked, K)

    return search


def time_fit_and_query():
    from sklearnex.neighbors import KNeighborsClassifier as Intel

    for n_columns in (3, 16, 128):
        data = X, y, queries = _split(*numbers(ROWS + QUERIES, n_columns), QUERIES)
        ours, theirs = KNeighborsClassifier(scale=None), neighbors.KNeighborsClassifier(n_jobs=-1)
        same = [each.fit(X, y).kneighbors(queries[:200])[1] for each in (ours, theirs)]
        assert np.array_equal(*same)
        peers = {
            "scikit-learn": _job(theirs, *data),
            "intelex": _job(Intel(n_jobs=-1), *data),
            "FAISS": _faiss(X, queries),
        }
        race(f"{ROWS:,} x {n_columns}, {QUERIES:,} queries", _job(ours, *data), peers)


def time_shapes():
    random = np.random.default_rng(0)
    X, y = numbers(21_000, 12)
    tables = {
        "200 rows": (*numbers(400, 10), 200, {}),
        "2,000,000 rows": (random.normal(size=(2_005_000, 4)), random.integers(2, size=2_005_000), 5000, {}),
        "5,000 columns": (random.normal(size=(2500, 5000)), y[:2500], 500, {}),
        "200 classes": (X, random.integers(200, size=len(X)), 1000, {}),
        "sorted": (
            np.sort(X, axis=0)[np.r_[: len(X) : 21, : len(X)]],
            np.append(y[:1000], y),
            1000,
            {},
        ),
        "mostly constant": (X * (random.random(X.shape) < 0.03), y, 1000, {}),
        "200 neighbours": (X, y, 1000, {"n_neighbors": 200}),
        "Manhattan": (X, y, 1000, {"p": 1}),
        "Manhattan, 128 columns": (*numbers(11_000, 128), 1000, {"p": 1}),
        "p = 3": (X, y, 200, {"p": 3}),
    }
    for title, (cells, labels, n_queries, settings) in tables.items():
        data = _split(cells, labels, n_queries)
        peer = _job(neighbors.KNeighborsClassifier(n_jobs=-1, **settings), *data)
        race(title, _job(KNeighborsClassifier(scale=None, **settings), *data), {"scikit-learn": peer})


def time_frames():
    X, y = flights()
    X, y = X[::4], y[::4].to_numpy()
    numeric = X.select_dtypes("number").columns
    holed = X.assign(**{c: X[c].mask(np.random.default_rng(i).random(len(X)) < 0.6) for i, c in enumerate(X)})
    prepare = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), numeric),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    pipeline = make_pipeline(prepare, neighbors.KNeighborsClassifier(n_jobs=-1))
    for title, frame in {"flights": X, "flights with 60% gaps": holed}.items():
        data = frame[2000:], y[2000:], frame[:2000]
        race(title, _job(KNeighborsClassifier(), *data), {"scikit-learn pipeline": _job(pipeline, *data)})


def time_many_categories():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"shop": random.integers(50_000, size=ROWS).astype(str), "x": random.normal(size=ROWS)}
    )
    y = random.integers(2, size=ROWS)
    for title, columns in {"and a number": ["shop", "x"], "alone, so that all rows tie": ["shop"]}.items():
        prepare = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder=StandardScaler()
        )
        pipeline = make_pipeline(prepare, neighbors.KNeighborsClassifier(n_jobs=-1))
        data = frame[columns][300:], y[300:], frame[columns][:300]
        peers = {"scikit-learn pipeline": _job(pipeline, *data)}
        race(f"50,000 categories {title}", _job(KNeighborsClassifier(), *data), peers)


def time_one_row():
    for n_columns in (3, 16):
        X, y, query = _split(*numbers(ROWS + QUERIES, n_columns), 1)
        ours, theirs = KNeighborsClassifier().fit(X, y), neighbors.KNeighborsClassifier().fit(X, y)
        race(
            f"one row, {n_columns} columns",
            lambda: ours.predict(query),  # noqa: B023
            {"scikit-learn": lambda: theirs.predict(query)},  # noqa: B023
        )
