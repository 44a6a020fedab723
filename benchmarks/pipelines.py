"""Score a learner over the suite beside scikit-learn's pipeline: `python -m benchmarks.pipelines linear`."""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.tables import suite_folds, suite_names, suite_table
from clearwood.core.names import learner_class

# The network's target is scaled for it: left in dollars, it would hardly learn.
PEERS = {
    ("linear", "classification"): LogisticRegression,
    ("linear", "regression"): LinearRegression,
    ("lda", "classification"): LinearDiscriminantAnalysis,
    ("svm", "classification"): LinearSVC,
    ("network", "classification"): lambda: MLPClassifier(random_state=0),
    ("network", "regression"): lambda: TransformedTargetRegressor(
        MLPRegressor(random_state=0), transformer=StandardScaler()
    ),
}


def pipeline(X, estimator, dense=False):
    """Impute, scale and one-hot encode. A missing category is a level of its own."""
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    if not isinstance(X, pd.DataFrame):
        return make_pipeline(numbers, estimator)
    numeric = X.select_dtypes("number").columns.tolist()
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=not dense)
    steps = [
        ("numbers", numbers, numeric),
        ("categories", categories, X.columns.difference(numeric).tolist()),
    ]
    return make_pipeline(ColumnTransformer(steps), estimator)


def score_set(learner_name, task, name, most_rows):
    """Both scores, over as many folds as keep the training rows under `most_rows` in all."""
    X, y = suite_table(name)
    folds = suite_folds(name)
    learner = learner_class(learner_name, task)()
    ours, theirs, actual = [], [], []
    for fold in np.unique(folds)[: max(most_rows // len(X), 1)]:
        train, test = folds != fold, folds == fold
        ours.append(learner.fit(learner.prepare(X[train], y[train])).predict(X[test]))
        peer = pipeline(X, PEERS[learner_name, task](), dense=learner_name in ("lda", "network"))
        theirs.append(peer.fit(X[train], y[train]).predict(X[test]))
        actual.append(np.asarray(y[test]))
    score = accuracy_score if task == "classification" else r2_score
    actual = np.concatenate(actual)
    return {"ours": score(actual, np.concatenate(ours)), "pipeline": score(actual, np.concatenate(theirs))}


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pipelines", description=__doc__)
    parser.add_argument("learner", choices=sorted({name for name, _ in PEERS}))
    parser.add_argument("--task", choices=["classification", "regression"], default="classification")
    parser.add_argument(
        "--rows", type=int, default=10**6, help="Use fewer folds of a set with over a tenth of this."
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    scores = {
        name: score_set(options.learner, options.task, name, options.rows)
        for name in suite_names(options.task)
    }
    table = pd.DataFrame(scores).T.eval("lead = ours - pipeline")
    table.loc["mean"] = table.mean()
    print(table.round(4).to_string())


if __name__ == "__main__":
    main()
