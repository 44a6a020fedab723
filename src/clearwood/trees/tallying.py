"""Filling a tree's totals from the rows that reach its leaves."""

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats
from clearwood.core.kernel import kernel
from clearwood.trees.nodes import MEAN, SQUARED_ERROR, WEIGHT


def tally(parent: Codes, stops: Array, y: Array, weights: Floats, n_classes: int) -> Floats:
    """The `totals` of every node, given the node where each row stops. Regression has no classes."""
    totals = np.zeros((len(parent), n_classes or 3))
    arrays = (
        np.require(stops, np.int32, ["C", "W"]),
        np.require(y, np.float64, ["C", "W"]),
        np.require(weights, None, ["C", "W"]),
    )
    _tally(parent, *arrays, n_classes > 0, totals)
    return totals


@kernel
def _tally(parent: Codes, stops: Codes, y: Floats, weights: Floats, by_class: bool, totals: Floats) -> None:
    for row in range(len(stops)):
        node, weight = np.uint32(stops[row]), weights[row]
        if by_class:
            totals[node, np.uint32(y[row])] += weight
        elif weight > 0:  # Welford's update keeps the mean of equal values exact
            totals[node, WEIGHT] += weight
            step = y[row] - totals[node, MEAN]
            totals[node, MEAN] += step * (weight / totals[node, WEIGHT])
            totals[node, SQUARED_ERROR] += weight * step * (y[row] - totals[node, MEAN])
    for child in range(len(parent) - 1, 0, -1):
        own, above = totals[child], totals[parent[child]]
        if by_class:
            for label in range(len(own)):
                above[label] += own[label]
        elif own[WEIGHT] > 0:
            step, share = own[MEAN] - above[MEAN], own[WEIGHT] / (own[WEIGHT] + above[WEIGHT])
            above[SQUARED_ERROR] += own[SQUARED_ERROR] + step * step * above[WEIGHT] * share
            above[MEAN] += step * share
            above[WEIGHT] += own[WEIGHT]
