"""Cost-complexity pruning: the price per leaf at which each test stops paying for itself."""

import numpy as np

from clearwood.core.arrays import Codes, Floats, Whole
from clearwood.core.kernel import inner, kernel
from clearwood.trees.nodes import Nodes

_NONE = -1


def savings(nodes: Nodes, losses: Floats) -> Floats:
    """For each test, its loss as a leaf less that of its children as leaves. A leaf has 0."""
    return (losses - np.bincount(nodes.parent[1:], losses[1:], len(nodes))) * ~nodes.is_leaf


def critical_prices(nodes: Nodes, losses: Floats) -> Floats:
    """The tree that minimises loss + price * leaves keeps the tests whose critical price is above the price.

    `losses` is each node's loss as a leaf. This is Breiman's weakest-link sequence, in n log n.
    """
    prices, saved = np.zeros(len(nodes)), savings(nodes, losses)
    links = np.full((3, len(nodes)), _NONE, np.int32)
    _critical_prices(nodes.parent, nodes.n_children.astype(np.float64) - 1, saved, prices, *links)
    prices[prices < 1e-12 * losses[0]] = 0.0
    return prices


def along_prices(nodes: Nodes, critical: Floats, losses: Floats, prices: Floats) -> Floats:
    """The sum of `losses` over the leaves of the tree pruned at each of the rising prices."""
    lost_from = np.searchsorted(prices, critical)
    kept = np.cumsum(np.bincount(lost_from, savings(nodes, losses), len(prices) + 1)[::-1])[::-1]
    return losses[0] - kept[1:]


@kernel
def _critical_prices(
    parent: Codes, added: Floats, saved: Floats, prices: Floats, heap_of: Codes, left: Codes, right: Codes
) -> None:
    """A test absorbs the groups of tests below it that save more per leaf, since they fall with it."""
    for node in range(len(parent) - 1, -1, -1):
        if added[node] < 0:
            continue
        top: Whole = np.int64(heap_of[node])
        while top != _NONE and prices[top] > saved[node] / added[node]:
            saved[node] += saved[top]
            added[node] += added[top]
            top = _meld(np.int64(left[top]), np.int64(right[top]), prices, left, right)
        prices[node], left[node] = saved[node] / added[node], top
        if node:
            heap_of[parent[node]] = _meld(np.int64(heap_of[parent[node]]), node, prices, left, right)
    for node in range(1, len(parent)):
        prices[node] = min(prices[node], prices[parent[node]])


@inner
def _meld(first: Whole, second: Whole, prices: Floats, left: Codes, right: Codes) -> int:
    """Join two skew heaps that keep their highest price on top."""
    top = last = _NONE
    while first != _NONE or second != _NONE:
        if first == _NONE or (second != _NONE and prices[second] > prices[first]):
            first, second = second, first
        if last == _NONE:
            top = first
        else:
            left[last] = first
        if second == _NONE:
            break
        last, first = first, np.int64(right[first])
        right[last] = left[last]
    return top
