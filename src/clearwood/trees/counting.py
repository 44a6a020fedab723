"""Gathering a node's rows into tallies: in total, by bucket of ranks, or by category."""

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.kernel import inner
from clearwood.core.prefetch import prefetch
from clearwood.trees.criteria import impurity
from clearwood.trees.records import SQUARED_ERROR, SQUARES, SUM, WEIGHT, Record

LOOK_AHEAD = 16


@inner(inline=True)
def add_row(tallies: Floats, start: int, row: Record, slot_of_class: Indices, node: Record) -> None:
    if node.criterion == SQUARED_ERROR:
        residual = row.y - node.mean
        tallies[np.uint64(start + WEIGHT)] += row.weight
        tallies[np.uint64(start + SUM)] += row.weight * residual
        tallies[np.uint64(start + SQUARES)] += row.weight * residual * residual
    else:
        tallies[np.uint64(start + slot_of_class[np.uint32(row.y)])] += row.weight


@inner
def count_total(rows: Array, slot_of_class: Indices, total: Floats, node: Record) -> bool:
    """Tally the node, giving slots only to the classes that it has. Says whether its rows differ."""
    weight, differ = 0.0, False
    total[:] = 0.0
    if node.criterion == SQUARED_ERROR:
        first, excess = rows[0].y, 0.0
        for row in rows:
            weight += row.weight
            excess += row.weight * (row.y - first)
            differ |= row.y != first
        node.width, node.mean = 3, first + excess / weight
        for row in rows:
            add_row(total, 0, row, slot_of_class, node)
    else:
        for row in rows:
            total[np.uint32(row.y)] += row.weight
        node.width = 0
        for label in range(node.n_classes):
            if total[label] > 0:
                weight += total[label]
                slot_of_class[label], total[node.width] = node.width, total[label]
                node.width += 1
        differ = node.width > 1
    node.weight = weight
    node.impurity = impurity(total, node.width, node.criterion) if differ else 0.0
    return differ


@inner(inline=True)
def bucket_of(code: int, layout: Record) -> int:
    return max((code - layout.origin) >> layout.shift, 0) if code >= 0 else 0


@inner
def count_buckets(
    codes: Codes, rows: Array, layouts: Array, slot_of_class: Indices, node: Record, tallies: Floats
) -> None:
    """Tally several columns in one pass, since a row's codes lie together in memory."""
    width, n_columns, flat = node.width, codes.shape[1], codes.reshape(-1)
    first, last = np.int64(layouts[0].column), np.int64(layouts[-1].column)
    for index in range(len(rows)):
        ahead = rows[min(index + LOOK_AHEAD, len(rows) - 1)].row * n_columns
        prefetch(flat, ahead + first)
        prefetch(flat, ahead + last)
        row = rows[index]
        row_codes, weight = codes[row.row], row.weight
        if node.criterion == SQUARED_ERROR:
            residual = row.y - node.mean
            for place in range(len(layouts)):
                layout = layouts[place]
                start = (layout.first + bucket_of(row_codes[layout.column], layout)) * 3
                tallies[np.uint64(start + WEIGHT)] += weight
                tallies[np.uint64(start + SUM)] += weight * residual
                tallies[np.uint64(start + SQUARES)] += weight * residual * residual
        else:
            own = tallies[slot_of_class[np.uint32(row.y)] :]
            for place in range(len(layouts)):
                layout = layouts[place]
                own[np.uint64((layout.first + bucket_of(row_codes[layout.column], layout)) * width)] += weight


@inner
def count_levels(
    codes: Codes,
    rows: Array,
    column: int,
    slot_of_class: Indices,
    node: Record,
    slot_of_level: Codes,
    levels: Codes,
    tallies: Floats,
) -> int:
    """Tally just the levels that occur, for a category with too many to give each a bucket.

    `levels` gets each tally's code plus one, so a gap is 0. Returns how many there are.
    """
    count = 0
    for row in rows:
        level = np.uint32(codes[row.row, column] + 1)
        if slot_of_level[level] == 0:
            tallies[count * node.width : (count + 1) * node.width] = 0.0
            levels[count] = level
            count += 1
            slot_of_level[level] = count
        add_row(tallies, (slot_of_level[level] - 1) * node.width, row, slot_of_class, node)
    for place in range(count):
        slot_of_level[levels[place]] = 0
    return count
