"""Putting points in the order of a k-d tree's leaves, so that each aligned run of them is compact."""

import numpy as np

from clearwood.core.arrays import Array, Floats, Indices
from clearwood.core.kernel import inner, kernel
from clearwood.core.threads import parallel_map, spans
from clearwood.neighbors.lanes import LANES

_BUCKETS = 1024
_SAMPLE = 32
_ROWS_PER_TASK = LANES * 4**4
# With so few columns each is cut many times anyway, and cutting in four halves the passes.
_FEW_COLUMNS = 4


def kd_order(points: Floats, n_numbers: int, order: Indices) -> Indices:
    """Sort these rows in place, roughly along their widest column, then each half likewise, and so on.

    A rough sort is enough, since a search trusts only the boxes measured afterwards.
    """
    parts = 4 if points.shape[1] <= _FEW_COLUMNS else 2

    def sort(span: slice, largest: int, smallest: int) -> None:
        own = order[span]
        scratch = np.empty_like(own), np.empty(len(own), np.uint16), np.empty(_BUCKETS + 1, np.uint32)
        _sort_runs(points, n_numbers, own, largest, smallest, parts, *scratch)

    run = LANES
    while run < len(order):
        run *= parts
    while run > LANES and points.shape[1]:
        smallest = run // parts if run > _ROWS_PER_TASK else LANES
        parallel_map(lambda span: sort(span, run, smallest), spans(len(order), run))  # noqa: B023
        run = smallest
    return order


@kernel
def _sort_runs(
    points: Floats,
    n_numbers: int,
    order: Indices,
    run: int,
    smallest: int,
    parts: int,
    spare: Indices,
    buckets: Array,
    starts: Array,
) -> None:
    while run > smallest:
        for start in range(0, len(order), run):
            rows = order[start : start + run]
            if len(rows) > run // parts:
                column, low, high = _widest(points, n_numbers, rows)
                _sort_roughly(points[:, column], low, high, rows, spare, buckets, starts)
        run //= parts


@inner
def _widest(points: Floats, n_numbers: int, rows: Indices) -> tuple[int, float, float]:
    """The column that varies most in a sample of the rows, and its range there."""
    step = len(rows) // _SAMPLE + 1
    count = (len(rows) + step - 1) // step
    widest, most, origin = 0, -1.0, points[rows[0]]
    for column in range(points.shape[1]):
        total = squares = 0.0
        for index in range(count):
            gap = points[np.uint64(rows[index * step]), column] - origin[column]
            gap = gap if column < n_numbers else 1.0 * (gap != 0)
            total += gap
            squares += gap * gap
        if squares - total * (total / count) > most:
            widest, most = column, squares - total * (total / count)
    low = high = origin[widest]
    for index in range(count):
        value = points[np.uint64(rows[index * step]), widest]
        low, high = value if value < low else low, value if value > high else high
    return widest, low, high


@inner
def _sort_roughly(
    values: Floats, low: float, high: float, rows: Indices, spare: Indices, buckets: Array, starts: Array
) -> None:
    last = (len(rows) if len(rows) < _BUCKETS else _BUCKETS) - 1
    scale = last / (high - low + 1e-150)
    for bucket in range(last + 2):
        starts[bucket] = 0
    for index in range(len(rows)):
        spare[index] = rows[index]
        spot = (values[np.uint64(rows[index])] - low) * scale
        spot = spot if spot > 0 else 0.0
        buckets[index] = np.int64(spot if spot < last else last)
        starts[np.uint64(buckets[index] + 1)] += 1
    for bucket in range(last):
        starts[bucket + 1] += starts[bucket]
    for index in range(len(rows)):
        rows[starts[buckets[index]]] = spare[index]
        starts[buckets[index]] += 1
