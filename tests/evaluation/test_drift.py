import numpy as np
import pandas as pd
import pytest

import clearwood
from clearwood import DataError, SettingError, TreeClassifier, TreeRegressor, evaluate


def accounts(seed, n_rows=3000, plans=("basic", "gold")):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"plan": random.choice(plans, n_rows), "age": random.integers(20, 60, n_rows)})
    risky = (table.plan != "gold") & (table.age < 40)
    return table.assign(churn=np.where(risky != (random.random(n_rows) < 0.1), "yes", "no"))


@pytest.fixture(scope="module")
def model():
    return TreeClassifier(search="greedy", max_leaf_nodes=3).fit(accounts(0), "churn").model_


@pytest.mark.parametrize("name", ["TreeClassifier", "C45Classifier", "DecisionListClassifier"])
def test_on_its_training_rows_a_model_has_the_same_shares(name):
    table = accounts(0)
    table["age"] = table.age.where(table.index % 3 > 0)
    found = evaluate(getattr(clearwood, name)().fit(table, "churn").model_, table)
    assert len(found.segments) > 1
    assert [s.share_now for s in found.segments] == pytest.approx([s.share_then for s in found.segments])


def test_segments_equal_a_plain_count(model):
    table = accounts(1)
    found, leaves, right = evaluate(model, table), model.apply(table), model.predict(table) == table.churn
    assert found.score == pytest.approx(right.mean())
    for number, segment in enumerate(found.segments, 1):
        assert segment.share_now == pytest.approx(np.mean(leaves == number))
        assert segment.score_now == pytest.approx(right[leaves == number].mean())


def test_an_unchanged_population_is_rarely_marked(model):
    assert sum(bool(evaluate(model, accounts(seed, 300)).shifted) for seed in range(1, 21)) <= 2


def test_a_changed_outcome_marks_its_leaf_alone(model):
    table = accounts(1)
    table.loc[(table.plan == "basic") & (table.age < 30), "churn"] = "no"
    [shifted] = evaluate(model, table).shifted
    assert (shifted.answer, shifted.score_shifted, shifted.share_shifted) == ("yes", True, False)


def test_without_a_target_shares_and_new_categories_remain(model):
    table = accounts(1, plans=("gold", "gold", "gold", "trial")).drop(columns="churn")
    found = evaluate(model, table.assign(age=25))
    assert found.score is None
    assert found.new_categories == {"plan": {"trial": (table.plan == "trial").sum()}}
    assert any(segment.share_shifted for segment in found.segments)
    assert "'trial'" in str(found)


def test_a_regression_leaf_is_marked_when_its_errors_grow():
    random = np.random.default_rng(0)
    x = random.random((2000, 1))
    fitted = TreeRegressor(search="greedy", max_leaf_nodes=2).fit(
        x, 9 * (x[:, 0] > 0.5) + random.normal(size=2000)
    )
    found = evaluate(fitted.model_, x, 11 * (x[:, 0] > 0.5) + random.normal(size=2000))
    assert [segment.score_shifted for segment in found.segments] == [False, True]
    assert found.segments[1].score_now == pytest.approx(5**0.5, rel=0.1)


def test_what_cannot_apply_is_refused(model):
    with pytest.raises(SettingError, match="folds does not apply"):
        evaluate(model, accounts(1), folds=3)
    with pytest.raises(DataError, match="none of the classes"):
        evaluate(model, accounts(1), "plan")


def test_a_model_tree_is_watched_by_its_formulas_errors():
    random = np.random.default_rng(0)
    x = random.random((600, 1))
    y = 20 * np.abs(x[:, 0] - 0.5) + random.normal(0, 0.1, 600)
    found = evaluate(clearwood.ModelTreeRegressor().fit(x, y).model_, x, y)
    assert len(found.segments) > 1
    assert [s.score_now for s in found.segments] == pytest.approx(
        [s.score_then for s in found.segments], rel=0.01
    )
