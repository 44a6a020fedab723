"""How well rows sit in their clusters (Rousseeuw 1987), and choosing the number of clusters by it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clearwood.core.arrays import Array, Floats, Indices
from clearwood.core.progress import progress
from clearwood.model.base import require, require_array

# A silhouette needs every pair of rows, so it is measured on at most this many.
SILHOUETTE_ROWS = 2_000
ALWAYS_TRIED = 10
PATIENCE = 4


@dataclass(frozen=True, eq=False)
class CountCurve:
    """The numbers of clusters that were tried, on `n_rows` rows.

    `scatters`, the elbow curve, is the sum of squared distances within clusters; for Euclidean
    distance, that is k-means' inertia. The first count is 1, whose silhouette is NaN.
    """

    counts: Indices
    silhouettes: Floats
    scatters: Floats
    n_rows: int

    @property
    def best(self) -> int:
        """The count with the highest silhouette; the smallest wins a tie."""
        return int(self.counts[np.nan_to_num(self.silhouettes, nan=-2).round(12).argmax()])

    def check(self) -> None:
        require_array("counts", self.counts, np.int64, None)
        require(len(self.counts), "no number of clusters was tried")
        require_array("silhouettes", self.silhouettes, np.float64, len(self.counts), finite=False)
        require_array("scatters", self.scatters, np.float64, len(self.counts))


def try_counts(
    labels_for: Callable[[int], Array], distances: Floats, weights: Floats, most: int
) -> CountCurve:
    """Score `labels_for(count)` for rising counts, given the square matrix of distances between the rows.

    Past `ALWAYS_TRIED`, it goes on to `most` only while one of the last few counts is the best.
    """
    squares = distances**2
    counts, means, scatters = [1], [np.nan], [_scatter(squares, np.zeros(len(weights), np.int32), weights)]
    with progress("Choosing the number of clusters") as bar:
        for count in range(2, min(most, len(weights), round(weights.sum()) - 1) + 1):
            hopeless = count > ALWAYS_TRIED and count - counts[int(np.nanargmax(means))] > PATIENCE
            if hopeless or not scatters[-1]:
                break
            labels = labels_for(count)
            counts.append(count)
            means.append(float(np.average(silhouettes(distances, labels, weights), weights=weights)))
            scatters.append(_scatter(squares, labels, weights))
            bar.advance()
    return CountCurve(np.array(counts), np.array(means), np.array(scatters), len(weights))


def silhouettes(distances: Floats, labels: Array, weights: Floats) -> Floats:
    """Each row's silhouette, where a weight counts as repeats. A row that is alone scores 0."""
    members, own = _members(labels, weights)
    sizes, totals = members.sum(axis=0), distances @ members
    others = sizes[own[1]] - np.minimum(weights, 1)
    with np.errstate(all="ignore"):
        within, means = totals[own] / others, totals / sizes
        means[own] = np.inf
        nearest = means.min(axis=1)
        return np.nan_to_num((nearest - within) / np.maximum(nearest, within))


def _scatter(squares: Floats, labels: Array, weights: Floats) -> float:
    members, own = _members(labels, weights)
    return float(weights @ ((squares @ members)[own] / members.sum(axis=0)[own[1]])) / 2


def _members(labels: Array, weights: Floats) -> tuple[Floats, tuple[Indices, Indices]]:
    """Rows by the clusters present, holding each row's weight under its own; and where those cells are."""
    present, places = np.unique(labels, return_inverse=True)
    members, own = np.zeros((len(labels), len(present))), (np.arange(len(labels)), places)
    members[own] = weights
    return members, own
