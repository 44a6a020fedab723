"""The rows that one pass of stochastic descent visits."""

import numpy as np

from clearwood.core.arrays import Floats, Indices

# Repeating rows may lengthen a pass to this many visits, or by this factor.
MOST_VISITS = 100_000
MOST_GROWTH = 10


def visits_of(weights: Floats) -> tuple[Indices, Floats]:
    """The row of each visit, and its weight, which averages 1.

    A whole-number weight repeats its row. Other weights, and very large ones, scale the row's step.
    """
    total = weights.sum()
    if total <= max(MOST_VISITS, MOST_GROWTH * len(weights)) and (weights == np.floor(weights)).all():
        return np.repeat(np.arange(len(weights)), weights.astype(np.int64)), np.ones(int(total))
    return np.arange(len(weights)), weights / weights.mean()
