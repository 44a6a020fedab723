"""Merges as the methods find them, SciPy's linkage matrix made of them, and cuts through it."""

from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Codes, Floats, Indices
from clearwood.core.kernel import inner, kernel
from clearwood.model.base import require, require_array


class Merges(NamedTuple):
    """Merge `i` joins the clusters of points `pairs[i]`. Among equal heights, parts come before wholes."""

    pairs: Indices
    heights: Floats

    @classmethod
    def room_for(cls, n_points: int) -> "Merges":
        return cls(np.zeros((n_points - 1, 2), np.int64), np.zeros(n_points - 1))

    def renumbered(self, numbers: Indices) -> "Merges":
        return Merges(numbers[self.pairs], self.heights)

    def then(self, later: "Merges") -> "Merges":
        return Merges(
            np.concatenate([self.pairs, later.pairs]), np.concatenate([self.heights, later.heights])
        )


@inner(inline=True)
def record(merges: Merges, step: int, first: int, second: int, height: float) -> None:
    merges.pairs[step, 0], merges.pairs[step, 1], merges.heights[step] = first, second, height


@inner(inline=True)
def find_root(parents: Indices, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def linkage_matrix(merges: Merges) -> Floats:
    """Row `i` makes node `n + i` of two earlier nodes, and gives its height and its number of points."""
    order = np.argsort(merges.heights, kind="stable")
    matrix = np.empty((len(order), 4))
    matrix[:, 2] = merges.heights[order]
    _name_nodes(merges.pairs.take(order, axis=0), np.arange(2 * len(order) + 1), matrix)
    return matrix


@kernel
def _name_nodes(pairs: Indices, parents: Indices, matrix: Floats) -> None:
    n_points = len(pairs) + 1
    for step in range(len(pairs)):
        first, second = find_root(parents, pairs[step, 0]), find_root(parents, pairs[step, 1])
        parents[first] = parents[second] = n_points + step
        matrix[step, 0], matrix[step, 1] = (first, second) if first < second else (second, first)
        matrix[step, 3] = 1.0 if first < n_points else matrix[first - n_points, 3]
        matrix[step, 3] += 1.0 if second < n_points else matrix[second - n_points, 3]


def cut_roots(matrix: Floats, count: int) -> Indices:
    """The nodes that head the clusters when the last `count - 1` merges are undone."""
    n_merges = len(matrix)
    if count == 1:
        return np.array([2 * n_merges])
    parts = matrix[n_merges + 1 - count :, :2].astype(np.int64).ravel()
    return np.sort(parts[parts <= 2 * n_merges + 1 - count])


def labels_under(matrix: Floats, roots: Indices) -> Codes:
    """For each point, which of the roots it lies under."""
    labels = np.full(2 * len(matrix) + 1, -1, np.int32)
    labels[roots] = np.arange(len(roots))
    _hand_down(matrix, labels)
    return labels[: len(matrix) + 1]


@kernel
def _hand_down(matrix: Floats, labels: Codes) -> None:
    for step in range(len(matrix) - 1, -1, -1):
        label = labels[len(matrix) + 1 + step]
        if label >= 0:
            labels[np.int64(matrix[step, 0])] = labels[np.int64(matrix[step, 1])] = label


def check_linkage(matrix: Floats, n_points: int) -> None:
    require_array("linkage_matrix", matrix, np.float64, n_points - 1, 4)
    parts = matrix[:, :2]
    require(np.array_equal(np.sort(parts, axis=None), np.arange(parts.size)), "each node must merge once")
    require((n_points + np.arange(len(parts)) > parts.T).all(), "a node merges before it is made")
    require((np.diff(matrix[:, 2], prepend=0) >= 0).all(), "merge heights must rise")
    sizes = np.append(np.ones(n_points), matrix[:, 3])
    require(np.array_equal(sizes[parts.astype(np.int64)].sum(axis=1), matrix[:, 3]), "sizes must add up")
