"""Growing and refining the rule in hand, for the rows that reach it.

A row's gain is the reward of the rule's answer less what the row earns now, so the best rule is the
box with the largest sum of gains.
"""

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.core.bitsets import Bits, lowest_bit
from clearwood.core.kernel import inner
from clearwood.rules.search.conditions import (
    NONE,
    ONE,
    best_condition,
    cost_of,
    find_failing,
    rule_length,
    size_of,
)
from clearwood.rules.search.drafts import find_cover, spare_slot
from clearwood.rules.search.records import MOST_BINS, Bench, Draft, Grid

# While a rule grows, about this many of the rows on each side stand for them all.
GROWING_ROWS = 400
MOST_STEPS = 12


@inner
def grow_rule(grid: Grid, draft: Draft, bench: Bench, seed_row: int, caution: float, bonus: float) -> None:
    """Narrow an empty rule around a row. Losses count little at first, so early steps keep most gains."""
    rule, terms = draft.shut[spare_slot(draft)], bench.terms[0]
    rule[:] = NONE
    for word in range(len(bench.reach)):
        bench.chosen[word] = bench.reach[word]
    n_rows = _gather(grid, draft, bench, bonus)
    for _ in range(MOST_STEPS):
        gained = _count_balanced(grid, bench, n_rows, caution)
        room = terms.max_conditions - rule_length(grid, rule)[0]
        most, best_column, best_shut = 0.0, -1, NONE
        for column in range(len(rule) if room > 0 else 0):
            gains = bench.inside[column * MOST_BINS :][: grid.n_bins[column]]
            gains[grid.bins[seed_row, column]] += 1e3 * gained
            added, shut = best_condition(gains, grid.is_nominal[column], terms.price / 2, room)
            if added > most:
                most, best_column, best_shut = added, column, shut
        if best_column < 0:
            break
        rule[best_column] |= best_shut
        n_before, n_rows = n_rows, 0
        for index in range(n_before):
            row = bench.rows[index]
            bench.rows[np.uint64(n_rows)], bench.gains[np.uint64(n_rows)] = row, bench.gains[index]
            n_rows += 0 if best_shut >> np.uint64(grid.bins[row, np.uint64(best_column)]) & ONE else 1


@inner
def refine_rule(grid: Grid, draft: Draft, bench: Bench, bonus: float) -> bool:
    """Add, drop, move or swap one condition at a time while that gains, and say whether any did."""
    for step in range(MOST_STEPS):
        find_cover(grid, draft, bench)
        if not _take_best_step(grid, draft, bench, bonus):
            return step > 0
    find_cover(grid, draft, bench)
    return True


@inner
def _take_best_step(grid: Grid, draft: Draft, bench: Bench, bonus: float) -> bool:
    slot, terms = spare_slot(draft), bench.terms[0]
    rule, cover = draft.shut[slot], draft.covers[slot]
    room = terms.max_conditions - rule_length(grid, rule)[0]
    for word in range(len(cover)):
        bench.chosen[word] = bench.reach[word] & cover[word]
    bench.inside[:] = 0.0
    _count(grid, bench, _gather(grid, draft, bench, bonus), bench.inside)
    most, new_column, new_shut = _best_addition(grid, bench, bench.inside, rule, room)
    dropped = -1
    for column in range(len(rule)):
        shut, n_bins, is_nominal = rule[column], grid.n_bins[column], grid.is_nominal[column]
        if not shut:
            continue
        find_failing(grid, column, shut, bench.fails)
        for word in range(len(cover)):
            bench.chosen[word] = bench.reach[word] & bench.fails[word] & ~bench.fails_two[word]
        for index in range(len(bench.inside)):
            bench.widened[index] = bench.inside[index]
        freed = _count(grid, bench, _gather(grid, draft, bench, bonus), bench.widened)
        freed += terms.price * cost_of(shut, n_bins, is_nominal)
        rule[column] = NONE
        added, other, other_shut = _best_addition(
            grid, bench, bench.widened, rule, room + size_of(shut, n_bins, is_nominal)
        )
        rule[column] = shut
        if freed + added > most:
            most, dropped, new_column, new_shut = freed + added, column, other, other_shut
    if most <= 1e-3 * terms.price:
        return False
    if dropped >= 0:
        rule[dropped] = NONE
    if new_column >= 0:
        rule[new_column] = new_shut
    return True


@inner
def _best_addition(
    grid: Grid, bench: Bench, counts: Floats, rule: Bits, room: int
) -> tuple[float, int, np.uint64]:
    most, best_column, best_shut, price = 0.0, -1, NONE, bench.terms[0].price
    for column in range(len(rule) if room > 0 else 0):
        gains = counts[column * MOST_BINS :][: grid.n_bins[column]]
        if not rule[column] and _losses(gains) - price > most:
            added, shut = best_condition(gains, grid.is_nominal[column], price, room)
            if added > most:
                most, best_column, best_shut = added, column, shut
    bench.terms[0].work_left -= 2 * len(grid.from_bin)
    return most, best_column, best_shut


@inner(reorder=True)
def _losses(gains: Floats) -> float:
    """The most that any condition could add, which rules out most columns at a glance."""
    losses = 0.0
    for number in range(len(gains)):
        losses += abs(gains[number]) - gains[number]
    return losses / 2


@inner
def _gather(grid: Grid, draft: Draft, bench: Bench, bonus: float) -> int:
    """List the chosen rows that can gain or lose. Rows of the rule's own class gain `bonus` more."""
    label = draft.labels[spare_slot(draft)]
    rewards, count, n_seen = grid.rewards[label], 0, 0
    for word in range(len(bench.chosen)):
        rows = bench.chosen[word]
        while rows:
            row = np.uint64(64 * word + lowest_bit(rows))
            gain = np.float64(rewards[row] - draft.earned[row])
            if bonus:
                gain += bonus * grid.stakes[row] * (grid.best_label[row] == label)
            bench.rows[np.uint64(count)], bench.gains[np.uint64(count)] = row, gain
            count, n_seen = count + (gain != 0), n_seen + 1
            rows &= rows - ONE
    bench.terms[0].work_left -= 4 * n_seen
    return count


@inner(inline=True)
def _add_row(grid: Grid, row: np.uint32, gain: float, counts: Floats) -> None:
    bins = grid.bins[row]
    for column in range(len(bins)):
        counts[np.uint64(column * MOST_BINS + bins[column])] += gain


@inner
def _count(grid: Grid, bench: Bench, n_rows: int, counts: Floats) -> float:
    """Add the listed rows' gains to their bins, and return their sum."""
    total = 0.0
    for index in range(n_rows):
        _add_row(grid, bench.rows[index], bench.gains[index], counts)
        total += bench.gains[index]
    bench.terms[0].work_left -= n_rows * grid.bins.shape[1]
    return total


@inner
def _count_balanced(grid: Grid, bench: Bench, n_rows: int, caution: float) -> float:
    """Count a sample of the listed rows, with losses shrunk to at most `caution` times the gains."""
    gained, lost, n_gaining = 0.0, 1e-300, 0
    for gain in bench.gains[:n_rows]:
        gained, lost, n_gaining = gained + max(gain, 0.0), lost + max(-gain, 0.0), n_gaining + (gain > 0)
    bench.inside[:] = 0.0
    for sign, n_own, scale in (
        (1.0, n_gaining, 1.0),
        (-1.0, n_rows - n_gaining, min(caution * gained / lost, 1.0)),
    ):
        stride = n_own // GROWING_ROWS + 1
        for index in range(0, n_rows, stride):
            if sign * bench.gains[index] > 0:
                _add_row(grid, bench.rows[index], bench.gains[index] * scale * stride, bench.inside)
        bench.terms[0].work_left -= n_own // stride * grid.bins.shape[1] + 2 * n_rows + len(grid.from_bin)
    return gained
