import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def mixed():
    """A table with every kind of column, gaps, and three noisy classes."""

    def make(seed, n_rows=300):
        random = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "size": random.normal(size=n_rows),
                "count": random.integers(0, 6, n_rows).astype(float),
                "colour": random.choice(list("abcde"), n_rows).astype(object),
                "flag": random.random(n_rows) < 0.5,
                "grade": pd.Categorical(random.choice(list("xyz"), n_rows), list("zxy"), ordered=True),
                "day": np.datetime64("2024-01-01") + random.integers(0, 300, n_rows),
            }
        )
        signal = X["size"] + X.colour.isin(["a", "d"]) + (X.grade == "y") - (X["count"] > 3)
        y = np.digitize(signal + random.normal(0, 0.3, n_rows), [0, 1])
        for name in ("size", "colour", "grade"):
            X.loc[random.random(n_rows) < 0.1, name] = None
        return X, y

    return make


@pytest.fixture
def strange(mixed):
    """Rows with new categories and with gaps where training had none."""
    X, _ = mixed(99, 700)
    X.loc[::7, "colour"], X.loc[::5, "count"], X.loc[::11, "size"] = "violet", np.nan, -np.inf
    return X


@pytest.fixture
def plain_deciders():
    def deciders(model, X):
        table = model.conform(X)
        found = np.full(len(table), model.size - 1)
        for index, rule in reversed(list(enumerate(model.rules))):
            tests = [c.matches(table.values(c.column), model.schema[c.column]) for c in rule]
            found[np.logical_and.reduce([np.ones(len(table), bool), *tests])] = index
        return found

    return deciders
