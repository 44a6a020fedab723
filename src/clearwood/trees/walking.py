"""Sending rows down a tree."""

from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.kernel import inner, kernel
from clearwood.core.threads import parallel_map, spans
from clearwood.table.schema import Schema
from clearwood.table.table import Cells, Table
from clearwood.trees.nodes import EVERY_BRANCH, Nodes, runs

ROWS_PER_CALL = 32_768
ROWS_PER_BLOCK = 256
# Categories with up to this many levels get a direct look-up per test; others a binary search.
DIRECT_LEVELS = 256
_BY_NUMBER, _BY_SEARCH, _BY_RANK = -1, -2, -3


class Router(NamedTuple):
    """The arrays of `Nodes` that route rows. `lookup[lookup_start[node] + code]` is a code's branch."""

    column: Codes
    first_child: Codes
    n_children: Codes
    cut: Floats
    gap_branch: Codes
    other_branch: Codes
    route_start: Indices
    route_code: Codes
    route_branch: Codes
    lookup_start: Codes
    lookup: Codes


def router_of(nodes: Nodes, schema: Schema) -> Router:
    n_levels = np.array([len(column.levels) for column in schema.columns] + [0])[nodes.column]
    lookup_start = np.where(nodes.n_routes > 0, _BY_SEARCH, np.where(n_levels > 0, _BY_RANK, _BY_NUMBER))
    direct = np.flatnonzero((nodes.n_routes > 0) & (n_levels <= DIRECT_LEVELS))
    lookup_start[direct] = np.cumsum(n_levels[direct]) - n_levels[direct]
    lookup = np.repeat(nodes.other_branch[direct], n_levels[direct])
    routes = runs(nodes.route_start[direct], nodes.n_routes[direct])
    places = np.repeat(lookup_start[direct], nodes.n_routes[direct]) + nodes.route_code[routes]
    lookup[places] = nodes.route_branch[routes]
    arrays = [getattr(nodes, name) for name in Router._fields[:-2]] + [lookup_start.astype(np.int32), lookup]
    return Router(*(np.require(array, requirements="CW") for array in arrays))


def descend(router: Router, table: Table, rows: Indices | None = None) -> Codes:
    """The node where each row stops: its leaf, or a test that sends it down every branch."""
    rows = np.empty(0, np.int64) if rows is None else rows
    stops = np.empty(len(rows) or len(table), np.int32)

    def descend_span(span: slice) -> None:
        moving = np.empty(ROWS_PER_BLOCK, np.uint32)
        _descend(router, table.cells, rows[span], span.start, stops[span], moving)

    parallel_map(descend_span, spans(len(stops), ROWS_PER_CALL))
    return stops


def blend(router: Router, table: Table, rows: Indices, weights: Floats, values: Floats) -> Floats:
    """For rows that go down several branches, the leaves' values weighted by the branches' shares."""
    blended = np.zeros((len(rows), values.shape[1]))
    values = np.require(values, requirements="CW")

    def blend_span(span: slice) -> None:
        stack, shares = np.empty(len(weights), np.int32), np.empty(len(weights))
        _blend(router, table.cells, rows[span], weights, values, stack, shares, blended[span])

    parallel_map(blend_span, spans(len(rows), ROWS_PER_CALL // 8))
    return blended


@inner(inline=True)
def branch_of(router: Router, node: Array, value: float) -> int:
    start = router.lookup_start[node]
    if start == _BY_NUMBER:
        return router.gap_branch[node] if value != value else np.int32(value > router.cut[node])
    if not value >= 0:
        return router.gap_branch[node]
    if start >= 0:
        return router.lookup[np.uint64(start + np.int64(value))]
    if start == _BY_RANK:
        return np.int32(value > router.cut[node])
    low, high = router.route_start[node], router.route_start[np.int64(node) + 1]
    while high - low > 1:
        middle = (low + high) >> 1
        low, high = (middle, high) if router.route_code[middle] <= value else (low, middle)
    return router.route_branch[low] if router.route_code[low] == value else router.other_branch[node]


@kernel
def _descend(
    router: Router, cells: Cells, rows: Indices, first_row: int, stops: Codes, moving: Array
) -> None:
    """Move a block of rows one level at a time, so that no step waits for the one before it."""
    stops[:] = 0
    for start in range(0, len(stops) if router.column[0] >= 0 else 0, ROWS_PER_BLOCK):
        n_moving = min(ROWS_PER_BLOCK, len(stops) - start)
        for index in range(n_moving):
            moving[index] = start + index
        while n_moving:
            n_left = 0
            for index in range(n_moving):
                place = moving[np.uint64(index)]
                node = np.uint32(stops[place])
                row = rows[place] if len(rows) else first_row + place
                offset = cells.offsets[np.uint32(router.column[node])]
                branch = branch_of(router, node, cells.flat[np.uint64(offset + row * cells.row_step)])
                if branch == EVERY_BRANCH:
                    continue
                child = router.first_child[node] + branch
                stops[place] = child
                moving[np.uint64(n_left)] = place
                n_left += router.column[np.uint64(child)] >= 0
            n_moving = n_left


@kernel
def _blend(
    router: Router,
    cells: Cells,
    rows: Indices,
    weights: Floats,
    values: Floats,
    stack: Codes,
    shares: Floats,
    blended: Floats,
) -> None:
    for index in range(len(rows)):
        stack[0], shares[0], height = 0, 1.0, 1
        while height:
            height -= 1
            node, share = np.uint32(stack[height]), shares[height]
            if router.column[node] < 0:
                for output in range(values.shape[1]):
                    blended[index, output] += share * values[node, output]
                continue
            value = cells.flat[cells.offsets[router.column[node]] + rows[index] * cells.row_step]
            branch = branch_of(router, node, value)
            first = router.first_child[node]
            if branch != EVERY_BRANCH:
                stack[height] = first + branch
                height += 1
                continue
            for child in range(first + router.n_children[node] - 1, first - 1, -1):
                if weights[child] > 0:
                    stack[height], shares[height] = child, share * (weights[child] / weights[node])
                    height += 1


@kernel
def renumber(
    first_child: Codes, n_children: Codes, stand_in: Indices, order: Indices, new_first_child: Codes
) -> int:
    """List the nodes that the root reaches, level by level. Returns how many there are."""
    order[0], count, place = stand_in[0], 1, 0
    while place < count:
        new_first_child[place] = count
        for branch in range(n_children[order[place]]):
            order[count] = stand_in[first_child[order[place]] + branch]
            count += 1
        place += 1
    return count
