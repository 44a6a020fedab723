"""A category's test in each form: a branch per level, one level against the rest, or the best subset."""

import numpy as np

from clearwood.core.arrays import Array, Codes
from clearwood.core.kernel import inner
from clearwood.trees.choosing import take_up_column
from clearwood.trees.classic.cells import tally_levels
from clearwood.trees.classic.records import LEARNED, MULTIWAY, SUBSET, Bench
from clearwood.trees.criteria import impurity, split_gain, weight_of, x_log_x
from clearwood.trees.records import Record
from clearwood.trees.subsets import best_subset


@inner
def group_levels(rows: Array, cells: Codes, n_codes: int, rules: Record, bench: Bench) -> tuple[int, float]:
    """Put each of `bench.levels` in one of `bench.groups`, and leave the gain in `bench.search`.

    Returns the number of levels, and the sum of w log w over the groups' weights.
    """
    node, count = bench.search[0], tally_levels(rows, cells, n_codes, bench)
    node.best_gain = -np.inf
    if count < 2:
        return count, 0.0
    if rules.form == MULTIWAY:
        return count, _each_apart(count, rules.gaps == LEARNED, bench)
    if rules.form == SUBSET:
        _subset_apart(count, bench)
    else:
        _one_apart(count, bench)
    left_weight = 0.0
    for place in range(count):
        if bench.groups[place] == 0:
            left_weight += weight_of(bench.tallies[place * node.width :], node.width, node.criterion)
    return count, x_log_x(left_weight) + x_log_x(node.weight - left_weight)


@inner(inline=True)
def _each_apart(count: int, merges_gaps: bool, bench: Bench) -> float:
    node, tallies, width = bench.search[0], bench.tallies, bench.search[0].width
    first = np.int64(merges_gaps and bench.levels[0] == 0 and count > 2)
    if first:
        bench.groups[0] = _merge_gaps(count, bench)
    gain, spread, n_heavy = node.impurity, 0.0, 0
    for place in range(first, count):
        weight = weight_of(tallies[place * width :], width, node.criterion)
        gain -= impurity(tallies[place * width :], width, node.criterion)
        spread += x_log_x(weight)
        n_heavy += weight >= node.least
        bench.groups[place] = place
    if n_heavy >= 2:
        node.best_gain = gain
    return spread


@inner(inline=True)
def _merge_gaps(count: int, bench: Bench) -> int:
    """Add the gaps' tally to that of the level where it adds least impurity, and say which that is."""
    node, tallies, width = bench.search[0], bench.tallies, bench.search[0].width
    least, best = np.inf, 1
    for place in range(1, count):
        for slot in range(width):
            bench.left[slot] = tallies[slot] + tallies[place * width + slot]
        added = impurity(bench.left, width, node.criterion)
        added -= impurity(tallies[place * width :], width, node.criterion)
        if added < least - node.tolerance:
            least, best = added, place
    for slot in range(width):
        tallies[best * width + slot] += tallies[slot]
    return best


@inner(inline=True)
def _one_apart(count: int, bench: Bench) -> None:
    node, best = bench.search[0], 0
    for place in range(count):
        tally = bench.tallies[place * node.width :]
        weight = weight_of(tally, node.width, node.criterion)
        if min(weight, node.weight - weight) >= node.least:
            gain = split_gain(tally, weight, bench.total, node)
            if gain > node.best_gain + node.tolerance:
                node.best_gain, best = gain, place
    for place in range(count):
        bench.groups[place] = place != best


@inner(inline=True)
def _subset_apart(count: int, bench: Bench) -> None:
    node, levels, sides = bench.search[0], bench.levels[:count], bench.groups
    node.best_score, node.best_column, node.n_best_levels = -np.inf, -1, 0
    take_up_column(node, 0, 0, 0.0)
    best_subset(bench.tallies, levels, bench.total, bench.left, bench.keys, bench.spare_keys, sides, node)
    for place in range(node.n_best_levels):
        bench.by_level[sides[place]] = place >= node.best_code
    for place in range(count):
        bench.groups[place] = bench.by_level[levels[place]]
