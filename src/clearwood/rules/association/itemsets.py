"""Frequent itemsets by Eclat (Zaki 2000): depth first, rarest item first, counting rows as bits."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clearwood.core.arrays import Codes, Indices
from clearwood.core.bitsets import Bits, count_both, intersect
from clearwood.core.kernel import inner, kernel
from clearwood.core.progress import progress
from clearwood.core.threads import parallel_map, spans

NO_PARENT = -1
TOO_MANY = -1
FIRST_CAPACITY = 2**14
PARENT, ITEM, COUNT, LENGTH = range(4)
# Fewer items than this are searched sooner than threads can share them out.
ITEMS_PER_TASK = 8

# Gives an item and the later ones that may join it, and their bits over at least the rows that hold it.
Branch = Callable[[int], tuple[Codes, Bits]]


@dataclass(frozen=True, eq=False)
class Itemsets:
    """A prefix tree: set `i` is set `parents[i]` plus the later item `items[i]`, and is in `counts[i]` rows.

    The first sets are the single items, in order. A set's children lie side by side, in their items' order.
    """

    parents: Indices
    items: Indices
    counts: Indices
    lengths: Indices

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def children(self) -> tuple[Indices, Indices]:
        """Where each set's children start and stop."""
        starts, stops = np.zeros((2, len(self)), np.int64)
        edges = np.flatnonzero(np.diff(self.parents, prepend=NO_PARENT, append=NO_PARENT))
        owners = self.parents[edges[:-1]]
        starts[owners], stops[owners] = edges[:-1], edges[1:]
        return starts, stops

    def up_to(self, length: int) -> "Itemsets":
        kept = self.lengths <= length
        parents = np.where(self.parents == NO_PARENT, NO_PARENT, (np.cumsum(kept) - 1)[self.parents])
        return Itemsets(parents[kept], self.items[kept], self.counts[kept], self.lengths[kept])

    def members(self, chosen: Indices, length: int) -> Indices:
        """The items of some sets of one length, with a column for each set."""
        members = np.empty((length, len(chosen)), np.int64)
        for place in range(length):
            members[place], chosen = self.items[chosen], self.parents[chosen]
        return members


def frequent_itemsets(
    counts: Indices, branch: Branch, min_count: int, max_length: int | None, most: int
) -> Itemsets | None:
    """All sets in at least `min_count` rows, given the frequent items' counts; None if over `most`."""
    n_items = len(counts)
    # A set has 2**length - 1 frequent subsets, so a longer one than this proves that there are too many.
    too_long = (most + 1).bit_length()
    max_length = min(max_length or too_long, too_long)
    total, lock = [n_items], threading.Lock()  # every thread stops once the total is too large

    def search(items: slice) -> list[Indices]:
        parts = []
        for item in range(items.start, items.stop):
            room = most - total[0]
            part = _sets_under(*branch(item), min_count, max_length, too_long, room) if room >= 0 else None
            with lock:
                total[0] += most + 1 if part is None else len(part)
            if part is None:
                break
            parts.append(part)
            bar.advance()
        return parts

    with progress("Finding itemsets", n_items) as bar:
        tasks = parallel_map(search, spans(n_items if max_length > 1 else 0, ITEMS_PER_TASK))
    return _joined(counts, [part for task in tasks for part in task]) if total[0] <= most else None


def _sets_under(
    items: Codes, bits: Bits, min_count: int, max_length: int, too_long: int, room: int
) -> Indices | None:
    """The frequent sets that extend the first item, or None if they overflow the room."""
    prefixes, stack = np.empty((max_length, bits.shape[1]), np.uint64), np.empty((max_length, 2), np.int64)
    for capacity in (min(FIRST_CAPACITY, room), room):
        found = np.empty((capacity, 4), np.int64)
        size = _extend(bits, min_count, too_long, prefixes, stack, found)
        if size != TOO_MANY:
            found[:size, ITEM] = items[found[:size, ITEM]]
            return found[:size].copy()
    return None


def _joined(counts: Indices, parts: list[Indices]) -> Itemsets:
    """The single items, then what was found under each of them."""
    ones = np.ones(len(counts), np.int64)
    singles = np.column_stack([ones * NO_PARENT, np.arange(len(counts)), counts, ones])
    start = len(counts)
    for item, part in enumerate(parts):
        part[:, PARENT] = np.where(part[:, PARENT] == NO_PARENT, item, part[:, PARENT] + start)
        start += len(part)
    return Itemsets(*np.concatenate([singles, *parts]).T.copy())


@kernel
def _extend(bits: Bits, min_count: int, too_long: int, prefixes: Bits, stack: Indices, found: Indices) -> int:
    """Fill `found` with the frequent sets that start with item 0, no longer than `stack`, and count them.

    A set is tried only with the last items of its later siblings. `stack` holds, for each length,
    the next set to extend and the end of its siblings.
    """
    size = 0
    intersect(bits[0], bits[0], prefixes[0])
    for item in range(1, len(bits)):
        count = count_both(prefixes[0], bits[item])
        if count >= min_count:
            if size == len(found):
                return TOO_MANY
            size = _note(found, size, NO_PARENT, item, count, 2)
    depth, stack[0, 0], stack[0, 1] = 0, 0, size
    while depth >= 0:
        current, stop = stack[depth, 0], stack[depth, 1]
        if current < stop and depth + 2 >= too_long:
            return TOO_MANY
        if current + 1 >= stop or depth + 2 >= len(stack):
            depth -= 1
            continue
        stack[depth, 0] += 1
        intersect(prefixes[depth], bits[found[current, ITEM]], prefixes[depth + 1])
        depth += 1
        stack[depth, 0] = size
        for sibling in range(current + 1, stop):
            count = count_both(prefixes[depth], bits[found[sibling, ITEM]])
            if count >= min_count:
                if size == len(found):
                    return TOO_MANY
                size = _note(found, size, current, found[sibling, ITEM], count, depth + 2)
        stack[depth, 1] = size
    return size


@inner
def _note(found: Indices, size: int, parent: int, item: int, count: np.int64, length: int) -> int:
    found[size, PARENT], found[size, ITEM], found[size, COUNT], found[size, LENGTH] = (
        parent,
        item,
        count,
        length,
    )
    return size + 1
