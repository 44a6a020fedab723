"""Leaf probabilities that do not swear by a handful of rows."""

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.trees.nodes import Nodes

IMAGINED_ROWS = 1.0


def smoothed_shares(nodes: Nodes) -> Floats:
    """Each node's class shares, with one imagined row that has its parent's smoothed shares."""
    totals, depths = nodes.totals, nodes.depths
    shares = np.empty_like(totals)
    shares[0] = totals[0] / totals[0].sum()
    for level in np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths)))[1:-1]:
        blended = totals[level] + IMAGINED_ROWS * shares[nodes.parent[level]]
        shares[level] = blended / blended.sum(axis=1, keepdims=True)
    return shares
