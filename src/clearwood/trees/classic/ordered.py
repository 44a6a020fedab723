"""One ordered column's best cut, whether or not it is the node's best.

As in the binary grower, only buckets of ranks that might hide a better cut are sorted. Here the cuts
are also counted and met in rising order, because C4.5's charge and its ties depend on both.
"""

import numpy as np

from clearwood.core.arrays import Array, Codes, Indices
from clearwood.core.kernel import inner
from clearwood.trees.classic.cells import tally_buckets
from clearwood.trees.classic.records import Bench
from clearwood.trees.counting import add_row, bucket_of
from clearwood.trees.criteria import close_bound, quadratic_bound, set_scales, split_gain, weight_of
from clearwood.trees.cuts import lay_out
from clearwood.trees.records import ENTROPY, MAX_BUCKETS, Record
from clearwood.trees.sorting import POSITION, sort_keys

# Up to this many rows are quicker to sort than to tally in buckets.
FEW_ROWS = 32
# A cut wins only by more than the tolerance, so cuts a few tolerances below the best can sway the result.
SWAY = 16


@inner
def best_cut(
    rows: Array, cells: Codes, lowest: int, highest: int, has_ties: bool, charged: bool, bench: Bench
) -> tuple[float, float]:
    """Leave the best cut in `bench.search`, unless it gains less than `floor` there.

    Returns the weight below the cut and, if `charged`, the log of the number of cuts allowed.
    """
    node, layout = bench.search[0], bench.layout[0]
    sorts_all = len(rows) <= FEW_ROWS and 2 * (highest - lowest) > len(rows)
    if sorts_all:
        layout.origin, layout.shift, layout.n_buckets = lowest - (1 << 30), 30, 2
    else:
        lay_out(layout, lowest, highest, len(rows))
        _refine(layout, lowest, highest, len(rows))
    tally_buckets(rows, cells, layout, bench.slot_of_class, node, bench.tallies)
    set_scales(bench.total, node, bench.scale)
    hides_cuts = layout.shift > 0 and not sorts_all
    charge = left_weight = 0.0
    for second_look in range(1 + hides_cuts):
        if sorts_all:
            bench.bounds[0], bench.bounds[1], opens = 0.0, 1.0, True
        else:
            opens = hides_cuts and (second_look == 1 or charged) and _mark_buckets(second_look == 1, bench)
        if second_look and not opens:
            break
        keys = bench.keys[: _sort_marked(cells, bench) if opens else 0]
        left_weight, n_tried, n_refused = _scan(rows, keys, second_look == 1, bench)
        if charged and not second_look:
            n_values = _count_distinct(cells, bench.stamps) if hides_cuts and has_ties else n_tried
            n_values = len(rows) if hides_cuts and not has_ties else n_values
            charge = np.log(max(n_values - n_refused, 1))
        node.floor = max(
            node.floor, max(node.best_gain, charge if charged else -np.inf) - SWAY * node.tolerance
        )
    return left_weight, charge


@inner(inline=True)
def _refine(layout: Record, lowest: int, highest: int, n_rows: int) -> None:
    """Halve a large node's buckets. A weak column must be searched too, and needs tighter bounds."""
    while layout.shift and 2 * layout.n_buckets <= MAX_BUCKETS and layout.n_buckets**2 < 2 * n_rows:
        layout.shift -= 1
        layout.origin = lowest + 1 - (2 << layout.shift)
        layout.n_buckets = ((highest - layout.origin) >> layout.shift) + 1


@inner(inline=True)
def _scan(rows: Array, keys: Indices, again: bool, bench: Bench) -> tuple[float, int, int]:
    """Try the cut after each bucket, and after each value among the sorted rows of the marked buckets.

    Returns the weight below the best cut, the number of cuts, and how many left a side too light.
    """
    node, layout, left, total = bench.search[0], bench.layout[0], bench.left, bench.total
    width, criterion = node.width, node.criterion
    gap_weight = weight_of(bench.tallies, width, criterion)
    needs_logs = criterion == ENTROPY and (node.weight != len(rows) or len(rows) > 4096)
    best, best_weight, n_tried, n_refused = -np.inf, 0.0, 0, 0
    for gap_branch in range(1, -1 if gap_weight > 0 else 0, -1):
        left_weight, index = 0.0 if gap_branch else gap_weight, 0
        for slot in range(width):
            left[slot] = 0.0 if gap_branch else bench.tallies[slot]
        for number in range(1, layout.n_buckets):
            bucket = bench.tallies[number * width :]
            weight = weight_of(bucket, width, criterion)
            is_sorted = index < len(keys) and bucket_of(keys[np.uint64(index)] >> 32, layout) == number
            if again and index == len(keys):
                break
            more = weight > 0
            while more:
                if is_sorted:
                    code = following = keys[np.uint64(index)] >> 32
                    while following == code:
                        row = rows[np.uint64(keys[np.uint64(index)] & POSITION)]
                        add_row(left, 0, row, bench.slot_of_class, node)
                        left_weight += row.weight
                        index += 1
                        following = keys[np.uint64(index)] >> 32 if index < len(keys) else -1
                    more = bucket_of(following, layout) == number
                else:
                    for slot in range(np.uint64(width)):
                        left[slot] += bucket[slot]
                    left_weight += weight
                    code, more = layout.origin + ((number + 1) << layout.shift) - 1, False
                if again and not is_sorted and number > 1:  # its bound was below the floor
                    continue
                n_tried += 1
                if min(left_weight, node.weight - left_weight) < node.least:
                    n_refused += 1
                    continue
                wanted = max(best + node.tolerance, node.floor)
                if (
                    needs_logs
                    and quadratic_bound(left, left_weight, bench.nothing, 0.0, total, bench.scale, node)
                    < wanted
                ):
                    continue
                gain = split_gain(left, left_weight, total, node)
                if gain > wanted:
                    best, best_weight, node.best_code, node.best_gap_branch = (
                        gain,
                        left_weight,
                        code,
                        gap_branch,
                    )
    node.best_gain = best
    return best_weight, n_tried, n_refused


@inner(inline=True)
def _mark_buckets(promising: bool, bench: Bench) -> bool:
    """Mark the buckets that might hide a cut above the floor, or else those where a side may be too light."""
    node, layout, left, total = bench.search[0], bench.layout[0], bench.left, bench.total
    width, criterion = node.width, node.criterion
    gap_weight, found = weight_of(bench.tallies, width, criterion), False
    bench.bounds[: layout.n_buckets] = 0.0
    for gap_branch in range(1, -1 if gap_weight > 0 else 0, -1):
        left_weight = 0.0 if gap_branch else gap_weight
        for slot in range(width):
            left[slot] = 0.0 if gap_branch else bench.tallies[slot]
        for number in range(1, layout.n_buckets):
            bucket = bench.tallies[number * width :]
            weight = weight_of(bucket, width, criterion)
            if weight == 0:
                continue
            if promising:
                marked = (
                    quadratic_bound(left, left_weight, bucket, weight, total, bench.scale, node) >= node.floor
                    and close_bound(left, left_weight, bucket, weight, total, node) >= node.floor
                )
            else:
                marked = min(left_weight, node.weight - left_weight - weight) < node.least
            if marked and number > 1:  # bucket 1 holds one value
                bench.bounds[number], found = 1.0, True
            left_weight += weight
            for slot in range(np.uint64(width)):
                left[slot] += bucket[slot]
    return found


@inner(inline=True)
def _sort_marked(cells: Codes, bench: Bench) -> int:
    keys, marks, count = bench.keys, bench.bounds, 0
    origin, shift = np.int64(bench.layout[0].origin), np.int64(bench.layout[0].shift) & 31
    for index in range(len(cells)):
        code = np.int64(cells[index])
        keys[np.uint64(count)] = code << 32 | index
        count += marks[np.uint64((code - origin) >> shift if code >= 0 else 0)] > 0
    sort_keys(keys[:count], bench.spare_keys)
    return count


@inner(inline=True)
def _count_distinct(cells: Codes, stamps: Codes) -> int:
    """The last of `stamps` is the latest stamp, so the others need no clearing."""
    stamps[-1] += 1
    stamp, count = stamps[-1], 0
    for index in range(len(cells)):
        count += stamps[np.uint32(cells[index])] != stamp
        stamps[np.uint32(cells[index])] = stamp
    return count
