"""The default tree under a size limit and under costs: `python -m benchmarks.constraints`."""

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from benchmarks.suite import score_set
from benchmarks.tables import suite_folds, suite_names, suite_table
from clearwood import TreeClassifier

BAD_CLASSES = {"telco-churn": "yes", "credit-g": "bad"}


def held_out(estimator, name, one_hot):
    X, y = suite_table(name)
    X = pd.get_dummies(X).to_numpy(float) if one_hot else X
    return cross_val_predict(estimator, X, y.astype(str), cv=PredefinedSplit(suite_folds(name))), y.astype(
        str
    )


def size_limits():
    for leaves in (8, 16):
        names, ours = suite_names("classification"), TreeClassifier(max_leaf_nodes=leaves).to_learner()
        theirs = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
        own = np.mean([score_set(ours, name)["score"] for name in names])
        peer = np.mean([np.mean(np.equal(*held_out(theirs, name, one_hot=True))) for name in names])
        print(f"at most {leaves} leaves: {own:.2%} against scikit-learn's {peer:.2%}", flush=True)


def costs():
    for name, bad in BAD_CLASSES.items():
        good, bad = sorted(map(str, suite_table(name)[1].unique()), key=lambda label: label.lower() == bad)
        tree = TreeClassifier(max_leaf_nodes=12, costs={(bad, good): 5})
        predicted, actual = held_out(tree, name, one_hot=False)
        print(
            f"{name}: cost per row {np.mean((predicted != actual) * np.where(actual == bad, 5, 1)):.3f}",
            flush=True,
        )


if __name__ == "__main__":
    costs()
    size_limits()
