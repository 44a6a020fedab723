"""The smallest change that would alter an answer."""

import itertools
import re

import numpy as np
import pyarrow as pa
import pytest

import clearwood
from clearwood.table.table import Table
from tests.exports.samples import random_tree

LEVELS = {"p": ["a", "b", "c"], "q": ["a", "b", "c"]}
GRID = {"x": np.arange(6.0), "z": np.arange(6.0), **LEVELS}


def grid():
    return pa.table(dict(zip(GRID, zip(*itertools.product(*GRID.values()), strict=True), strict=True)))


def fewest_columns(model, rows):
    """By brute force over the grid and just beyond it, with and without gaps."""
    cells = model.conform(rows).matrix()
    choices = [np.arange(-1.0, 7)] * 2 + [np.arange(3.0)] * 2
    others = np.array(list(itertools.product(*choices)))
    fewest = []
    for row, answer in zip(cells, model.predict(rows), strict=True):
        options = others.copy()
        alters = model.predict(Table.of(model.schema.columns, options)) != answer
        counts = (options != row)[:, list(model.used)].sum(axis=1)[alters]
        fewest.append(counts.min(initial=99))
    return np.array(fewest)


def made(change, row):
    """The row after a change, as read from its words."""
    row = dict(row)
    for phrase in change.split(" and "):
        if phrase.startswith("leave out "):
            row[phrase.removeprefix("leave out ")] = None
            continue
        verb, name, how, value = re.fullmatch(r"(\w+) (\w+) (to|above) (\S+)", phrase).groups()
        new = value if verb == "change" else float(value) + 1e-9 * (how == "above")
        assert verb in ("change", "set") or (new > row[name]) == (verb == "raise")
        row[name] = new
    return row


def assert_changes_work(model, rows):
    explanation = model.explain(rows, changes=True)
    changed = [made(change, row) for change, row in zip(explanation["change"], rows.to_pylist(), strict=True)]
    answers = model.predict(pa.Table.from_pylist(changed, rows.schema))
    assert (answers == explanation["changed_prediction"]).all()
    assert (answers != explanation["prediction"]).all()
    return np.array([change.count(" and ") + 1 for change in explanation["change"]])


def labels(seed):
    data = grid().to_pandas()
    noise = np.random.default_rng(seed).random(len(data)) < 0.05
    rare = ((data.x > 3) & (data.z > 2) & (data.p == "a")) | ((data.x < 1) & (data.q == "c"))
    return np.where(rare ^ noise, "yes", "no")


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_changes_the_fewest_columns(seed):
    tree = random_tree(grid(), labels(seed), 12, seed)
    assert (assert_changes_work(tree, grid()) == fewest_columns(tree, grid())).all()


@pytest.mark.parametrize("shares_rows", [False, True])
def test_rows_with_gaps_and_new_categories(shares_rows):
    rows = pa.table({"x": [None, 2.0, None], "z": [1.0, None, None], "p": ["new", None, None], "q": ["a", "?", None]})
    for seed in range(6):
        assert_changes_work(random_tree(grid(), labels(0), 14, seed, shares_rows=shares_rows), rows)
