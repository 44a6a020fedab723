"""A tree as its equivalent rules."""

from typing import Any

import numpy as np

from clearwood.core.errors import SettingError
from clearwood.model.base import Model
from clearwood.rules.model import RuleListModel
from clearwood.trees.model import TreeModel

ONLY_COMPLETE_ROWS = (
    "These rules match the tree only on complete rows. The tree shares a row with a missing value or a new "
    "category among its branches, but the rules give it the default."
)


def to_rules(tree: Any) -> RuleListModel:
    """One rule for each leaf of a tree, or of a fitted tree estimator, with the bounds on a column merged."""
    tree = getattr(tree, "model_", tree)
    if isinstance(tree, RuleListModel):
        return tree
    if not isinstance(tree, TreeModel):
        given = f"a model of kind {tree.kind!r}" if isinstance(tree, Model) else type(tree).__name__
        raise SettingError(f"Only a fitted tree with a plain answer in each leaf has rules, not {given}.")
    rules, nodes = tuple(tree.paths.values()), list(tree.paths)
    totals, values = tree.nodes.totals[nodes], tree.values[nodes]
    if tree.splits_rows:
        rules = (*rules, ())
        totals, values = np.vstack([totals, np.zeros_like(totals[0])]), np.vstack([values, tree.values[0]])
    return RuleListModel(
        signature=tree.signature,
        settings=tree.settings,
        rules=rules,
        totals=totals,
        values=values,
        exclusive=not tree.splits_rows,
        remark=ONLY_COMPLETE_ROWS * tree.splits_rows,
    )
