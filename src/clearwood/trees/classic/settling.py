"""Turning each node's chosen candidate into a test, and marking each of its rows with a branch."""

import numpy as np

from clearwood.core.arrays import Array, Codes
from clearwood.core.kernel import inner, kernel
from clearwood.trees.classic.candidates import ABOVE_ALL, take_up_rows
from clearwood.trees.classic.cells import extent, fetch, fill_gaps, set_gaps_aside
from clearwood.trees.classic.dealing import count_branches
from clearwood.trees.classic.nominal import group_levels
from clearwood.trees.classic.records import (
    CLASS_COMMONEST,
    COMMONEST,
    FRACTIONAL,
    MAX_SPELLED_LEVELS,
    MULTIWAY,
    OWN_VALUE,
    Bench,
    Inputs,
)
from clearwood.trees.nodes import EVERY_BRANCH
from clearwood.trees.records import Record

# Until the branches are weighed, this stands for the heaviest.
HEAVIEST = -2


@kernel
def settle_tests(
    inputs: Inputs, rows: Array, chosen: Array, tests: Array, routes: Codes, bench: Bench
) -> None:
    """Complete tests that have their span, column and `first_route`. A route is a code and its branch."""
    rules = inputs.rules[0]
    for number in range(len(tests)):
        test = tests[number]
        own, column = rows[test.start : test.stop], inputs.columns[test.column]
        cells, fill = bench.cells[: len(own)], -1
        fetch(inputs.codes, own, np.int64(test.column), 1, cells)
        test.met_gaps, test.n_routes, test.other_branch = extent(cells)[2], 0, 0
        if rules.gaps in (COMMONEST, CLASS_COMMONEST):
            take_up_rows(own, rules, bench)
            fill = fill_gaps(own, cells, column, inputs.values, rules.gaps == CLASS_COMMONEST, bench)
        if column.is_nominal:
            _settle_levels(inputs, own, cells, fill, test, routes[test.first_route :], bench)
        else:
            _settle_cut(own, cells, fill, rules, chosen[number], test)
        test.n_dealt = count_branches(own, np.int64(test.n_children), bench.bounds, bench.by_level)
        heaviest = 0
        for branch in range(test.n_children):
            if bench.bounds[branch] > bench.bounds[heaviest]:
                heaviest = branch
        test.gap_branch = heaviest if test.gap_branch == HEAVIEST else test.gap_branch
        test.other_branch = heaviest if test.other_branch == HEAVIEST else test.other_branch


@inner(inline=True)
def _settle_cut(rows: Array, cells: Codes, fill: int, rules: Record, chosen: Record, test: Record) -> None:
    cut, low, high = chosen.code, -1, ABOVE_ALL
    for index in range(len(cells)):
        code = cells[index]
        low, high = max(low, code if code <= cut else -1), min(high, code if code > cut else ABOVE_ALL)
    test.low, test.high, test.n_children = low, high if high < ABOVE_ALL else -1, 2
    if rules.gaps == FRACTIONAL:
        test.gap_branch = EVERY_BRANCH
    elif fill >= 0:
        test.gap_branch = fill > cut
    elif not test.met_gaps:
        test.gap_branch = HEAVIEST
    elif rules.gaps == OWN_VALUE:
        test.n_children += high < ABOVE_ALL
        test.gap_branch = test.n_children - 1
    else:
        test.gap_branch = chosen.gap_branch
    gap_branch = test.gap_branch
    for index in range(len(cells)):
        rows[index].code = np.int32(cells[index] > cut) if cells[index] >= 0 else gap_branch


@inner(inline=True)
def _settle_levels(
    inputs: Inputs, rows: Array, cells: Codes, fill: int, test: Record, routes: Codes, bench: Bench
) -> None:
    """Group the levels again, as the search did, and give each group a branch in `bench.by_level`."""
    rules, known = inputs.rules[0], rows
    for index in range(len(rows)):
        rows[index].code = cells[index]
    if test.met_gaps and rules.gaps == FRACTIONAL:
        known = bench.rows[: set_gaps_aside(rows, cells, bench.rows)]
    take_up_rows(known, rules, bench)
    count = group_levels(known, cells[: len(known)], inputs.columns[test.column].n_codes, rules, bench)[0]
    if rules.form == MULTIWAY:
        _route_each(inputs, count, test, routes, bench)
    else:
        _route_two(count, test, routes, bench)
    if rules.gaps == FRACTIONAL:
        bench.by_level[0] = EVERY_BRANCH
    elif fill >= 0:
        bench.by_level[0] = bench.by_level[fill + 1]
    elif not test.met_gaps:
        bench.by_level[0] = test.other_branch
    test.gap_branch = bench.by_level[0]
    if test.other_branch == HEAVIEST:
        test.other_branch = test.gap_branch
    for index in range(len(rows)):
        rows[index].code = bench.by_level[np.uint32(rows[index].code + 1)]


@inner(inline=True)
def _route_two(count: int, test: Record, routes: Codes, bench: Bench) -> None:
    """The side with fewer levels is listed and comes first. Any other level takes the second branch."""
    first, n_second = np.int64(bench.levels[0] == 0), 0
    for place in range(first, count):
        n_second += bench.groups[place]
    n_first = count - first - n_second
    listed = 1 if n_first == 0 or 0 < n_second < n_first else 0
    test.n_children, test.other_branch = 2, 1
    for place in range(count):
        bench.by_level[bench.levels[place]] = bench.groups[place] != listed
        if place >= first and bench.groups[place] == listed:
            routes[test.n_routes, 0], routes[test.n_routes, 1] = bench.levels[place] - 1, 0
            test.n_routes += 1


@inner(inline=True)
def _route_each(inputs: Inputs, count: int, test: Record, routes: Codes, bench: Bench) -> None:
    """A branch per level. C4.5 gives one to each level that has no rows here; otherwise they share one."""
    column, first = inputs.columns[test.column], np.int64(bench.levels[0] == 0)
    spelled = inputs.rules[0].release_8 and column.n_offered <= MAX_SPELLED_LEVELS
    for place in range(column.n_codes if spelled else count - first):
        code = place if spelled else bench.levels[first + place] - 1
        if not np.isnan(inputs.values[column.first_value + code]):
            routes[test.n_routes, 0], routes[test.n_routes, 1] = code, test.n_routes
            bench.by_level[code + 1] = test.n_routes
            test.n_routes += 1
    test.n_children, test.other_branch = test.n_routes, HEAVIEST
    if test.n_routes < column.n_offered:
        test.other_branch = test.n_children
        test.n_children += 1
    if first and bench.groups[0]:
        bench.by_level[0] = bench.by_level[bench.levels[bench.groups[0]]]
    elif first:
        bench.by_level[0] = test.n_children
        test.n_children += 1
