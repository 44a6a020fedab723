"""Each column's best test at each node, and the choice among them."""

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.kernel import inner, kernel
from clearwood.trees.classic.cells import extent, fetch, fill_gaps, set_gaps_aside
from clearwood.trees.classic.nominal import group_levels
from clearwood.trees.classic.ordered import SWAY, best_cut
from clearwood.trees.classic.records import (
    BLOCK,
    CLASS_COMMONEST,
    COMMONEST,
    EPSILON,
    FRACTIONAL,
    LEARNED,
    OWN_VALUE,
    Bench,
    Inputs,
)
from clearwood.trees.counting import count_total
from clearwood.trees.criteria import x_log_x
from clearwood.trees.records import ENTROPY, Record

LN_2 = 0.6931471805599453
# The code of a cut that parts known values from gaps.
ABOVE_ALL = 2**31 - 1
# C4.5 wants a tenth of the rows per class on each side of a cut, but never more than this.
MAX_SIDE = 25.0
# By gain ratio, a test must gain this nearly as much as the average test.
AVERAGE_SLACK = 1e-3


@kernel
def try_columns(
    inputs: Inputs, rows: Array, spans: Indices, first: int, stop: int, bench: Bench, found: Array
) -> None:
    """Fill `found[node, first:stop]` for the nodes that own these spans of the rows."""
    for node in range(len(spans)):
        own = rows[spans[node, 0] : spans[node, 1]]
        is_counted, floor = False, -np.inf
        for column in range(first, stop):
            place = (column - first) % BLOCK
            if place == 0:
                fetch(inputs.codes, own, column, min(BLOCK, stop - column), bench.cells)
            if not is_counted:
                take_up_rows(own, inputs.rules[0], bench)
            cells = bench.cells[place * len(own) : (place + 1) * len(own)]
            gain, is_counted = _try_column(inputs, column, own, cells, floor, bench, found[node, column])
            if not inputs.rules[0].every_gain:
                floor = max(floor, gain)


@inner
def take_up_rows(rows: Array, rules: Record, bench: Bench) -> bool:
    """Tally the rows and set the limits that depend on them. Says whether their targets differ."""
    node = bench.search[0]
    differ = count_total(rows, bench.slot_of_class, bench.total, node)
    if node.width == 1:  # a tally has at least two slots
        node.width, bench.total[1] = 2, 0.0
    node.least = max(rules.min_leaf - EPSILON, node.weight * 1e-11)
    node.tolerance = 1e-10 * node.impurity
    return differ


@inner(inline=True)
def _try_column(
    inputs: Inputs, index: int, rows: Array, cells: Codes, floor: float, bench: Bench, found: Record
) -> tuple[float, bool]:
    """Returns the gain summed over the rows, and whether `bench` still holds the whole node's tally."""
    rules, column, node = inputs.rules[0], inputs.columns[index], bench.search[0]
    lowest, highest, has_gaps = extent(cells)
    found.valid = False
    if highest < 0 or (lowest == highest and not (has_gaps and rules.gaps in (LEARNED, OWN_VALUE))):
        return -np.inf, True
    weight, impurity, gap_gain, differ = node.weight, node.impurity, 0.0, True
    own_branch = has_gaps and rules.gaps == OWN_VALUE and not column.is_nominal
    sets_aside = own_branch or (has_gaps and rules.gaps == FRACTIONAL)
    if sets_aside:
        n_known = set_gaps_aside(rows, cells, bench.rows)
        if own_branch:
            take_up_rows(bench.rows[n_known : len(rows)], rules, bench)
            gap_gain = impurity - node.impurity
        rows, cells = bench.rows[:n_known], cells[:n_known]
        differ = take_up_rows(rows, rules, bench)
        gap_gain -= node.impurity * own_branch
    elif has_gaps and rules.gaps in (COMMONEST, CLASS_COMMONEST):
        fill_gaps(rows, cells, column, inputs.values, rules.gaps == CLASS_COMMONEST, bench)

    node.best_gain, node.floor = -np.inf, floor - gap_gain - SWAY * node.tolerance
    spread = charge = 0.0
    if column.is_nominal and (differ or rules.release_8):
        spread = group_levels(rows, cells, column.n_codes, rules, bench)[1]
    elif differ and not column.is_nominal:
        spread, charge = _cut(
            rows, cells, lowest, highest, column.n_codes < len(inputs.codes), weight, rules, bench
        )
    if (
        own_branch
        and node.best_gain <= node.tolerance
        and min(node.weight, weight - node.weight) >= node.least
    ):
        node.best_gain, node.best_code, spread = 0.0, ABOVE_ALL, x_log_x(node.weight)

    gain, unit = node.best_gain + gap_gain - charge, LN_2 if node.criterion == ENTROPY else 1.0
    found.gain, found.charge = max(gain, 0.0) / (weight * unit), charge / (weight * unit)
    found.split_info = (x_log_x(weight) - spread - x_log_x(weight - node.weight)) / (weight * LN_2)
    found.known = 1.0 if own_branch else node.weight / weight
    found.impurity = (impurity / weight if own_branch else node.impurity / node.weight) / unit
    found.code, found.gap_branch = min(node.best_code, ABOVE_ALL), node.best_gap_branch
    found.valid = found.gain >= EPSILON if rules.release_8 and not column.is_nominal else gain > -np.inf
    return gain, not sets_aside


@inner(inline=True)
def _cut(
    rows: Array,
    cells: Codes,
    lowest: int,
    highest: int,
    has_ties: bool,
    weight: float,
    rules: Record,
    bench: Bench,
) -> tuple[float, float]:
    """Search an ordered column. Returns the sum of w log w over the two sides, and the charge."""
    node = bench.search[0]
    least, tolerance = node.least, node.tolerance
    if rules.release_8:
        side = 0.1 * node.weight / rules.n_declared_classes
        node.least = (rules.min_leaf if side - rules.min_leaf < EPSILON else min(side, MAX_SIDE)) - EPSILON
        node.tolerance = node.floor = EPSILON * LN_2 * weight
    left_weight, charge = best_cut(rows, cells, lowest, highest, has_ties, rules.release_8, bench)
    node.least, node.tolerance = least, tolerance
    return x_log_x(left_weight) + x_log_x(node.weight - left_weight), charge


@kernel
def choose_columns(found: Array, merits: Floats, inputs: Inputs, guarded: bool, chosen: Codes) -> None:
    """For each node the first column of highest merit, or -1. If `guarded`, it needs an average gain."""
    release_8 = inputs.rules[0].release_8
    for node in range(len(found)):
        gains, count, highest = 0.0, 0, 0.0
        for column in range(found.shape[1]):
            if found[node, column].valid:
                highest = max(highest, merits[node, column])
                if inputs.columns[column].in_average:
                    gains, count = gains + found[node, column].gain, count + 1
        least = gains / count - AVERAGE_SLACK if guarded else 0.0
        best, tolerance = (0.0, EPSILON) if release_8 else (-np.inf, 1e-10 * highest)
        chosen[node] = -1
        for column in range(found.shape[1] if count else 0):
            own = found[node, column]
            if own.valid and own.gain >= least and merits[node, column] - best > tolerance:
                best, chosen[node] = merits[node, column], column
