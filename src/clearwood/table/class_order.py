"""A column's values in rising order, with the class and weight of each."""

from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Codes, Floats, Indices
from clearwood.core.kernel import kernel

# Below this, argsort costs little more than the calls that avoid it.
FEW_ROWS = 200
# A range narrower than this share of the values needs every one of their bits.
NARROW = 1e-6


class Sorted(NamedTuple):
    """Gaps are left out, and rows with the same value and class may be pooled."""

    values: Floats
    y: Codes
    weights: Floats


class ClassOrder:
    """Sorts any column of one set of rows."""

    def __init__(self, y: Codes, weights: Floats, n_classes: int) -> None:
        self.y, self.weights, self.n_classes = y, weights, n_classes
        self.equal_weights = bool((weights == weights[0]).all())

    def sort(self, column: Floats) -> Sorted:
        cells = column.copy()
        low, high, n_known, whole = _survey(cells)
        if whole and n_known and (high - low + 1) * self.n_classes <= len(cells):
            return self._count(cells, low, int(high - low + 1))
        if self.equal_weights and n_known > FEW_ROWS and high - low > NARROW * max(abs(low), abs(high)):
            return self._sort_tagged(cells, n_known)
        order = np.argsort(cells)[:n_known]
        return Sorted(cells[order], self.y[order], self.weights[order])

    def _count(self, cells: Floats, low: float, n_values: int) -> Sorted:
        counts = np.zeros(n_values * self.n_classes)
        _count_whole(cells, low, self.y, self.weights, self.n_classes, counts)
        filled = np.flatnonzero(counts)
        values, y = np.divmod(filled, self.n_classes)
        return Sorted(low + values, y.astype(np.int32), counts[filled])

    def _sort_tagged(self, cells: Floats, n_known: int) -> Sorted:
        """NumPy sorts much faster than it argsorts, so each value carries its class in its last bits."""
        mask = (1 << (self.n_classes - 1).bit_length()) - 1
        _tag(cells, cells.view(np.int64), self.y, mask)
        values, y = cells[:n_known], np.empty(n_known, np.int32)
        values.sort()
        _untag(values.view(np.int64), mask, y)
        return Sorted(values, y, self.weights[:n_known])


@kernel
def _survey(cells: Floats) -> tuple[float, float, int, bool]:
    low, high, n_known, whole = np.inf, -np.inf, 0, True
    for row in range(len(cells)):
        cell = cells[row]
        low, high = cell if cell < low else low, cell if cell > high else high
        n_known += cell == cell
        whole &= not np.floor(cell) < cell
    return low, high, n_known, whole


@kernel
def _count_whole(
    cells: Floats, low: float, y: Codes, weights: Floats, n_classes: int, counts: Floats
) -> None:
    for row in range(len(cells)):
        if cells[row] == cells[row]:
            counts[np.uint64(int(cells[row] - low) * n_classes + y[row])] += weights[row]


@kernel
def _tag(cells: Floats, bits: Indices, y: Codes, mask: int) -> None:
    """Also move the known cells to the front."""
    n_known = 0
    for row in range(len(cells)):
        is_known = cells[row] == cells[row]
        bits[np.uint64(n_known)] = (bits[row] & ~mask) | y[row]
        n_known += is_known


@kernel
def _untag(bits: Indices, mask: int, y: Codes) -> None:
    for row in range(len(bits)):
        y[row] = bits[row] & mask
        bits[row] &= ~mask
