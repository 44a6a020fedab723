import numpy as np
import pandas as pd
import pytest

from clearwood import C45RulesClassifier, DataError, SettingError, TreeClassifier, to_rules
from clearwood.rules import post_pruning

PLAIN = {"search": "greedy", "prune": None}


def test_the_working_shows_the_textbook_estimate_for_18_of_20():
    X = pd.DataFrame({"kind": ["a"] * 20 + ["b"] * 20})
    model = C45RulesClassifier(working=True).fit(X, ["yes"] * 18 + ["no"] * 22).model_
    expected = {"without": "(nothing)", "right": 18, "rows": 20, "estimate": pytest.approx(0.7685, abs=5e-5)}
    assert model.working.steps[0].records()[0] == expected


def test_a_condition_that_only_the_trees_shape_needed_is_dropped():
    X = pd.DataFrame(np.random.default_rng(0).random((400, 4)) < 0.5, columns=list("abcd"))
    y = (X.a & X.b) | (X.c & X.d)
    model = C45RulesClassifier().fit(X, y).model_
    positive = [
        reason for reason, answer in zip(model.rule_reasons, model.rule_answers, strict=True) if answer
    ]
    assert {frozenset(reason.split(" and ")) for reason in positive} == {
        frozenset({"a is True", "b is True"}),
        frozenset({"c is True", "d is True"}),
    }
    assert (model.predict(X) == y).all()


@pytest.mark.parametrize("estimate", ["pessimistic", "binomial", "validation"])
def test_pruning_shortens_the_rules_and_orders_them_by_estimate(estimate, mixed):
    (X, y), tree = mixed(0, 600), TreeClassifier(**PLAIN)
    pruned = C45RulesClassifier(tree, estimate=estimate, working=True).fit(X, y)
    estimates = [row["estimate"] for row in pruned.model_.working.steps[-1].records()]
    assert estimates == sorted(estimates, reverse=True)
    assert pruned.model_.n_conditions < 0.8 * to_rules(tree.fit(X, y)).n_conditions
    assert pruned.score(*mixed(1, 2000)) > tree.score(*mixed(1, 2000)) - 0.04


def test_a_learner_of_anything_but_a_tree_is_refused(mixed):
    with pytest.raises(SettingError, match="Only a fitted tree"):
        C45RulesClassifier("bayes").fit(*mixed(0))


def test_too_much_work_is_refused(mixed, monkeypatch):
    monkeypatch.setattr(post_pruning, "MOST_RULES_BY_ROWS", 1000)
    with pytest.raises(DataError, match="past the limit of 1,000"):
        C45RulesClassifier().fit(*mixed(0))
