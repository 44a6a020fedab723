"""Dealing rows into folds."""

import numpy as np

from clearwood.core.arrays import Array, Codes


def deal_folds(n_rows: int, n_folds: int, random: np.random.Generator, strata: Array | None = None) -> Codes:
    """Each row's fold. Fold sizes differ by at most one, overall and within each stratum."""
    folds = np.empty(n_rows, np.int32)
    folds[shuffled_strata(n_rows, random, strata)] = np.arange(n_rows, dtype=np.int32) % n_folds
    return folds


def shuffled_strata(n_rows: int, random: np.random.Generator, strata: Array | None = None) -> Array:
    """The row numbers, stratum after stratum, in random order within each."""
    order = random.permutation(n_rows)
    if strata is None:
        return order
    if strata.dtype.kind in "iu" and n_rows and 0 <= strata.min() <= strata.max() < 2**16:
        strata = strata.astype(np.uint16)  # NumPy sorts these by counting
    return order[np.argsort(strata[order], kind="stable")]
