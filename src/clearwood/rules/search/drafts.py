"""Taking rules out of a draft list and putting them in, while each row's owner stays up to date."""

import numpy as np

from clearwood.core.bitsets import lowest_bit
from clearwood.core.kernel import inner
from clearwood.rules.search.conditions import NONE, ONE, find_failing, rule_length
from clearwood.rules.search.records import DEFAULT_SLOT, Bench, Draft, Grid


@inner(inline=True)
def spare_slot(draft: Draft) -> int:
    """The slot of the rule in hand: the one just taken out, or the next to be put in."""
    return draft.order[draft.totals[0].n_rules]


@inner(inline=True)
def hand_over(grid: Grid, draft: Draft, bench: Bench, row: np.uint64, slot: int) -> None:
    reward = grid.rewards[np.uint64(draft.labels[slot]), row]
    draft.totals[0].reward += np.float64(reward) - draft.earned[row]
    bench.flow[np.uint32(draft.owner[row])] -= 1
    bench.flow[np.uint64(slot)] += 1
    draft.owner[row], draft.earned[row] = slot, reward


@inner
def take_out(grid: Grid, draft: Draft, bench: Bench, place: int) -> None:
    """Remove a rule, and give its rows to the later rules."""
    totals, slot = draft.totals[0], draft.order[place]
    find_reach(grid, draft, bench, place)
    totals.n_rules -= 1
    totals.cost -= rule_length(grid, draft.shut[slot])[1]
    for later in range(place, totals.n_rules):
        draft.order[later] = draft.order[later + 1]
    draft.order[totals.n_rules] = slot
    for word in range(len(bench.reach)):
        orphans, later = bench.reach[word] & draft.covers[slot, word], place
        while orphans:
            heir = draft.order[later] if later < totals.n_rules else DEFAULT_SLOT
            taken = orphans & draft.covers[heir, word]
            orphans, later = orphans ^ taken, later + 1
            while taken:
                hand_over(grid, draft, bench, np.uint64(64 * word + lowest_bit(taken)), heir)
                taken &= taken - ONE


@inner
def put_in(grid: Grid, draft: Draft, bench: Bench, place: int) -> None:
    """Insert the rule in hand, whose cover and reach are known."""
    totals, slot = draft.totals[0], spare_slot(draft)
    for later in range(totals.n_rules, place, -1):
        draft.order[later] = draft.order[later - 1]
    draft.order[place] = slot
    totals.n_rules += 1
    totals.cost += rule_length(grid, draft.shut[slot])[1]
    for word in range(len(bench.reach)):
        taken = bench.reach[word] & draft.covers[slot, word]
        while taken:
            hand_over(grid, draft, bench, np.uint64(64 * word + lowest_bit(taken)), slot)
            taken &= taken - ONE


@inner
def relabel_default(grid: Grid, draft: Draft, bench: Bench, label: int) -> None:
    draft.labels[DEFAULT_SLOT] = label
    for row in range(len(draft.owner)):
        if draft.owner[row] == DEFAULT_SLOT:
            hand_over(grid, draft, bench, np.uint64(row), DEFAULT_SLOT)


@inner
def find_reach(grid: Grid, draft: Draft, bench: Bench, place: int) -> None:
    """The rows that no rule before this place matches."""
    reach, every_row = bench.reach, grid.from_bin[0]
    for word in range(len(reach)):
        reach[word] = every_row[word]
    for slot in draft.order[:place]:
        cover = draft.covers[slot]
        for word in range(len(reach)):
            reach[word] &= ~cover[word]
    bench.terms[0].work_left -= place * len(reach) // 2


@inner
def find_cover(grid: Grid, draft: Draft, bench: Bench) -> None:
    """The rows that the rule in hand matches, and those that fail two of its conditions."""
    slot = spare_slot(draft)
    rule, cover, every_row = draft.shut[slot], draft.covers[slot], grid.from_bin[0]
    fails, fails_two = bench.fails, bench.fails_two
    for word in range(len(cover)):
        cover[word], fails_two[word] = every_row[word], NONE
    for column in range(len(rule)):
        if rule[column]:
            find_failing(grid, column, rule[column], fails)
            for word in range(len(cover)):
                fails_two[word] |= fails[word] & ~cover[word]
                cover[word] &= ~fails[word]


@inner
def best_place(grid: Grid, draft: Draft, bench: Bench, usual: int) -> tuple[int, float]:
    """Where the rule in hand gains most, and how much. It leaves its usual place only for a gain."""
    slot, n_rules, by_slot = spare_slot(draft), draft.totals[0].n_rules, bench.by_slot
    rewards, cover = grid.rewards[draft.labels[slot]], draft.covers[slot]
    by_slot[DEFAULT_SLOT] = 0.0
    for other in draft.order[:n_rules]:
        by_slot[other] = 0.0
    for word in range(len(cover)):
        rows = cover[word]
        while rows:
            row = np.uint64(64 * word + lowest_bit(rows))
            by_slot[np.uint32(draft.owner[row])] += rewards[row] - draft.earned[row]
            rows &= rows - ONE
    gain, best, most = 0.0, usual, -np.inf
    for place in range(n_rules, -1, -1):
        gain += by_slot[draft.order[place] if place < n_rules else DEFAULT_SLOT]
        if gain + 1e-3 * bench.terms[0].price * (place == usual) > most:
            best, most = place, gain + 1e-3 * bench.terms[0].price * (place == usual)
    return best, most


@inner
def copy_draft(source: Draft, copy: Draft) -> None:
    copy.totals[0] = source.totals[0]
    n_rules = source.totals[0].n_rules
    for place in range(len(source.order)):
        copy.order[place] = source.order[place]
    for slot in range(len(source.labels)):
        copy.labels[slot] = source.labels[slot]
    for slot in source.order[:n_rules]:
        for column in range(source.shut.shape[1]):
            copy.shut[slot, column] = source.shut[slot, column]
        cover, cover_copy = source.covers[slot], copy.covers[slot]
        for word in range(len(cover)):
            cover_copy[word] = cover[word]
    for row in range(len(source.owner)):
        copy.owner[row], copy.earned[row] = source.owner[row], source.earned[row]
