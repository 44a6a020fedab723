"""Keeping the best test of a node. Ties go to the first column, then to the lowest cut."""

import numpy as np

from clearwood.core.arrays import Floats, Whole
from clearwood.core.kernel import inner
from clearwood.trees.criteria import split_gain
from clearwood.trees.records import ENTROPY, GINI, Record


@inner(inline=True)
def scramble(state: np.uint64, salt: int) -> np.uint64:
    """A fresh random word (SplitMix64), so that a node's draws do not depend on which thread has it."""
    state = state + np.uint64(0x9E3779B97F4A7C15) * np.uint64(salt + 1)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@inner
def take_up_column(search: Record, column: int, direction: Whole, log_choices: float) -> None:
    """Set the terms on which this column's tests compete: score = gain * factor - charge."""
    search.column, search.direction = column, direction
    search.column_charge, search.column_factor = search.charge * log_choices, 1.0
    if search.criterion != ENTROPY:  # the gain that is as surprising as one nat
        spread = search.width - 1 if search.criterion == GINI else 1
        search.column_charge *= 2 * search.impurity / (search.weight * spread)
    if search.jitter:
        search.column_factor -= (
            search.jitter * (scramble(search.node_seed, -2 - column) >> np.uint64(11)) / 2.0**53
        )
    _raise_floor(search)


@inner(inline=True)
def _raise_floor(search: Record) -> None:
    search.floor = (search.best_score - search.tolerance + search.column_charge) / search.column_factor


@inner(inline=True)
def consider(
    search: Record, left: Floats, left_weight: float, total: Floats, code: int, gap_branch: int
) -> bool:
    """Try sending `left` down the first branch, and say whether that is now the best test."""
    if left_weight < search.least or search.weight - left_weight < search.least:
        return False
    gain = split_gain(left, left_weight, total, search)
    if gain < search.floor:
        return False
    # Slot 1 holds the second class, or the sum of residuals.
    if search.direction * (left[1] * search.weight - total[1] * left_weight) > 0:
        return False
    score = gain * search.column_factor - search.column_charge
    if score <= search.best_score + search.tolerance:
        if search.column != search.best_column:
            earlier = search.column < search.best_column
        else:
            earlier = 2 * code - gap_branch < 2 * search.best_code - search.best_gap_branch
        if not earlier:
            return False
    search.best_score, search.best_gain = score, gain
    search.best_column, search.best_code, search.best_gap_branch = search.column, code, gap_branch
    _raise_floor(search)
    return True
