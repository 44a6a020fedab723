"""What follows from the `totals` and `values` of a tree's nodes, or of a list's rules."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clearwood.core.arrays import Array, Floats
from clearwood.model.base import require, require_array
from clearwood.table.schema import Target
from clearwood.trees.nodes import SQUARED_ERROR, WEIGHT, weights_in


@dataclass(frozen=True, eq=False)
class Outcomes:
    """A row of `totals` is the training weight of each class, or weight, mean and squared error."""

    target: Target
    totals: Floats
    values: Floats

    @cached_property
    def weights(self) -> Floats:
        return weights_in(self.totals, bool(self.target.classes))

    @cached_property
    def answers(self) -> Array:
        return self.target.decide(self.values) if self.target.classes else self.values[:, 0].copy()

    @cached_property
    def errors(self) -> Floats:
        """The training rows that each answer gets wrong, or their root mean squared error."""
        if self.target.classes:
            return np.maximum(self.weights - self.totals[np.arange(len(self.totals)), self.answers], 0)
        return np.sqrt(self.totals[:, SQUARED_ERROR] / np.where(self.weights > 0, self.weights, 1))

    def check(self, count: int) -> None:
        n_classes = len(self.target.classes)
        require_array("totals", self.totals, np.float64, count, n_classes or 3)
        require_array("values", self.values, np.float64, count, n_classes or 1)
        counts = self.totals if n_classes else self.totals[:, [WEIGHT, SQUARED_ERROR]]
        require((counts >= 0).all(), "a row count is impossible")
        if n_classes:
            sum_to_one = np.allclose(self.values.sum(axis=1), 1)
            require((self.values >= 0).all() and sum_to_one, "probabilities do not sum to 1")
