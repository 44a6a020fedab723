"""Dealing rows into folds."""

import numpy as np

from clearwood.core.arrays import Array, Codes


def deal_folds(n_rows: int, n_folds: int, random: np.random.Generator, strata: Array | None = None) -> Codes:
    """Each row's fold. Fold sizes differ by at most one, overall and within each stratum."""
    order = random.permutation(n_rows)
    if strata is not None:
        order = order[np.argsort(strata[order], kind="stable")]
    folds = np.empty(n_rows, np.int32)
    folds[order] = np.arange(n_rows, dtype=np.int32) % n_folds
    return folds
