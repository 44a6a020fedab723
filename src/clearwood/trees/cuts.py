"""The best cut of an ordered column.

Rows are tallied in buckets of ranks, and the cuts between buckets are tried. Only a bucket whose
bound says that it might hold a better cut is then sorted and searched, so the result is exact.
"""

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.kernel import inner
from clearwood.trees.choosing import consider
from clearwood.trees.counting import add_row, bucket_of
from clearwood.trees.criteria import close_bound, quadratic_bound, weight_of
from clearwood.trees.records import MAX_BUCKETS, Record
from clearwood.trees.sorting import POSITION, sort_keys


@inner(inline=True)
def lay_out(layout: Record, lowest: int, highest: int, n_rows: int) -> None:
    """Choose buckets for codes in this range. Bounds are tight enough with about 2√n of them."""
    root = int(np.sqrt(n_rows))
    # Large nodes make do with half as many, to stay in the cache.
    wanted = min(max(2 * root, 12), max(root, 256), MAX_BUCKETS * 5 // 8)
    span, shift = highest - lowest, 0
    if span >= min(max(2 * wanted, n_rows // 4), MAX_BUCKETS):
        while span >> shift >= wanted + wanted // 2:
            shift += 1
    # Bucket 0 is for gaps. The lowest code, often a pile of zeros, has bucket 1 to itself.
    layout.shift, layout.origin = shift, lowest + 1 - (2 << shift)
    layout.n_buckets = ((highest - layout.origin) >> shift) + 1


@inner(inline=True)
def cut_between_buckets(
    tallies: Floats,
    layout: Record,
    total: Floats,
    scale: Floats,
    left: Floats,
    bounds: Floats,
    search: Record,
) -> None:
    """Try each cut between buckets, with gaps on either side, and note what each bucket might hide."""
    width, criterion = search.width, search.criterion
    gap_weight = weight_of(tallies, width, criterion)
    hides_cuts = search.exact and layout.shift > 0
    ends_tried = search.min_leaf == 0 and search.direction == 0
    layout.bound = -np.inf
    if hides_cuts:
        bounds[: layout.n_buckets] = -np.inf
    for gap_branch in range(1, -1 if gap_weight > 0 else 0, -1):
        left_weight = 0.0 if gap_branch else gap_weight
        for slot in range(width):
            left[slot] = 0.0 if gap_branch else tallies[slot]
        for number in range(1, layout.n_buckets):
            bucket = tallies[number * width :]
            weight = weight_of(bucket, width, criterion)
            if weight == 0:
                continue
            bound = quadratic_bound(left, left_weight, bucket, weight, total, scale, search)
            if bound >= search.floor and hides_cuts and number > 1:
                inside = min(bound, close_bound(left, left_weight, bucket, weight, total, search, ends_tried))
                bounds[number] = max(bounds[number], inside)
                layout.bound = max(layout.bound, inside)
            left_weight += weight
            for slot in range(np.uint64(width)):
                left[slot] += bucket[slot]
            if bound >= search.floor:
                last_code = layout.origin + ((number + 1) << layout.shift) - 1
                consider(search, left, left_weight, total, last_code, gap_branch)


@inner
def collect_promising(
    codes: Codes, rows: Array, layout: Record, bounds: Floats, floor: float, keys: Indices, spare: Indices
) -> int:
    """Sort the rows of the buckets that might beat the floor into `keys`, and return their number."""
    count, column = 0, layout.column
    for index in range(len(rows)):
        code = codes[rows[index].row, column]
        keys[np.uint64(count)] = np.int64(code) << 32 | index
        count += bounds[np.uint64(bucket_of(code, layout))] > floor
    sort_keys(keys[:count], spare)
    return count


@inner(inline=True)
def cut_inside_buckets(
    rows: Array,
    keys: Indices,
    tallies: Floats,
    layout: Record,
    slot_of_class: Indices,
    total: Floats,
    left: Floats,
    search: Record,
) -> None:
    """Try each cut among the sorted rows of some whole buckets."""
    width, criterion = search.width, search.criterion
    for gap_branch in range(1, -1 if weight_of(tallies, width, criterion) > 0 else 0, -1):
        left[:width] = 0.0
        left_weight, n_passed = 0.0, gap_branch
        for index in range(len(keys)):
            code = keys[index] >> 32
            number = bucket_of(code, layout)
            while n_passed < number:
                left_weight += weight_of(tallies[n_passed * width :], width, criterion)
                for slot in range(np.uint64(width)):
                    left[slot] += tallies[np.uint64(n_passed * width) + slot]
                n_passed += 1
            n_passed = number + 1
            row = rows[np.uint64(keys[index] & POSITION)]
            add_row(left, 0, row, slot_of_class, search)
            left_weight += row.weight
            if index + 1 < len(keys) and keys[index + 1] >> 32 != code:
                consider(search, left, left_weight, total, code, gap_branch)
