"""The trees that boosting uses unless it is given a member."""

from dataclasses import dataclass

from clearwood.core.settings import setting
from clearwood.model.learner import Classification
from clearwood.model.working import Working
from clearwood.table.dataset import Dataset
from clearwood.trees.grower import Growth, grow
from clearwood.trees.model import TreeModel

SMALL_LEAVES = 6


@dataclass(frozen=True, kw_only=True)
class ShallowTree(Classification):
    """A plain Gini tree, by default a stump."""

    max_depth: int = setting(1, "The most tests on the way to any leaf.", at_least=1)

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        return _grown(data, Growth(criterion="gini", max_depth=self.max_depth))


@dataclass(frozen=True, kw_only=True)
class SmallTree(Classification):
    """A few leaves, which suits noisy tables and those whose columns add up."""

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        return _grown(
            data, Growth(criterion="entropy", max_leaves=SMALL_LEAVES, min_leaf=2, charge=1, min_score=0)
        )


@dataclass(frozen=True, kw_only=True)
class LargeTree(Classification):
    """Every test that gains two nats more than it takes to name it."""

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        return _grown(data, Growth(criterion="entropy", min_leaf=2, charge=1, min_score=2))


def _grown(data: Dataset, growth: Growth) -> TreeModel:
    nodes = grow(data, growth)
    shares = nodes.totals / nodes.totals.sum(axis=1, keepdims=True)
    return TreeModel(signature=data.signature, nodes=nodes, values=shares)
