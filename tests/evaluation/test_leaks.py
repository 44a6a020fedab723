import numpy as np
import pytest

from clearwood.evaluation.leaks import likely_leaks
from clearwood.table.dataset import prepare


@pytest.mark.parametrize(("n_rows", "share"), [(200, 0.5), (50_000, 0.002)])
def test_columns_that_give_the_class_away_are_found(n_rows, share):
    random = np.random.default_rng(0)
    y = np.arange(n_rows) < share * n_rows  # sorted, which must not make a constant column look telling
    columns = {
        "refund": y * 5 + random.random(n_rows),
        "closed_on": np.where(y, random.random(n_rows), np.nan),
        "status": np.char.add("s", (2 * random.integers(0, 12, n_rows) + y).astype(str)),
        "helpful": y * 2 + random.normal(size=n_rows),
        "constant": np.ones(n_rows),
        "noise": random.random(n_rows),
    }
    assert likely_leaks(prepare(columns, y)) == ["refund", "closed_on", "status"]


def test_a_function_of_a_numeric_target_is_found():
    random = np.random.default_rng(0)
    price = random.lognormal(0, 1, 300)
    columns = {"tax": price * 0.2, "area": price + random.normal(0, 0.8, 300)}
    assert likely_leaks(prepare(columns, price)) == ["tax"]


@pytest.mark.parametrize("n_rows", [6, 32, 200])
def test_luck_among_many_columns_is_no_leak(n_rows):
    assert likely_leaks(prepare(np.random.default_rng(0).random((n_rows, 3000)), np.arange(n_rows) % 2)) == []
