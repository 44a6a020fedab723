"""The default tree learners."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from clearwood.core.folds import deal_folds
from clearwood.core.settings import setting
from clearwood.core.threads import parallel_map
from clearwood.model.learner import Classification, Learner, Regression
from clearwood.model.working import Working
from clearwood.table.dataset import Dataset
from clearwood.trees.grower import Growth, grow
from clearwood.trees.model import TreeModel
from clearwood.trees.nodes import MEAN, SQUARED_ERROR, WEIGHT
from clearwood.trees.pruning import along_prices, critical_prices
from clearwood.trees.tallying import tally
from clearwood.trees.walking import descend, router_of


@dataclass(frozen=True, kw_only=True)
class Tree(Learner):
    max_leaf_nodes: int | None = setting(None, "The most leaves.", at_least=1)
    max_depth: int | None = setting(None, "The most tests on the way to any leaf.", at_least=0)
    min_samples_leaf: int | float = setting(
        1, "The fewest rows in a leaf; below 1, a share of all rows.", above=0
    )
    search: Literal["auto", "greedy"] = setting("auto", "greedy takes the test of highest gain at each node.")
    prune: Literal["auto"] | None = setting("auto", "How the tree is cut back after growing.")
    max_features: int | None = setting(None, "Columns drawn at random for each node.", at_least=1)
    criterion: str = setting("", "")

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        least = self.min_samples_leaf
        growth = Growth(
            criterion=self.criterion,
            max_depth=self.max_depth,
            max_leaves=self.max_leaf_nodes,
            min_leaf=0 if least == 1 else least if least > 1 else least * data.weights.sum(),
            max_features=self.max_features,
            seed=int(self.random().integers(2**62)),
        )
        nodes = grow(data, growth)
        if self.prune and len(nodes) > 1:
            critical = critical_prices(nodes, _losses(data, nodes.totals, nodes.totals))
            prices = np.unique(critical)
            folds = deal_folds(len(data), min(5, len(data)), self.random())

            def validate(fold: int) -> np.ndarray:
                held = data.subset(np.flatnonzero(folds == fold))
                tree = grow(data.subset(np.flatnonzero(folds != fold)), growth)
                stops = descend(router_of(tree, data.schema), data.whole, held.rows)
                seen = tally(tree.parent, stops, held.y, held.weights, data.n_classes)
                own = critical_prices(tree, _losses(data, tree.totals, tree.totals))
                return along_prices(tree, own, _losses(data, tree.totals, seen), prices)

            losses = np.sum(parallel_map(validate, range(folds.max() + 1)), axis=0)
            nodes = nodes.pruned(critical > prices[::-1][losses[::-1].argmin()])[0]
        totals = nodes.totals
        values = totals / totals.sum(axis=1, keepdims=True) if data.n_classes else totals[:, [MEAN]]
        return TreeModel(signature=data.signature, nodes=nodes, values=values)


def _losses(data: Dataset, trained: np.ndarray, seen: np.ndarray) -> np.ndarray:
    if data.n_classes:
        return seen.sum(axis=1) - seen[np.arange(len(seen)), trained.argmax(axis=1)]
    return seen[:, SQUARED_ERROR] + seen[:, WEIGHT] * (seen[:, MEAN] - trained[:, MEAN]) ** 2


@dataclass(frozen=True, kw_only=True)
class ClassificationTree(Tree, Classification):
    """A small decision tree for classes."""

    criterion: Literal["entropy", "gini"] = setting("entropy", "The impurity that tests reduce.")


@dataclass(frozen=True, kw_only=True)
class RegressionTree(Tree, Regression):
    """A small decision tree for numbers."""

    criterion: Literal["squared_error"] = setting("squared_error", "The impurity that tests reduce.")
