"""Every learner and estimator, found by name so that a new one is tested without being listed here."""

import functools
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pytest

import clearwood
from clearwood.core import names

ESTIMATORS = {
    name: public for name in clearwood.__all__ if hasattr(public := getattr(clearwood, name), "learner_class")
}


def _all_learners():
    found = {}
    for name in names.LEARNERS:
        for task, owner in names.learner_classes(name).items():
            found[name if task == "classification" else f"{name}-regression"] = owner
    found |= {name: names.resolve(path) for name, path in names.CLUSTER_METHODS.items()}
    unnamed = {
        name: e.learner_class for name, e in ESTIMATORS.items() if e.learner_class not in found.values()
    }
    return {name: owner() for name, owner in (found | unnamed).items()}


LEARNERS = _all_learners()
SUPERVISED = [name for name, learner in LEARNERS.items() if learner.task]
CLASSIFIERS = [name for name in SUPERVISED if LEARNERS[name].task == "classification"]


def each(chosen):
    """Run a test once for each of the named learners."""
    return pytest.mark.parametrize("learner", [pytest.param(LEARNERS[name], id=name) for name in chosen])


def fit(learner, X, y=None, weights=None):
    return learner.fit(learner.prepare(X, y if learner.task else None, weights))


def scores(model, X):
    return model.scores(model.conform(X))


def assert_same_answers(model, X, other, other_X=None):
    other_X = X if other_X is None else other_X
    np.testing.assert_array_equal(model.predict(X), other.predict(other_X))
    np.testing.assert_allclose(scores(model, X), scores(other, other_X), rtol=1e-9, atol=1e-12)


def mixed_table(seed, n_rows, colours=("blue", "green", "red")):
    """Numbers, categories, booleans and dates, with gaps."""
    random = np.random.default_rng(seed)

    def gappy(values):
        return pa.array(values, mask=random.random(n_rows) < 0.1)

    return pa.table(
        {
            "size": gappy(random.normal(size=n_rows).round(2)),
            "visits": random.integers(0, 30, n_rows),
            "colour": gappy(random.choice(colours, n_rows).tolist()),
            "member": random.random(n_rows) < 0.5,
            "joined": gappy([date(2024, 1, 1) + timedelta(int(n)) for n in random.integers(0, 300, n_rows)]),
        }
    )


def target_for(learner, table):
    """Three classes or a number, which depend on most columns of a mixed table."""
    size, visits, colour, member = (table[name].to_numpy(False) for name in table.column_names[:4])
    signal = np.nan_to_num(size, nan=0.5) + visits / 15 + 2 * (colour == "red") - member
    if learner.task == "regression":
        return signal.round(3)
    return np.array(["low", "mid", "top"], object)[np.digitize(signal, [0.5, 1.8])]


TRAINING = mixed_table(0, 80)
NEW = mixed_table(1, 40, ("blue", "green", "red", "violet"))


@functools.cache
def fitted(learner):
    return fit(learner, TRAINING, target_for(learner, TRAINING))
