"""The trees that boosting uses unless it is given a member."""

from dataclasses import dataclass

from clearwood.core.settings import setting
from clearwood.model.learner import Classification
from clearwood.model.working import Working
from clearwood.table.dataset import Dataset
from clearwood.trees.grower import Growth, grow
from clearwood.trees.model import TreeModel
from clearwood.trees.nodes import Nodes


@dataclass(frozen=True, kw_only=True)
class Stump(Classification):
    """The one test that lowers Gini impurity most."""

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        return _tree_of(grow(data, Growth(criterion="gini", max_depth=1)), data)


@dataclass(frozen=True, kw_only=True)
class BoostingTree(Classification):
    """A tree made for boosting."""

    max_depth: int | None = setting(None, "The most tests on the way to any leaf.", at_least=1)

    def learn(self, data: Dataset, working: Working | None) -> TreeModel:
        growth = Growth(criterion="entropy", max_depth=self.max_depth, min_leaf=2, charge=1, min_score=0)
        return _tree_of(grow(data, growth), data)


def _tree_of(nodes: Nodes, data: Dataset) -> TreeModel:
    shares = nodes.totals / nodes.totals.sum(axis=1, keepdims=True)
    return TreeModel(signature=data.signature, nodes=nodes, values=shares)
