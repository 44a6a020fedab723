"""The grower: share the splitting among threads, then assemble the chosen tests into a tree."""

import heapq
import threading
from dataclasses import dataclass, replace

import numpy as np

from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.decimals import date_cuts, short_cuts
from clearwood.core.progress import progress
from clearwood.core.threads import parallel_map, thread_count
from clearwood.table.dataset import Dataset
from clearwood.table.schema import Schema
from clearwood.table.table import Table
from clearwood.trees.nodes import LEAF, Nodes, runs
from clearwood.trees.ranks import rank_columns
from clearwood.trees.records import CRITERIA, ROW, SEARCH, SPAN, TEST, Space, new_space
from clearwood.trees.splitting import split_nodes
from clearwood.trees.tallying import tally
from clearwood.trees.walking import descend, router_of

CELLS_PER_CALL = 40_000_000
TESTS_PER_CALL = 8192
# Below this many cells, handing work to another thread costs more than it saves.
CELLS_WORTH_SHARING = 30_000


@dataclass(frozen=True, kw_only=True)
class Growth:
    """How to grow a tree of binary tests.

    A test scores its gain, less `charge` nats for each nat that it takes to name its cut or subset,
    and must score above `min_score`. `jitter` shrinks each column's gains by a random share up to
    that much. Without `exact`, only cuts between buckets of ranks are tried. `directions` says for
    each column whether the answer may only rise (1) or fall (-1) with it.
    """

    criterion: str
    max_depth: int | None = None
    min_leaf: float = 0.0
    max_leaves: int | None = None
    max_features: int | None = None
    directions: tuple[int, ...] | None = None
    min_score: float = -np.inf
    charge: float = 0.0
    jitter: float = 0.0
    exact: bool = True
    seed: int = 0


def grow(data: Dataset, growth: Growth, top: Nodes | None = None) -> Nodes:
    """Grow a tree, or grow on from the leaves of `top`."""
    top = top or Nodes.single_leaf()
    run = _Run(data, growth, top)
    with progress("Growing the tree", len(data)) as bar:
        waiting = run.openings[run.openings["stop"] - run.openings["start"] > 1]
        waiting = waiting[waiting["depth"] < run.search["max_depth"]] if len(data.schema) else waiting[:0]
        while len(waiting):
            before = _sizes(waiting).sum()
            waiting = run.advance(waiting)
            bar.advance(before - _sizes(waiting).sum())
    nodes, gains = run.assemble()
    return nodes if growth.max_leaves is None else best_first(nodes, gains, growth.max_leaves)


class _Run:
    def __init__(self, data: Dataset, growth: Growth, top: Nodes) -> None:
        self.data, self.growth, self.top = data, growth, top
        self.ranks = data.shared(rank_columns)
        self.search = _search_record(data, growth)
        self.directions = np.array(growth.directions or np.zeros(len(data.schema)), np.int64)
        self.rows = np.empty(len(data), ROW)
        self.rows["row"] = np.arange(len(data)) if data.rows is None else data.rows
        self.rows["y"], self.rows["weight"] = data.y, data.weights
        self.spare_rows = np.empty_like(self.rows)
        self.open_nodes = np.flatnonzero(top.is_leaf)
        self.openings = self._place_rows()
        self.tests: list[Array] = [np.empty(0, TEST)]
        self.routes: list[Codes] = [np.empty(0, np.int32)]
        self.spaces: dict[int, Space] = {}

    def _place_rows(self) -> Array:
        """Put the rows of each leaf of the top together, and return their spans."""
        spans = np.zeros(len(self.open_nodes), SPAN)
        if len(self.top) == 1:
            spans["stop"] = len(self.rows)
            return spans
        stops = descend(router_of(self.top, self.data.schema), self.data.whole, self.data.rows)
        self.rows = self.rows[np.argsort(stops, kind="stable")]
        sizes = np.bincount(stops, minlength=len(self.top))[self.open_nodes]
        spans["stop"] = np.cumsum(sizes)
        spans["start"], spans["depth"] = spans["stop"] - sizes, self.top.depths[self.open_nodes]
        return spans

    def advance(self, waiting: Array) -> Array:
        """Do one round of work and return the nodes that still wait."""
        n_columns, sizes = len(self.data.schema), _sizes(waiting)
        now, budget = np.argsort(-sizes), max(CELLS_PER_CALL // n_columns, 1)
        if self.growth.max_leaves is not None and self.growth.max_leaves < len(self.data) // 64:
            now, budget = np.flatnonzero(self._may_be_chosen(waiting)), 1
            waiting, now = waiting[now], np.arange(len(now))
        elif thread_count() > 1:
            # Nodes too large to balance among the threads are split once, and the rest wait.
            large = sizes[now] > max(sizes.sum() // (2 * thread_count()), CELLS_WORTH_SHARING // n_columns)
            if large.any():
                now, budget = now[: max(large.sum(), thread_count())], 1
        results = parallel_map(lambda index: self._split(waiting[index], budget), now)
        self.tests += [tests for _, tests, _ in results]
        self.routes += [routes for _, _, routes in results]
        return joined([np.delete(waiting, now), *(left for left, _, _ in results)])

    def _split(self, span: np.record, budget: int) -> tuple[Array, Array, Codes]:
        thread = threading.get_ident()
        space = self.spaces.get(thread) or self.spaces.setdefault(
            thread, new_space(self.ranks, self.search, len(self.rows))
        )
        room = min(span["stop"] - span["start"], budget, TESTS_PER_CALL)
        stack, tests = np.empty(room + 2, SPAN), np.empty(room, TEST)
        routes = np.empty(len(space.levels) + 4 * room, np.int32)
        stack[0] = span
        height, n_tests, n_routes = split_nodes(
            self.ranks, self.rows, self.spare_rows, self.directions, space, stack, budget, tests, routes
        )
        return stack[:height], tests[:n_tests], routes[:n_routes]

    def _may_be_chosen(self, waiting: Array) -> Array:
        """Best-first growth reaches a node only if no test above it gains less than the last one chosen."""
        tests, wanted = joined(self.tests), (self.growth.max_leaves or 0) - 1
        if len(tests) < max(wanted, 1):
            return np.full(len(waiting), wanted > 0)
        weakest = np.full(len(tests) + len(waiting), np.inf)
        starts, stops = (np.concatenate([tests[end], waiting[end]]) for end in ("start", "stop"))
        for start, stop, gain in zip(
            *(tests[name].tolist() for name in ("start", "stop", "gain")), strict=True
        ):
            np.minimum(weakest, gain, out=weakest, where=(starts >= start) & (stops <= stop))
        return weakest[len(tests) :] >= np.sort(weakest[: len(tests)])[-wanted]

    def assemble(self) -> tuple[Nodes, Floats]:
        """The tree and each node's gain. Tests go in order of depth and rows, whichever thread found them."""
        tests, routes = joined(self.tests), np.concatenate(self.routes)
        route_starts = np.cumsum(tests["n_routes"]) - tests["n_routes"]
        stride = len(self.rows) + 1
        order = np.argsort(tests["depth"] * stride + tests["start"])
        tests, top = tests.take(order), self.top
        children = np.empty(2 * len(tests), SPAN)
        children["start"][::2], children["stop"][::2] = tests["start"], tests["middle"]
        children["start"][1::2], children["stop"][1::2] = tests["middle"], tests["stop"]
        children["depth"] = np.repeat(tests["depth"] + 1, 2)
        spans = joined([self.openings, children])
        numbers = np.concatenate([self.open_nodes, len(top) + np.arange(len(children))])
        keys = np.where(_sizes(spans) > 0, spans["depth"] * stride + spans["start"], -1)
        by_key = np.argsort(keys, kind="stable")
        owners = numbers[by_key[np.searchsorted(keys[by_key], tests["depth"] * stride + tests["start"])]]

        def extended(old: Array, of_tests: Array | int, of_leaves: int = 0) -> Array:
            new = np.full(len(top) + len(children), of_leaves, old.dtype)
            new[: len(old)], new[owners] = old, of_tests
            return new

        route_owner = np.concatenate(
            [np.repeat(np.arange(len(top)), top.n_routes), np.repeat(owners, tests["n_routes"])]
        )
        route_code = np.concatenate([top.route_code, routes[runs(route_starts[order], tests["n_routes"])]])
        route_branch = np.concatenate(
            [top.route_branch, np.repeat(1 - tests["other_branch"], tests["n_routes"])]
        )
        by_route = np.argsort(route_owner << 32 | route_code)
        nodes = Nodes(
            column=extended(top.column, tests["column"], LEAF),
            first_child=extended(top.first_child, len(top) + 2 * np.arange(len(tests))),
            n_children=extended(top.n_children, 2),
            cut=extended(top.cut, _cuts(self.data.whole, tests)),
            gap_branch=extended(top.gap_branch, tests["gap_branch"]),
            met_gaps=extended(top.met_gaps, tests["met_gaps"]),
            other_branch=extended(top.other_branch, tests["other_branch"]),
            n_routes=extended(top.n_routes, tests["n_routes"]),
            route_code=route_code[by_route],
            route_branch=route_branch[by_route],
            totals=top.totals,
        )
        leaves = np.flatnonzero(nodes.is_leaf[numbers])
        leaves = leaves[np.argsort(spans["start"][leaves])]
        stops = np.repeat(numbers[leaves].astype(np.int32), _sizes(spans)[leaves])
        totals = tally(nodes.parent, stops, self.rows["y"], self.rows["weight"], self.data.n_classes)
        return replace(nodes, totals=totals), extended(np.full(len(top), np.inf), tests["gain"])


def _search_record(data: Dataset, growth: Growth) -> Array:
    search = np.zeros(1, SEARCH)
    for name in ("min_leaf", "min_score", "charge", "jitter", "exact", "seed"):
        search[name] = getattr(growth, name)
    limits = (growth.max_depth, growth.max_leaves and growth.max_leaves - 1, 1 << 40)
    search["max_depth"] = min(limit for limit in limits if limit is not None)
    search["criterion"], search["n_classes"] = CRITERIA[growth.criterion], data.n_classes
    search["max_features"] = min(growth.max_features or len(data.schema), len(data.schema))
    return search


def _cuts(table: Table, tests: Array) -> Floats:
    cuts = np.where(tests["n_routes"] > 0, 0.0, np.nan)
    ordered = np.flatnonzero((tests["n_routes"] == 0) & (tests["high_row"] >= 0))
    columns = tests["column"][ordered]
    low, high = (
        table.storage[tests[side][ordered], table.slots[columns]] for side in ("low_row", "high_row")
    )
    cuts[ordered] = readable_cuts(table.schema, columns, low, high)
    return cuts


def readable_cuts(schema: Schema, columns: Codes, low: Floats, high: Floats) -> Floats:
    """A readable cut between each pair of neighbouring values. An ordered category is cut at the lower."""
    cuts = short_cuts(low, high)
    for column in np.unique(columns).tolist():
        kind = schema.columns[column].kind
        if kind != "numeric":
            own = columns == column
            cuts[own] = date_cuts(low[own], high[own]) if kind == "date" else low[own]
    return cuts


def best_first(nodes: Nodes, gains: Floats, max_leaves: int) -> Nodes:
    """Keep the tests that growing by greatest gain would reach first."""
    keeps_test, reachable = np.zeros(len(nodes), bool), [(0.0, 0)]
    while reachable and max_leaves > 1:
        _, node = heapq.heappop(reachable)
        if 1 < nodes.n_children[node] <= max_leaves:
            keeps_test[node] = True
            max_leaves -= int(nodes.n_children[node]) - 1
            for child in nodes.children(node):
                heapq.heappush(reachable, (-gains[child], child))
    return nodes.pruned(keeps_test)[0]


def _sizes(spans: Array) -> Indices:
    return spans["stop"] - spans["start"]


def joined(records: list[Array]) -> Array:
    """Concatenate as bytes, since NumPy is slow to compare record types."""
    return np.concatenate([part.view(np.uint8) for part in records]).view(records[0].dtype)
