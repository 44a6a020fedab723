"""C4.5 beside J48 and C5.0, each classic setting beside the plain tree, and model trees beside M5P."""

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.harness import race, seconds
from benchmarks.outside_peers import outside_seconds
from benchmarks.tables import SUITE, awkward_tables, named_table, suite_folds, suite_names, suite_table
from clearwood import C45Classifier, ModelTreeRegressor, TreeClassifier

VARIATIONS = [
    {"criterion": "gini"},
    {"criterion": "gain_ratio"},
    {"category_test": "multiway"},
    {"category_test": "one_vs_rest"},
    {"gaps": "own_value"},
    {"gaps": "commonest"},
    {"gaps": "class_commonest"},
    {"gaps": "fractional"},
    {"column_costs": {0: 5}},
    {"stop": "chi_squared"},
    {"stop": "description_length"},
    {"prune": "reduced_error"},
    {"prune": "minimal_error"},
    {"prune": "pessimistic"},
    {"prune": "cost_complexity", "ccp_alpha": 1e-4},
    {"criterion": "gain_ratio", "category_test": "multiway", "gaps": "fractional", "prune": "pessimistic"},
]


def time_c45():
    for name in ("adult", "letter", "flights"):
        X, y = named_table(name)
        race(
            f"C4.5 on {name}",
            lambda X=X, y=y: C45Classifier().fit(X, y),
            outside_seconds(["J48", "C5.0"], X, y, limit=30),
        )


def time_settings():
    """How many times as long as the plain tree each takes."""
    plain, times = {"search": "greedy", "prune": None}, {}
    for name in ("credit-g", "adult", "letter", "flights", "100000x20"):
        X, y = named_table(name)
        trees = {"plain": TreeClassifier(**plain), "C4.5": C45Classifier()}
        trees |= {" ".join(map(str, given.values())): TreeClassifier(**plain | given) for given in VARIATIONS}
        for tree in trees.values():
            tree.fit(X[:200], y[:200])  # compile
        times[name] = {
            label: seconds(lambda tree=tree, X=X, y=y: tree.fit(X, y), budget=0.1)
            for label, tree in trees.items()
        }
    table = pd.DataFrame(times)
    print("The plain tree's seconds:", table.loc["plain"].round(4).to_dict())
    print((table / table.loc["plain"]).round(1).to_string())


def time_shapes():
    """C4.5 beside scikit-learn's tree on tables of awkward shapes."""
    for title, X, y in awkward_tables(largest=False):
        ours, peer = C45Classifier(), DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2)
        _race_both(title, ours, peer, X, y)


def time_model_tree():
    for name in ("concrete", "california", "diamonds"):
        X, y = suite_table(name)
        peers = outside_seconds(["M5P"], X, y)
        race(f"Model tree on {name}", lambda X=X, y=y: ModelTreeRegressor().fit(X, y), peers)
    for shape in ("200x10", "50000x20"):
        X, classes = named_table(shape)
        _race_both(
            shape, ModelTreeRegressor(), DecisionTreeRegressor(min_samples_leaf=20), X, X[:, 0] + 3 * classes
        )


def time_accuracy():
    """Model trees' R² and leaves on the suite's own folds, beside those recorded for Cubist and M5P."""
    ours = {}
    for name in suite_names("regression"):
        (X, y), folds = suite_table(name), suite_folds(name)
        predicted, sizes = np.empty(len(y)), []
        for held in (folds == fold for fold in np.unique(folds)):
            model = ModelTreeRegressor().fit(X[~held], y[~held]).model_
            predicted[held] = model.predict(X[held])
            sizes.append(model.size)
        ours[name] = {"R²": 1 - np.mean((predicted - y) ** 2) / np.var(y), "leaves": np.mean(sizes)}
    table, peers = (
        pd.DataFrame(ours).T,
        pd.read_csv(SUITE / "peers.csv", index_col=["system", "dataset"]).sort_index(),
    )
    table = table.assign(**{"Cubist R²": peers.score["cubist"], "M5P leaves": peers["size"]["weka_m5p"]})
    table.loc["mean"] = table.mean()
    print(table.round(3))


def _race_both(title, ours, peer, X, y):
    race(
        f"{title}, fit", lambda: ours.fit(X, y), {"scikit-learn": seconds(lambda: peer.fit(X, y), budget=0.1)}
    )
    race(f"{title}, predict", lambda: ours.predict(X), {"scikit-learn": lambda: peer.predict(X)})
    race(f"{title}, one row", lambda: ours.predict(X[:1]), {"scikit-learn": lambda: peer.predict(X[:1])})
