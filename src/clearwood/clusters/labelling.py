"""Cluster, then label: which rows to label, and spreading those labels to the rest."""

from collections.abc import Mapping
from numbers import Integral
from typing import Any

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.errors import DataError, SettingError
from clearwood.table.table import decode
from clearwood.table.targets import column_of


def distances_from_means(points: Floats, labels: Codes, n_clusters: int) -> Floats:
    means = np.zeros((n_clusters, points.shape[1]))
    for column, cells in enumerate(points.T):
        means[:, column] = np.bincount(labels, cells, n_clusters)
    means /= np.bincount(labels, minlength=n_clusters).clip(min=1)[:, None]
    return np.linalg.norm(points - means[labels], axis=1)


def most_typical(labels: Codes, remoteness: Floats, n_clusters: int, per_cluster: int) -> list[Indices]:
    """Each cluster's least remote rows; the earlier row wins a tie."""
    if not isinstance(per_cluster, Integral) or per_cluster < 1:
        raise SettingError(f"The number of typical rows must be a whole number from 1, not {per_cluster!r}.")
    chosen = []
    for cluster in range(n_clusters):
        rows = np.flatnonzero(labels == cluster)
        if len(rows) > per_cluster:
            rows = rows[remoteness[rows] <= np.partition(remoteness[rows], per_cluster)[per_cluster]]
        chosen.append(rows[np.argsort(remoteness[rows], kind="stable")[:per_cluster]])
    return chosen


def spread(clusters: Codes, n_clusters: int, known: Any) -> Array:
    """Each row's known label, or else its cluster's commonest; of equally common labels, the first sorted."""
    rows, given = _known_rows(known, len(clusters))
    if not len(rows):
        raise DataError("No row has a label to spread. Label a few typical rows of each cluster first.")
    values, codes = np.unique(given, return_inverse=True)
    votes = np.zeros((n_clusters, len(values)), np.int64)
    np.add.at(votes, (clusters[rows], codes), 1)
    answers = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)[clusters]
    answers[rows] = codes
    return values[answers] if answers.min() >= 0 else np.array([*values.tolist(), None], object)[answers]


def _known_rows(known: Any, n_rows: int) -> tuple[Indices, Array]:
    """The positions of the labelled rows, and their labels."""
    if isinstance(known, Mapping):
        for row in known:
            if not isinstance(row, Integral) or not 0 <= int(row) < n_rows:
                raise DataError(f"There is no row {row!r}. Give positions from 0 to {n_rows - 1:,}.")
        rows, known = np.array(list(known), np.int64), list(known.values())
    else:
        rows = np.arange(n_rows)
    if not len(rows):
        return rows, np.empty(0)
    column, cells = column_of(known)
    if len(cells) != len(rows):
        raise DataError(f"The table has {n_rows:,} rows but there are {len(cells):,} labels.")
    labelled = ~np.isnan(cells)
    return rows[labelled], decode(column, cells[labelled])
