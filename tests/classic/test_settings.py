"""Reaching the classic methods through the estimators and the command line."""

import json

import numpy as np
import pandas as pd
import pytest

from clearwood import C45Classifier, ClearwoodError, ModelTreeRegressor, TreeClassifier, TreeRegressor
from tests.classic.samples import fit_tree, mixed_table

FRAME = mixed_table(0, 200, gaps=0.1)


@pytest.mark.parametrize(
    ("estimator", "words"),
    [
        (TreeClassifier(prune="pessimistic", ccp_alpha=0.1), "ccp_alpha belongs to prune='cost_complexity'"),
        (TreeClassifier(confidence=0.1, validation_fraction=0.2), "validation_fraction belongs to"),
        (C45Classifier(prune=None, confidence=0.1), "confidence belongs to prune='pessimistic'"),
        (C45Classifier(confidence=0.9), "at most 0.5"),
        (TreeClassifier(significance=0.01), "stop='chi_squared'"),
        (TreeClassifier(m=3), "leaf_estimate='m_estimate'"),
        (TreeClassifier(cost_weight=0.5), "Without column_costs"),
        (TreeClassifier(column_costs={"color": 2}), "Did you mean 'colour'"),
        (TreeClassifier(column_costs={"flag": -1}), "0 or more"),
        (TreeClassifier(column_costs=[1, 2]), "must be a dict"),
        (TreeClassifier(column_costs={"flag": 0}, cost_criterion="tan_schlimmer"), "divides by the cost"),
        (TreeClassifier(prune="minimal_error", prior={0: 0.8, 1: 0.8}), "add up to 1"),
        (TreeClassifier(validation=FRAME, validation_fraction=0.2), "none to hold back"),
        (TreeClassifier(validation=(FRAME, [0, 1])), "200 rows but 2 values"),
        (TreeClassifier(validation=FRAME.assign(y=7)), "No validation row"),
        (TreeRegressor(criterion="gain_ratio"), "must be 'squared_error'"),
        (TreeRegressor(leaf_estimate="laplace"), "is for classes"),
        (TreeRegressor(gaps="class_commonest"), "no classes"),
    ],
)
def test_senseless_settings_are_refused(estimator, words):
    with pytest.raises(ClearwoodError, match=words):
        estimator.fit(FRAME, "y")


@pytest.mark.parametrize(
    "settings", [{"prune": "pessimistic"}, {"prune": "minimal_error"}, {"stop": "chi_squared"}]
)
def test_a_classic_setting_implies_greedy_growth(settings):
    assert str(TreeClassifier(**settings).fit(FRAME, "y").model_) == str(fit_tree(FRAME, **settings))


def test_dropping_rows_says_how_many():
    assert f"Left out {200 - len(FRAME.dropna())} of 200 rows" in fit_tree(FRAME, gaps="drop").notes[0]
    with pytest.raises(ClearwoodError, match="Every row has a gap"):
        fit_tree(pd.DataFrame({"a": [1, None], "b": [None, 1], "y": [0, 1]}), gaps="drop")


@pytest.mark.parametrize(
    "estimator",
    [
        C45Classifier(working=True),
        TreeClassifier(criterion="gain_ratio", stop="description_length", working=True),
        TreeClassifier(category_test="multiway", prune="reduced_error"),
        TreeRegressor(gaps="fractional", prune="cost_complexity"),
        ModelTreeRegressor(working=True),
    ],
)
@pytest.mark.parametrize(
    "columns",
    [{"x": [1.0], "y": [1]}, {"x": [1.0, 2, 3], "y": [1] * 3}, {"x": [np.nan] * 4, "y": [1, 1, 1, 1]}],
)
def test_a_table_with_nothing_to_learn_gives_one_leaf(estimator, columns):
    model = estimator.fit(pd.DataFrame(columns), "y").model_
    model.check()
    assert (model.size, set(model.predict(columns))) == (1, {1})


def test_options_on_the_command_line(cli, tmp_path):
    FRAME.to_csv(tmp_path / "train.csv", index=False)
    held = mixed_table(1, 200)
    held.to_csv(tmp_path / "held.csv", index=False)

    def text(*options):
        return json.loads(
            cli("fit", tmp_path / "train.csv", "--target", "y", "--no-score", "--json", *options).out
        )["text"]

    expected = fit_tree(
        FRAME, prune="reduced_error", validation=held, column_costs={"smooth": 3}, gaps="commonest"
    )
    assert (
        text("--validation", tmp_path / "held.csv", "--column-costs", "smooth=3", "--gaps", "commonest")
        == expected.describe()
    )
    expected = fit_tree(FRAME, criterion="gini", prune="cost_complexity", ccp_loss="errors")
    assert text("--learner", "cart") == expected.describe()
    expected = C45Classifier(subtree_raising=False, confidence=0.1).fit(FRAME, "y").model_
    assert text("--learner", "c45", "--no-subtree-raising", "--confidence", "0.1") == expected.describe()
