"""Intervals that separate classes: least entropy, with Fayyad and Irani's description-length stop."""

import math
from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Codes, Floats
from clearwood.core.kernel import inner, kernel
from clearwood.table.discretize import cuts_between, sort_column
from clearwood.table.schema import Column

MAX_TABULATED = 4_000_000
# Entropies closer than this many bits per row are a tie, which the lower cut wins.
TIE = 1e-11


class Trials(NamedTuple):
    """The best cut of each interval that was tried, in order. Entropy and gains are in bits per row."""

    low: Floats
    high: Floats
    rows: Floats
    entropy: Floats
    gain: Floats
    needed: Floats

    def cuts(self, column: Column) -> Floats:
        kept = self.gain > self.needed
        return np.sort(cuts_between(column, self.low[kept], self.high[kept]))


class EntropySearch:
    """Finds the cuts of any column of one set of rows."""

    def __init__(self, y: Codes, weights: Floats, n_classes: int) -> None:
        self.y, self.weights, self.n_classes = y, weights, n_classes
        total = weights.sum()
        whole = total <= MAX_TABULATED and (weights == np.floor(weights)).all()
        counts = np.arange(total + 1 if whole else 0)
        self.n_log_n = counts * np.log2(np.maximum(counts, 1))

    def trials(self, cells: Floats) -> Trials:
        values, y, weights = sort_column(cells, self.y, self.weights, self.n_classes)
        pending = np.empty((len(values) + 1, 2), np.int64)
        found = np.empty((len(values), len(Trials._fields)))
        sides = np.empty((4, self.n_classes))
        n_found = _search(values, y, weights, self.n_log_n, sides, pending, found)
        return Trials(*found[:n_found].T.copy())


@inner(inline=True)
def _n_log_n(count: float, table: Floats) -> float:
    if len(table):
        return table[np.uint64(int(count))]
    return count * math.log2(count) if count > 0 else 0.0


@inner
def _bits(counts: Floats, table: Floats) -> tuple[float, float, int]:
    """The weight of some rows, that times their entropy, and how many classes they have."""
    total, bits, n_present = 0.0, 0.0, 0
    for count in counts:
        total += count
        bits -= _n_log_n(count, table)
        n_present += count > 0
    return total, bits + _n_log_n(total, table), n_present


@inner
def _tally(y: Codes, weights: Floats, counts: Floats) -> None:
    for label in range(len(counts)):
        counts[label] = 0
    for row in range(len(y)):
        counts[np.uint64(y[row])] += weights[row]


@inner
def _best_cut(values: Floats, y: Codes, weights: Floats, table: Floats, sides: Floats, total: float) -> int:
    """How many rows lie below the cut of least entropy, or 0 if there is no cut. `sides[0]` is the tally."""
    counts, left, terms = sides[0], sides[1], sides[3]
    for label in range(len(counts)):
        left[label], terms[label] = 0, _n_log_n(counts[label], table)
    best, least, moved, change = 0, np.inf, 0.0, 0.0
    for row in range(len(values) - 1):
        label = np.uint64(y[row])
        left[label] += weights[row]
        moved += weights[row]
        term = _n_log_n(left[label], table) + _n_log_n(counts[label] - left[label], table)
        change += terms[label] - term
        terms[label] = term
        bits = _n_log_n(moved, table) + _n_log_n(total - moved, table) + change
        if (bits < least) & (values[row] < values[row + 1]):
            best, least = row + 1, bits - TIE * total
    return best


@kernel
def _search(
    values: Floats, y: Codes, weights: Floats, table: Floats, sides: Floats, pending: Codes, found: Floats
) -> int:
    pending[0, 0], pending[0, 1] = 0, len(values)
    n_pending, n_found = 1, 0
    while n_pending:
        n_pending -= 1
        start, stop = pending[n_pending, 0], pending[n_pending, 1]
        _tally(y[start:stop], weights[start:stop], sides[0])
        total, bits, n_classes = _bits(sides[0], table)
        if n_classes < 2:
            continue
        cut = start + _best_cut(values[start:stop], y[start:stop], weights[start:stop], table, sides, total)
        if cut == start:
            continue
        _tally(y[start:cut], weights[start:cut], sides[1])
        _tally(y[cut:stop], weights[cut:stop], sides[2])
        low_total, low_bits, low_classes = _bits(sides[1], table)
        high_total, high_bits, high_classes = _bits(sides[2], table)
        # log2(3^k - 2), in a form that many classes cannot overflow.
        cost = n_classes * math.log2(3.0) + math.log2(1 - 2 * math.exp(-n_classes * math.log(3.0)))
        cost += low_classes * low_bits / low_total + high_classes * high_bits / high_total
        cost += math.log2(max(total - 1, 1.0)) - n_classes * bits / total
        trial = found[n_found]
        trial[0], trial[1], trial[2], trial[3] = values[cut - 1], values[cut], total, bits / total
        trial[4], trial[5] = (bits - low_bits - high_bits) / total, cost / total
        n_found += 1
        if trial[4] > trial[5]:
            pending[n_pending, 0], pending[n_pending, 1] = cut, stop
            pending[n_pending + 1, 0], pending[n_pending + 1, 1] = start, cut
            n_pending += 2
    return n_found
