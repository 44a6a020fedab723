"""Handing a node's rows to its children. Each row's `code` is its branch, which may be every branch."""

import numpy as np

from clearwood.core.arrays import Array, Codes, Flags, Floats, Indices
from clearwood.core.kernel import inner, kernel
from clearwood.trees.classic.records import EPSILON, Whole
from clearwood.trees.nodes import MEAN, SQUARED_ERROR, WEIGHT


@inner
def count_branches(rows: Array, n_children: Whole, shares: Floats, sizes: Codes) -> int:
    """Each branch's share of the known weight, and its rows, the shared ones too. Returns their sum."""
    for branch in range(n_children):
        shares[branch], sizes[branch] = 0.0, 0
    known, n_shared = 0.0, 0
    for index in range(len(rows)):
        branch, weight = rows[index].code, rows[index].weight
        if branch < 0:
            n_shared += 1
        else:
            shares[np.uint32(branch)] += weight
            sizes[np.uint32(branch)] += 1
            known += weight
    n_dealt = 0
    for branch in range(n_children):
        shares[branch] = shares[branch] / known if known > 0 else 1 / n_children
        sizes[branch] += n_shared * (shares[branch] > EPSILON)
        n_dealt += sizes[branch]
    return n_dealt


@inner
def deal(rows: Array, shares: Floats, sizes: Codes, dealt: Array, start: int, spans: Indices) -> None:
    """Write each branch's rows to `dealt` from `start`, and their span to `spans`, given `count_branches`."""
    for branch in range(len(spans)):
        spans[branch, 0] = spans[branch, 1] = start
        start += sizes[branch]
    for index in range(len(rows)):
        if rows[index].code >= 0:
            own = np.uint32(rows[index].code)
            dealt[np.uint64(spans[own, 1])] = rows[index]
            spans[own, 1] += 1
            continue
        for every in range(len(spans)):
            if shares[every] > EPSILON:
                dealt[spans[every, 1]] = rows[index]
                dealt[spans[every, 1]].weight *= shares[every]
                spans[every, 1] += 1


@kernel
def deal_tests(
    rows: Array,
    tests: Array,
    starts: Indices,
    first_child: Indices,
    shares: Floats,
    sizes: Codes,
    dealt: Array,
    spans: Indices,
) -> None:
    for number in range(len(tests)):
        own, n_children = rows[tests[number].start : tests[number].stop], np.int64(tests[number].n_children)
        count_branches(own, n_children, shares, sizes)
        deal(
            own,
            shares,
            sizes,
            dealt,
            starts[number],
            spans[first_child[number] : first_child[number] + n_children],
        )


@kernel
def weigh_nodes(
    rows: Array, spans: Indices, by_class: bool, least: float, noise: float, totals: Floats, may_split: Flags
) -> None:
    """Fill the nodes' totals. A node may split if it weighs `least`, with more than `noise` of it wrong."""
    for node in range(len(spans)):
        own, total = rows[spans[node, 0] : spans[node, 1]], totals[node]
        weight = wrong = 0.0
        if by_class:
            for index in range(len(own)):
                total[np.uint32(own[index].y)] += own[index].weight
            most = 0.0
            for count in total:
                weight, wrong, most = weight + count, wrong + min(count, most), max(count, most)
        elif len(own):
            excess = 0.0
            for row in own:
                weight, excess = weight + row.weight, excess + row.weight * (row.y - own[0].y)
            mean = own[0].y + excess / weight
            for row in own:
                wrong += row.weight * (row.y - mean) ** 2
            total[WEIGHT], total[MEAN], total[SQUARED_ERROR] = weight, mean, wrong
        may_split[node] = weight >= least and wrong > noise
