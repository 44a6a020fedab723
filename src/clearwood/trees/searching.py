"""Finding the best test of one node, over all the columns that it may use."""

import numpy as np

from clearwood.core.arrays import Array, Floats, Indices, Whole
from clearwood.core.kernel import inner
from clearwood.trees.choosing import scramble, take_up_column
from clearwood.trees.counting import count_buckets, count_levels, count_total
from clearwood.trees.criteria import set_scales, weight_of
from clearwood.trees.cuts import collect_promising, cut_between_buckets, cut_inside_buckets, lay_out
from clearwood.trees.ranks import Ranks
from clearwood.trees.records import BATCH_COLUMNS, BATCH_FLOATS, Record, Space
from clearwood.trees.subsets import best_subset, keep_present

MAX_BUCKETED_LEVELS = 256


@inner
def find_test(ranks: Ranks, rows: Array, directions: Indices, space: Space) -> bool:
    """Leave the node's best test in `space.search`, and say whether it has one."""
    search = space.search[0]
    if not count_total(rows, space.slot_of_class, space.total, search) or search.weight < 2 * search.min_leaf:
        return False
    open_search(space)
    n_columns, n_seen = len(space.columns), 0
    for place in range(n_columns):
        space.columns[place] = place
    while n_seen < n_columns and (n_seen < search.max_features or search.best_column < 0):
        # Columns are drawn `max_features` at a time, until one of them offers a test.
        n_wanted = min((n_seen // search.max_features + 1) * search.max_features, n_columns)
        n_laid, n_buckets, n_seen = _next_batch(
            ranks, rows, space.columns, n_seen, n_wanted, space.layouts, search
        )
        layouts = space.layouts[:n_laid]
        if n_buckets:
            space.tallies[: n_buckets * search.width] = 0.0
            count_buckets(ranks.codes, rows, layouts, space.slot_of_class, search, space.tallies)
        for layout in layouts:
            column: Whole = np.int64(layout.column)
            tallies = space.tallies[layout.first * search.width :]
            if not ranks.is_nominal[column]:
                layout.log_choices = log_cuts(tallies, layout, search) if search.charge else 0.0
                take_up_column(search, column, directions[column], layout.log_choices)
                bounds = space.bounds[layout.first :]
                cut_between_buckets(tallies, layout, space.total, space.scale, space.left, bounds, search)
                continue
            if layout.n_buckets:
                n_levels = keep_present(tallies, layout.n_buckets, space.levels, search)
            else:
                slots, seen = space.slot_of_class, space.slot_of_level
                n_levels = count_levels(ranks.codes, rows, column, slots, search, seen, space.levels, tallies)
            try_subsets(tallies, n_levels, column, space)
        # Only now is the best score high enough to rule most buckets out.
        for layout in layouts:
            if layout.shift == 0 or not search.exact or layout.bound < search.best_score - search.tolerance:
                continue
            column = np.int64(layout.column)
            take_up_column(search, column, directions[column], layout.log_choices)
            if layout.bound >= search.floor:
                bounds, tallies = space.bounds[layout.first :], space.tallies[layout.first * search.width :]
                keys, slots = space.keys, space.slot_of_class
                count = collect_promising(
                    ranks.codes, rows, layout, bounds, search.floor, keys, space.spare_keys
                )
                cut_inside_buckets(
                    rows, keys[:count], tallies, layout, slots, space.total, space.left, search
                )
    return search.best_column >= 0


@inner(inline=True)
def open_search(space: Space) -> None:
    """Start afresh at a node whose total, weight and impurity are known."""
    search = space.search[0]
    set_scales(space.total, search, space.scale)
    search.least = max(search.min_leaf * (1 - 1e-12), search.weight * 1e-12)
    search.tolerance = 1e-10 * search.impurity
    search.best_score, search.best_column = search.min_score, -1


@inner(inline=True)
def try_subsets(tallies: Floats, n_levels: int, column: int, space: Space) -> None:
    """Try parting the first `n_levels` of `space.levels`, whose tallies these are."""
    search = space.search[0]
    if n_levels > 1:
        take_up_column(search, column, 0, np.log(2.0) * (n_levels - 2 + (n_levels > 2) * 0.585))
        levels = space.levels[:n_levels]
        best_subset(
            tallies, levels, space.total, space.left, space.keys, space.spare_keys, space.best_levels, search
        )


@inner
def _next_batch(
    ranks: Ranks, rows: Array, columns: Indices, n_seen: int, n_wanted: int, layouts: Array, search: Record
) -> tuple[int, int, int]:
    """Lay out the next columns. Returns their number, their buckets, and the columns seen so far."""
    n_laid = n_buckets = 0
    while n_seen < n_wanted and n_laid < BATCH_COLUMNS and n_buckets * search.width < BATCH_FLOATS:
        if search.max_features < len(columns):
            drawn = n_seen + np.int64(scramble(search.node_seed, n_seen) % np.uint64(len(columns) - n_seen))
            columns[n_seen], columns[drawn] = columns[drawn], columns[n_seen]
        column, layout = columns[n_seen], layouts[n_laid]
        layout.column, layout.first = column, n_buckets
        n_codes = ranks.n_codes[column]
        if not ranks.is_nominal[column]:
            lowest, highest = _code_range(ranks, rows, column)
            lay_out(layout, lowest, highest, len(rows))
        elif n_codes <= MAX_BUCKETED_LEVELS:
            layout.origin, layout.shift, layout.n_buckets = -1, 0, n_codes + 1
        elif n_laid:
            break
        else:  # a batch of its own, for `count_levels`
            layout.shift, layout.n_buckets = 0, 0
            return 1, 0, n_seen + 1
        n_laid, n_buckets, n_seen = n_laid + 1, n_buckets + layout.n_buckets, n_seen + 1
    return n_laid, n_buckets, n_seen


@inner(inline=True)
def _code_range(ranks: Ranks, rows: Array, column: int) -> tuple[int, int]:
    """A range that holds the node's codes: the column's, unless a few rows suggest a far narrower one."""
    n_codes = ranks.n_codes[column]
    if n_codes <= 24:
        return 0, max(n_codes - 1, 0)
    lowest, highest = n_codes, -1
    for step in (max(len(rows) // 6, 1), 1):
        for index in range(0, len(rows), step):
            code: Whole = np.int64(ranks.codes[rows[np.uint64(index)].row, np.uint64(column)])
            lowest, highest = min(lowest, code if code >= 0 else n_codes), max(highest, code)
        if step == 1:
            break
        if 4 * (highest - lowest) > n_codes:
            return 0, n_codes - 1
    return (lowest, highest) if highest >= 0 else (0, 0)


@inner(inline=True)
def log_cuts(tallies: Floats, layout: Record, node: Record) -> float:
    """The log of about how many cuts the column offers at this node."""
    n_values = 0.0
    for number in range(layout.n_buckets):
        weight = weight_of(tallies[number * node.width :], node.width, node.criterion)
        n_values += min(np.ceil(weight), 1 << layout.shift if number > 1 else 1)
    return np.log(max(n_values - 1, 1.0))
