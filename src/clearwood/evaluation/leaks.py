"""Spotting a column that gives the target away."""

import numpy as np

from clearwood.core.arrays import Array, Flags, Floats, Indices
from clearwood.core.folds import shuffled_strata
from clearwood.core.threads import spans
from clearwood.model.wording import listing
from clearwood.table.dataset import Dataset

SAMPLE_ROWS = 2000
# Sorting by a leak leaves less than this share of the differences between neighbouring rows' targets.
LEFT_IN_CLASSES, LEFT_IN_NUMBERS = 0.05, 0.01
# With fewer differences than this to explain, luck alone could pass the test.
FEWEST_DIFFERENCES = 15


def leak_notes(data: Dataset) -> list[str]:
    names = [repr(name) for name in likely_leaks(data)]
    if not names:
        return []
    subject = f"the column {names[0]}" if len(names) == 1 else f"each of {listing(names, most=5)}"
    return [
        f"Possible leak: {subject} alone predicts {data.target.name} almost "
        "perfectly. If it is not known at the time of prediction, leave it out with --ignore."
    ]


def likely_leaks(data: Dataset) -> list[str]:
    """The columns by whose order alone each row's neighbour has nearly the same target."""
    rows = _sample(data)
    y = data.y[rows]
    if len(y) < 2 * FEWEST_DIFFERENCES or y.min() == y.max():
        return []
    if not data.n_classes:  # ranks, so that a few extreme values do not decide
        y = np.searchsorted(np.sort(y), y).astype(np.float64)
    matrix = data.table.take(rows).matrix()
    nominal = np.array([column.kind == "nominal" for column in data.schema.columns])
    left = [_left(matrix[:, span].T, nominal[span], y) for span in spans(len(nominal), 256)]
    limit = LEFT_IN_CLASSES if data.n_classes else LEFT_IN_NUMBERS
    shares = (share for part in left for share in part)
    return [name for name, share in zip(data.schema.names, shares, strict=True) if share < limit]


def _sample(data: Dataset) -> Indices:
    """Shuffled rows, so that ties owe nothing to the file's order, with as many of each class as may be."""
    random = np.random.default_rng(0)
    if not data.n_classes or len(data) <= SAMPLE_ROWS:
        return random.choice(len(data), min(len(data), SAMPLE_ROWS), replace=False)
    order, counts = shuffled_strata(len(data), random, data.y), np.bincount(data.y)
    rank = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    return random.permutation(order[rank < max(SAMPLE_ROWS // data.n_classes, 4)])


def _left(columns: Floats, nominal: Flags, y: Array) -> Floats:
    """For each column, the differences between neighbours as a share of those expected by chance."""
    order = np.argsort(columns, axis=1)
    cells = np.nan_to_num(np.take_along_axis(columns, order, axis=1), nan=-1)
    # Categories have no order, so only rows of the same category are neighbours.
    paired = ~nominal[:, None] | (cells[:, 1:] == cells[:, :-1])
    n_pairs, steps = paired.sum(axis=1), np.diff(y[order], axis=1)
    if y.dtype.kind == "f":
        found, expected = (steps**2 * paired).sum(axis=1) / (2 * y.var()), n_pairs
    else:
        shares = np.bincount(y) / len(y)
        borders = np.where(nominal, 0, np.count_nonzero(shares) - 1)
        found = ((steps != 0) & paired).sum(axis=1) - borders
        expected = n_pairs * (1 - (shares**2).sum()) - borders
    enough = (expected >= FEWEST_DIFFERENCES) & (2 * n_pairs >= len(y))
    return np.where(enough, found / np.maximum(expected, 1), 1.0)
