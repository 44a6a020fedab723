"""The best way to part a category's levels in two. A gap counts as one more level."""

import numpy as np

from clearwood.core.arrays import Codes, Floats, Indices
from clearwood.core.kernel import inner
from clearwood.trees.choosing import consider
from clearwood.trees.criteria import weight_of
from clearwood.trees.records import SQUARED_ERROR, Record
from clearwood.trees.sorting import POSITION, sort_keys

# With three classes or more, every subset is tried for up to this many levels.
MAX_EXHAUSTIVE = 8
POWER_ITERATIONS = 5


@inner(inline=True)
def keep_present(tallies: Floats, n_buckets: int, levels: Codes, node: Record) -> int:
    """Close up the tallies of the levels that occur, as `count_levels` leaves them."""
    count, width = 0, node.width
    for number in range(n_buckets):
        if weight_of(tallies[number * width :], width, node.criterion) > 0:
            for slot in range(width):
                tallies[count * width + slot] = tallies[number * width + slot]
            levels[count] = number
            count += 1
    return count


@inner
def best_subset(
    tallies: Floats,
    levels: Codes,
    total: Floats,
    left: Floats,
    keys: Indices,
    spare: Indices,
    best_levels: Codes,
    search: Record,
) -> None:
    """If a subset is the best test so far, `best_levels` gets its `best_code` levels and then the rest."""
    count, width = len(levels), search.width
    by_order = width == 2 or search.criterion == SQUARED_ERROR or count > MAX_EXHAUSTIVE
    if by_order:
        _order_levels(tallies, count, total, left, keys, spare, search)
    left[:width] = 0.0
    left_weight, members, best = 0.0, 0, 0
    for step in range(1, count if by_order else 1 << (count - 1)):
        place, sign = keys[step - 1] & POSITION if by_order else 0, 1.0
        if not by_order:  # a Gray code moves one level at each step
            while not step >> place & 1:
                place += 1
            members ^= 1 << place
            sign = 1.0 if members >> place & 1 else -1.0
        left_weight += sign * weight_of(tallies[place * width :], width, search.criterion)
        for slot in range(width):
            left[slot] += sign * tallies[place * width + slot]
        if consider(search, left, left_weight, total, 1 << 40, 0):
            best = step if by_order else members
    if best:
        n_left, n_right = 0, 0
        for index in range(count):
            level = levels[keys[index] & POSITION if by_order else index]
            if index < best if by_order else best >> index & 1 == 1:
                best_levels[n_left] = level
                n_left += 1
            else:
                n_right += 1
                best_levels[count - n_right] = level
        search.best_code, search.n_best_levels = n_left, count


@inner
def _order_levels(
    tallies: Floats, count: int, total: Floats, axis: Floats, keys: Indices, spare: Indices, node: Record
) -> None:
    """Sort the levels by mean, by share of a class, or along the main axis of their class shares.

    For the first two the best subset is a run from the start of that order (Breiman); for the
    third it usually is (Coppersmith, Hong and Hosking).
    """
    width, criterion = node.width, node.criterion
    if criterion == SQUARED_ERROR or width == 2:
        axis[:width] = 0.0
        axis[1] = 1.0
    else:
        _main_axis(tallies, count, total, axis, tallies[-width:], node)
    positions, reach = spare.view(np.float64), 1e-300
    for place in range(count):
        along = 0.0
        for slot in range(width):
            along += axis[slot] * tallies[place * width + slot]
        positions[place] = along / weight_of(tallies[place * width :], width, criterion)
        reach = max(reach, abs(positions[place]))
    for place in range(count):
        keys[place] = np.int64((positions[place] / reach + 1) * (2**30 - 1)) << 32 | place
    sort_keys(keys[:count], spare)


@inner(inline=True)
def _main_axis(
    tallies: Floats, count: int, total: Floats, axis: Floats, following: Floats, node: Record
) -> None:
    width = node.width
    for slot in range(width):
        axis[slot] = (slot * 0.6180339887) % 1.0  # any start with no symmetry
    for _ in range(POWER_ITERATIONS):
        centre, length = 0.0, 1e-300
        for slot in range(width):
            centre += axis[slot] * total[slot] / node.weight
            following[slot] = 0.0
        for place in range(count):
            tally, along = tallies[place * width :], 0.0
            for slot in range(width):
                along += axis[slot] * tally[slot]
            along = along / weight_of(tally, width, node.criterion) - centre
            for slot in range(width):
                following[slot] += along * tally[slot]
        for slot in range(width):
            length = max(length, abs(following[slot]))
        for slot in range(width):
            axis[slot] = following[slot] / length
