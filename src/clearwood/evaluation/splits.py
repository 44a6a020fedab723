"""Parting rows into those to learn from and those to test on."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.core.arrays import Array, Flags, Indices
from clearwood.core.errors import DataError
from clearwood.core.folds import deal_folds, shuffled_strata, stable_order
from clearwood.evaluation.plan import DEFAULT_FOLDS, Plan
from clearwood.model.wording import counted, percent
from clearwood.table.dataset import Dataset

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Rising row numbers. Without `train`, every other row trains, so leave-one-out takes little memory."""

    test: Indices
    train: Indices | None = None

    def n_training(self, n_rows: int) -> int:
        return n_rows - len(self.test) if self.train is None else len(self.train)

    def training(self, n_rows: int) -> Indices:
        if self.train is not None:
            return self.train
        others = np.ones(n_rows, bool)
        others[self.test] = False
        return np.flatnonzero(others)


@dataclass(frozen=True, eq=False)
class Splitter:
    """A plan and the columns that it names, by row of the whole dataset.

    `keys` holds each row's group or time. `given` holds the user's fold numbers, a row per repeat.
    """

    plan: Plan
    keys: Array | None = None
    given: Indices | None = None

    def splits(self, data: Dataset) -> list[Split]:
        if self.given is not None:
            return [split for folds in self.given for split in _by_number(_of_rows(folds, data))]
        units = self.units(data)
        if self.plan.time is not None:
            return self._by_time(units)
        random = np.random.default_rng(self.plan.random_state)
        return [split for _ in range(self.plan.repeats) for split in self._shuffled(data, units, random)]

    def units(self, data: Dataset) -> Indices:
        """For each row, the rank of its group or time, or else its own number. No split parts a unit."""
        if self.keys is None:
            return np.arange(len(data))
        return np.unique(_of_rows(self.keys, data), return_inverse=True)[1]

    def n_units(self, data: Dataset) -> int:
        return int(self.units(data).max()) + 1

    def inner(self, data: Dataset) -> "Splitter":
        """How to split training rows again, by the same groups or times, to choose settings."""
        plan = replace(self.plan, folds=None, holdout=None, validation_share=None, test=None, repeats=1)
        inner = Splitter(plan, self.keys)
        if self.plan.validation_share is not None:
            share = self.plan.validation_share / (1 - (self.plan.holdout or 0))
            return replace(inner, plan=replace(plan, holdout=share))
        plan = plan.quick(data, inner.n_units(data))
        return replace(inner, plan=replace(plan, folds=plan.folds and min(plan.folds, INNER_FOLDS)))

    def describe(self, n_splits: int) -> str:
        plan = self.plan
        if plan.test is not None:
            return "a separate test table"
        if plan.holdout is not None:
            text = f"a hold-out of {percent(plan.holdout).replace('.0%', '%')}"
        elif plan.leaves_one_out:
            text = "leave-one-out"
        else:
            text = f"{n_splits // plan.repeats} {'given folds' if plan.gives_folds else 'folds'}"
        by = " by time" if plan.time is not None else " by group" if plan.groups is not None else ""
        return text + by + (f", repeated {plan.repeats} times" if plan.repeats > 1 else "")

    def _shuffled(self, data: Dataset, units: Indices, random: np.random.Generator) -> list[Split]:
        n_units = int(units.max()) + 1
        strata = self._strata(data, units)
        if self.plan.holdout is not None:
            self._require(n_units, 2, "a hold-out")
            return [Split(np.flatnonzero(_held_out(n_units, self.plan.holdout, random, strata)[units]))]
        if self.plan.leaves_one_out:
            self._require(n_units, 2, "leave-one-out")
            return _by_number(units)
        n_folds = self.plan.folds or DEFAULT_FOLDS
        self._require(n_units, n_folds, f"{n_folds:,} folds")
        return _by_number(deal_folds(n_units, n_folds, random, strata)[units])

    def _strata(self, data: Dataset, units: Indices) -> Array | None:
        """What to spread evenly: classes and, among groups, their rough sizes."""
        classes = data.y if data.n_classes and self.plan.stratify else None
        if self.keys is None:
            return classes
        strata = np.log2(np.bincount(units)).astype(np.int64) * max(data.n_classes, 1)
        if classes is not None:
            strata += classes[np.unique(units, return_index=True)[1]]
        return strata

    def _by_time(self, ranks: Indices) -> list[Split]:
        """Cut the past into blocks, and test each block but the first on all that came before it."""
        rows_before = np.concatenate([[0], np.cumsum(np.bincount(ranks))])
        n_times = len(rows_before) - 1
        if self.plan.holdout is not None:
            shares = np.array([1 - self.plan.holdout])
        else:
            n_folds = max(n_times - 1, 1) if self.plan.leaves_one_out else self.plan.folds or DEFAULT_FOLDS
            self._require(n_times, n_folds + 1, f"{counted(n_folds, 'fold')} and a start to learn from")
            shares = np.arange(1, n_folds + 1) / (n_folds + 1)
        self._require(n_times, 2, "a hold-out")
        wanted = np.rint(np.interp(shares * len(ranks), rows_before, np.arange(n_times + 1)))
        # Crowded times can pull two cuts together; each block keeps at least one time.
        steps = np.arange(1, len(shares) + 1)
        starts = np.maximum.accumulate(np.clip(wanted - steps, 0, n_times - 1 - len(shares))) + steps
        blocks = np.searchsorted(starts, ranks, side="right")
        return [Split(np.flatnonzero(blocks == block), np.flatnonzero(blocks < block)) for block in steps]

    def _require(self, n_units: int, needed: int, purpose: str) -> None:
        if n_units < needed:
            unit = "row" if self.keys is None else "group" if self.plan.time is None else "distinct time"
            remedy = "Ask for fewer folds, or add rows." if n_units > 2 else "Add rows."
            raise DataError(f"The table has {counted(n_units, unit)}, too few for {purpose}. {remedy}")


def _of_rows(values: Array, data: Dataset) -> Array:
    return values if data.rows is None else values[data.rows]


def _by_number(folds: Array) -> list[Split]:
    """One split for each fold number. A row with a negative number is never tested."""
    order = stable_order(folds)
    parts = np.split(order, np.flatnonzero(np.diff(folds[order])) + 1)
    splits = [Split(rows) for rows in parts if folds[rows[0]] >= 0]
    if not splits or len(parts) < 2:
        raise DataError("The fold numbers leave no rows to learn from or none to test. Use two or more.")
    return splits


def _held_out(n_units: int, share: float, random: np.random.Generator, strata: Array | None) -> Flags:
    n_held = min(max(round(share * n_units), 1), n_units - 1)
    evenly = ((np.arange(n_held) + 0.5) * n_units / n_held).astype(np.int64)
    held = np.zeros(n_units, bool)
    held[shuffled_strata(n_units, random, strata)[evenly]] = True
    return held
