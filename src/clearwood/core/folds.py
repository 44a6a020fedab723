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
    return order if strata is None else order[stable_order(strata[order])]


def stable_order(codes: Array) -> Array:
    """The row numbers by rising code. NumPy sorts 16-bit codes by counting, many times as fast."""
    small = codes.dtype.kind in "iu" and len(codes) and 0 <= codes.min() <= codes.max() < 2**16
    return np.argsort(codes.astype(np.uint16) if small else codes, kind="stable")
