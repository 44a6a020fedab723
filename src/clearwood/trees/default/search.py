"""The default search: estimate the loss at every size, choose a size, and find a good tree of that size."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.core.progress import progress
from clearwood.core.threads import parallel_map
from clearwood.model.working import Working
from clearwood.table.dataset import Dataset
from clearwood.trees.default.copies import distinct_rows
from clearwood.trees.default.lookahead import hidden_first_test
from clearwood.trees.default.objective import Objective, recounted, steering_factors, totals_of
from clearwood.trees.default.reworking import rework
from clearwood.trees.default.sizes import Prunings
from clearwood.trees.default.teacher import ROW_WEIGHT, Lesson, prepare_lesson
from clearwood.trees.grower import Growth, grow
from clearwood.trees.nodes import Nodes

MAX_LEAVES = 4096
T = {
    "halving": 0.014,
    "share": 0.15,
    "guard": 0.03,
    "taught": 3000,
    "starts": 4,
    "jit": 0.3,
    "passes": 2,
    "fee": 0.02,
    "charge": 1.0,
    "bigstarts": 3,
    "folds": 4,
    "rhalving": 0.008,
    "bigfee": 1.0,
    "limited": 0.2,
    "realmix": 0.0,
    "minscore": -2.0,
}


def spread_sizes(largest: int) -> list[int]:
    """Every size up to 32, then sizes a tenth apart."""
    spaced = np.geomspace(1, largest, int(np.log(largest) / np.log(1.1)) + 1).round().astype(int)
    return np.union1d(np.arange(1, min(largest, 32) + 1), [*spaced, largest]).tolist()


@dataclass(frozen=True)
class _Candidate:
    """A tree's prunings, with the estimated loss per row on new rows at each size."""

    prunings: Prunings
    estimates: Floats


class Search:
    """Small tables learn from a forest, which also judges sizes. Large ones judge sizes on held-out rows."""

    def __init__(self, data: Dataset, growth: Growth, random: np.random.Generator) -> None:
        data = data.detached()
        self.data, self.random = data, random
        self.dictated, self.limited = growth.top, growth.max_leaves is not None
        self.most = growth.max_leaves or MAX_LEAVES
        self.objective = Objective.of(data)
        self.distinct = distinct_rows(data)
        self.growth = replace(
            growth,
            max_leaves=None,
            max_depth=min(self.most - 1, 1 << 30 if growth.max_depth is None else growth.max_depth),
        )
        self.may_rechoose = growth.directions is None
        least = self._prunings(grow(data, replace(self.growth, max_depth=0)))
        self.candidates = [_Candidate(least, least.judged / data.weights.sum())]
        self.halving = 0.0
        self.exact_fit: Nodes | None = None
        if not len(data.schema) or data.y.min() == data.y.max() or not self.growth.max_depth:
            return
        with progress("Searching for a small tree") as self.bar:
            if self.dictated is None and self.may_rechoose and self.growth.max_depth > 1:
                self.growth = replace(
                    self.growth, top=hidden_first_test(self.distinct, self.growth, self.objective)
                )
            n_distinct = len(self.distinct.data)
            if (
                n_distinct <= T["taught"]
                and n_distinct * len(data.schema) * max(data.n_classes // 10, 1) <= 300_000
            ):
                self._learn_from_forest()
            else:
                self._learn_from_rows()

    def best(self, working: Working | None = None) -> Nodes:
        candidate = min(self.candidates, key=lambda each: self._scores(each).min())
        scores = self._scores(candidate)
        size = int(scores.argmin()) + 1
        if working is not None:
            shown = np.unique(np.r_[np.geomspace(1, len(scores), 16).round().astype(int), size]) - 1
            rows = zip(shown + 1, candidate.estimates[shown], scores[shown], strict=True)
            outcome = f"Each doubling of the leaves must save {self.halving:.4f} a row; {size:,} is best."
            working.add(
                "Choosing the size",
                ["leaves", "estimated loss", "with the price of size"],
                (row for row in rows if np.isfinite(row[2])),
                outcome,
            )
        if self.exact_fit is not None and self.exact_fit.is_leaf.sum() <= size:
            return self.exact_fit
        return self._settled(candidate.prunings.at(size))

    def path(self) -> list[Nodes]:
        """The best tree found at each of a spread of sizes."""
        largest = max(len(candidate.prunings.losses) for candidate in self.candidates)
        trees = []
        for size in spread_sizes(largest):
            able = [each for each in self.candidates if len(each.prunings.losses) >= size]
            trees.append(
                self._settled(min(able, key=lambda each: each.estimates[size - 1]).prunings.at(size))
            )
        by_size = {int(tree.is_leaf.sum()): tree for tree in [*reversed(trees), self.best()]}
        return [by_size[size] for size in sorted(by_size)]

    def _learn_from_forest(self) -> None:
        real = self.distinct.data
        lesson = prepare_lesson(self.distinct, self.growth, self.random)
        if lesson is None:
            return
        scale = lesson.soft.weights.sum() / real.weights.sum()
        growth = replace(self.growth, min_leaf=max(self.growth.min_leaf * scale, 2 * ROW_WEIGHT), exact=False)

        def examined(nodes: Nodes) -> _Candidate:
            judged = (
                self.objective.losses(nodes.totals, totals_of(nodes, lesson.exam)) / lesson.exam.weights.sum()
            )
            prunings = self._prunings(nodes, judged)
            return _Candidate(prunings, prunings.judged)

        plain = self._grow_steered(real, replace(self.growth, charge=T["charge"] * self.distinct.copies))
        if not self.objective.losses(plain.totals, plain.totals)[plain.is_leaf].any():
            self.exact_fit = plain
        first = [examined(recounted(nodes, lesson.soft)) for nodes in (grow(lesson.sharp, growth), plain)]
        self._set_price(first)
        size = min((self._scores(each).min(), int(self._scores(each).argmin()) + 1) for each in first)[1]
        growth = replace(growth, min_leaf=max(growth.min_leaf, lesson.soft.weights.sum() / (30 * size)))

        def attempt(start: int) -> _Candidate:
            candidate = first[start] if start < 2 else examined(self._restart(lesson, growth, start))
            size = int(self._scores(candidate).argmin()) + 1
            fee = T["fee"] * self.halving * lesson.soft.weights.sum() / size + 1e-9
            return examined(
                self._improved(candidate.prunings.at(size + 1 + size // 4), lesson.soft, growth, fee)
            )

        self.candidates = first + parallel_map(attempt, range(T["starts"]))

    def _restart(self, lesson: Lesson, growth: Growth, start: int) -> Nodes:
        growth = replace(growth, jitter=T["jit"], seed=growth.seed + start)
        return (
            recounted(grow(lesson.sharp, growth), lesson.soft)
            if start % 2
            else self._grow_steered(lesson.soft, growth)
        )

    def _learn_from_rows(self) -> None:
        real, copies = self.distinct.data, self.distinct.copies
        total, cells = real.weights.sum(), len(real) * len(real.schema)
        growth = replace(
            self.growth, charge=T["charge"] * copies, min_leaf=max(self.growth.min_leaf, total / 20_000)
        )
        if real.n_classes and growth.criterion == "entropy":
            growth = replace(growth, min_score=T["minscore"] * copies)
        n_folds = T["folds"] if cells < 300_000 else 2 if cells < 1_500_000 else 1
        folds = (self.distinct.patterns * 5 + self.random.random() * 5).astype(np.int64) % 5

        def validate(fold: int) -> Prunings:
            if fold < 0:
                return self._prunings(self._grow_steered(real, growth))
            nodes = self._grow_steered(
                real.subset(np.flatnonzero(folds != fold)), replace(growth, exact=False)
            )
            held = totals_of(nodes, real.subset(np.flatnonzero(folds == fold)))
            self.bar.advance()
            return self._prunings(nodes, self.objective.losses(nodes.totals, held))

        whole, *validated = parallel_map(validate, range(-1, n_folds))
        held_weight = real.weights[folds < n_folds].sum()
        sizes = np.arange(len(whole.losses))
        estimates = (
            sum(each.judged[np.minimum(sizes, len(each.judged) - 1)] for each in validated) / held_weight
        )
        # One leaf gets the benefit of the doubt: a tree must beat it by more than luck would give.
        estimates[0] -= np.sqrt(min(estimates[0], 1.0) * copies / held_weight) * 0.5
        self.candidates = [_Candidate(whole, estimates)]
        self._set_price(self.candidates)
        size = int(self._scores(self.candidates[0]).argmin()) + 1
        if size == 1 or cells > 4_000_000:
            return
        growth = replace(growth, min_leaf=max(growth.min_leaf, total / (100 * size)))

        def attempt(start: int) -> _Candidate:
            restart = replace(growth, jitter=T["jit"], seed=growth.seed + start)
            prunings = self._prunings(self._grow_steered(real, restart)) if start else whole
            prunings = self._prunings(
                self._improved(prunings.at(size + 1 + size // 4), real, growth, T["bigfee"] * copies)
            )
            # A better fit at the same size is credited at the rate at which training gains proved real.
            shared = min(len(prunings.losses), len(estimates))
            finite = np.isfinite(prunings.losses[:shared])
            gained = np.subtract(
                prunings.losses[:shared], whole.losses[:shared], where=finite, out=np.full(shared, np.inf)
            )
            return _Candidate(prunings, estimates[:shared] + 0.5 * gained / total)

        self.candidates += parallel_map(attempt, range(T["bigstarts"] if cells < 300_000 else 2))

    def _improved(self, nodes: Nodes, data: Dataset, growth: Growth, fee: float) -> Nodes:
        for _ in range(T["passes"] if self.may_rechoose else 0):
            nodes = rework(nodes, data, self.dictated, growth.min_leaf, self.objective, fee)
            self.bar.advance()
        return nodes

    def _grow_steered(self, data: Dataset, growth: Growth) -> Nodes:
        """Grow with classes weighted by their costs, and return true totals."""
        factors = steering_factors(data)
        if factors is None:
            return grow(data, growth)
        return recounted(grow(data.reweighted(data.weights * factors[data.y]), growth), data)

    def _prunings(self, nodes: Nodes, judged: Floats | None = None) -> Prunings:
        losses = self.objective.losses(nodes.totals, nodes.totals)
        judged = losses.copy() if judged is None else judged
        if self.dictated is not None:
            losses[0] = judged[0] = np.inf
        return Prunings(nodes, losses, judged, self.most)

    def _set_price(self, candidates: list[_Candidate]) -> None:
        """Halving the tree is worth a fixed loss, or less where there is little to gain at all."""
        estimates = np.concatenate([each.estimates[np.isfinite(each.estimates)] for each in candidates])
        worth = T["halving"] if self.data.n_classes else T["rhalving"]
        self.halving = min(worth, T["share"] * (estimates[0] - estimates.min())) * (
            T["limited"] if self.limited else 1
        )

    def _scores(self, candidate: _Candidate) -> Floats:
        estimates = candidate.estimates[: len(candidate.prunings.losses)]
        estimates = np.where(np.isfinite(candidate.prunings.losses[: len(estimates)]), estimates, np.inf)
        return estimates + max(self.halving, 1e-12) * np.log2(np.arange(1, len(estimates) + 1))

    def _settled(self, nodes: Nodes) -> Nodes:
        """The tree with its cuts, lists and counts taken from the real rows alone."""
        return rework(nodes, self.distinct.data, self.dictated, self.growth.min_leaf)
