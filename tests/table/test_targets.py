import numpy as np
import pandas as pd
import pytest

from clearwood.table.dataset import prepare

MANY = np.arange(40)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (MANY, "regression"),
        (MANY - 5, "regression"),
        (pd.Series(MANY, dtype="Int64"), "regression"),
        (MANY % 10 * 50, "classification"),
        ((MANY % 3 - 1).tolist(), "classification"),
        (pd.Series(MANY, dtype="category"), "classification"),
    ],
)
def test_whole_numbers_are_classes_only_if_few_or_declared(y, task):
    assert prepare({"x": MANY}, y).target.task == task
    assert prepare({"x": MANY, "y": y}, "y").target.task == task
