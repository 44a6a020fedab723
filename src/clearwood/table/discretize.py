"""Cutting a column of numbers or dates into intervals. A value equal to a cut belongs below it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats
from clearwood.core.decimals import date_cuts, short_cuts
from clearwood.core.kernel import inner, kernel
from clearwood.table.schema import Column


class Sorted(NamedTuple):
    """A column's known values in rising order, each with a class and a weight. Repeats may be pooled."""

    values: Floats
    y: Codes
    weights: Floats


def interval_texts(column: Column, cuts: Floats) -> tuple[str, ...]:
    """`<= 3`, `> 3, <= 7.5` and `> 7.5`."""
    bounds = [column.text(cut) for cut in cuts.tolist()]
    if not bounds:
        return ("any",)
    return f"<= {bounds[0]}", *(f"> {low}, <= {high}" for low, high in pairwise(bounds)), f"> {bounds[-1]}"


def cuts_between(column: Column, low: Floats, high: Floats) -> Floats:
    """Cuts that print short, one in each gap between neighbouring values."""
    if not len(low):
        return np.empty(0)
    return date_cuts(low, high) if column.kind == "date" else short_cuts(low, high)


def equal_width_cuts(column: Column, cells: Floats, n_bins: int) -> Floats:
    low, high = np.fmin.reduce(cells), np.fmax.reduce(cells)
    if not high > low:
        return np.empty(0)
    width = high / n_bins - low / n_bins
    cuts = low + width * np.arange(1, n_bins)
    if column.kind == "date":
        cuts = date_cuts(cuts - width / 100, cuts + width / 100)
    else:
        # Drop the digits that are rounding error, or too fine to matter beside the width.
        decimals = 5 - int(np.floor(np.log10(width or high - low)))
        cuts = np.array([round(cut, decimals) for cut in cuts.tolist()])
    return np.unique(cuts[(cuts >= low) & (cuts < high)])


def equal_frequency_cuts(column: Column, cells: Floats, weights: Floats, n_bins: int) -> Floats:
    """Each cut goes in the gap nearest its quantile, so equal values stay together."""
    if (weights == weights[0]).all():
        values = np.sort(cells)
        values = values[: np.searchsorted(values, np.nan)]
        reached = np.arange(1.0, len(values) + 1)
    else:
        values, _, ordered_weights = sort_column(cells, np.zeros(len(cells), np.int32), weights, 1)
        reached = np.cumsum(ordered_weights)
    ends = np.flatnonzero(values[1:] > values[:-1])
    if not len(ends):
        return np.empty(0)
    below, wanted = reached[ends], reached[-1] * np.arange(1, n_bins) / n_bins
    chosen = ends[np.unique(np.searchsorted((below[1:] + below[:-1]) / 2, wanted))]
    return cuts_between(column, values[chosen], values[chosen + 1])


def number_intervals(cells: Floats, cuts: Floats, out: Floats) -> None:
    """Write the number of each cell's interval, from 0. Gaps stay gaps."""
    out[:] = cells
    _number(out, np.append(-np.inf, cuts))


def sort_column(cells: Floats, y: Codes, weights: Floats, n_classes: int) -> Sorted:
    cells = np.array(cells)
    low, high, n_known, whole = _survey(cells)
    if whole and n_known and (high - low + 1) * n_classes <= len(cells):
        counts = np.zeros(int(high - low + 1) * n_classes)
        _count_whole(cells, low, y, weights, n_classes, counts)
        filled = np.flatnonzero(counts)
        return Sorted(low + filled // n_classes, (filled % n_classes).astype(np.int32), counts[filled])
    # NumPy sorts plain integers several times faster than it argsorts, so each key carries its row.
    keys = np.empty(len(cells), np.int64)
    row_mask = (1 << len(cells).bit_length()) - 1
    shifted = cells / 2 - (low / 2 if low > 0 else high / 2 if high < 0 else 0.0)
    _pack(shifted.view(np.int64), cells, row_mask, keys)
    keys.sort()
    found = Sorted(np.empty(n_known), np.empty(n_known, np.int32), np.empty(n_known))
    if _unpack(keys, row_mask, cells, y, weights, *found):
        return found
    order = np.argsort(found.values, kind="stable")
    return Sorted(found.values[order], found.y[order], found.weights[order])


@inner(inline=True)
def interval_slot(cuts: Floats, cell: float) -> int:
    """0 for a gap, else the interval's number from 1. The first cut is a placeholder that is never read."""
    low, size = 0, len(cuts)
    while size > 1:
        half = size >> 1
        low += half * (cuts[np.uint64(low + half)] < cell)
        size -= half
    return (low + 1) * (cell == cell)


@kernel
def _number(cells: Floats, cuts: Floats) -> None:
    for row in range(len(cells)):
        slot = interval_slot(cuts, cells[row])
        cells[row] = slot - 1 if slot else np.nan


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
def _pack(bits: Array, cells: Floats, row_mask: int, keys: Array) -> None:
    """Keys that order as the cells do, gaps last, except in the low bits, which hold the row."""
    largest = 0x7FFF_FFFF_FFFF_FFFF
    for row in range(len(bits)):
        key = bits[row] ^ ((bits[row] >> 63) & largest) if cells[row] == cells[row] else largest
        keys[row] = (key & ~row_mask) | row


@kernel
def _unpack(
    keys: Array,
    row_mask: int,
    cells: Floats,
    y: Codes,
    weights: Floats,
    values: Floats,
    ys: Codes,
    ws: Floats,
) -> bool:
    """Gather the rows and put near-equal values in order. Give up on that if there are many."""
    for place in range(len(values)):
        row = np.uint64(keys[place] & row_mask)
        values[place], ys[place], ws[place] = cells[row], y[row], weights[row]
    swaps_left = len(values)
    for place in range(1, len(values)):
        at = place
        while at and values[at] < values[at - 1]:
            values[at], values[at - 1] = values[at - 1], values[at]
            ys[at], ys[at - 1] = ys[at - 1], ys[at]
            ws[at], ws[at - 1] = ws[at - 1], ws[at]
            at, swaps_left = at - 1, swaps_left - 1
        if swaps_left < 0:
            return False
    return True
