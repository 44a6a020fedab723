"""A table made ready for evaluation: encoded once, and split the same way for every learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from clearwood.core.arrays import Floats, Indices
from clearwood.core.errors import DataError
from clearwood.core.threads import spans
from clearwood.evaluation.folds import Fold
from clearwood.evaluation.rows import Rows
from clearwood.evaluation.splits import Split, Splitter
from clearwood.model.wording import counted, listing
from clearwood.table.dataset import Dataset
from clearwood.table.schema import level_text


@dataclass(frozen=True, eq=False)
class Problem:
    """`rows` to learn from and how to split them. `apart` holds test rows that were given separately."""

    rows: Rows
    splitter: Splitter
    apart: Rows | None = None

    @property
    def data(self) -> Dataset:
        return self.rows.data

    @property
    def tested(self) -> Rows:
        return self.rows if self.apart is None else self.apart

    @cached_property
    def folds(self) -> list[Fold]:
        if self.apart is not None:
            splits = [Split(np.arange(len(self.apart)), np.arange(len(self.rows)))]
        else:
            splits = self.splitter.splits(self.data)
        return [Fold(self.rows, self.tested, split) for split in splits]

    @property
    def method(self) -> str:
        return self.splitter.describe(len(self.folds))

    @cached_property
    def tested_rows(self) -> Indices:
        """The test rows of each fold in turn, which is the order of pooled answers."""
        return np.concatenate([fold.split.test for fold in self.folds])

    @cached_property
    def tested_folds(self) -> Indices:
        return np.repeat(np.arange(len(self.folds)), [len(fold.split.test) for fold in self.folds])

    @cached_property
    def tested_units(self) -> Indices:
        """For each tested row, its group or else its own number: what is independent of the others."""
        grouped = self.splitter.plan.groups is not None and self.apart is None
        return self.splitter.units(self.data)[self.tested_rows] if grouped else self.tested_rows

    @cached_property
    def n_tested(self) -> int:
        return int(np.count_nonzero(np.bincount(self.tested_rows)))

    @cached_property
    def training_weights(self) -> Floats:
        """Each row's weight, times the number of folds that learn from it."""
        turns = np.zeros(len(self.rows))
        n_complements = 0
        for fold in self.folds:
            if fold.split.train is None:
                n_complements += 1
                turns[fold.split.test] -= 1
            else:
                turns[fold.split.train] += 1
        return (turns + n_complements) * self.data.weights

    def by_turn(self, results: Sequence[Any]) -> list[Sequence[Any]]:
        """Results that run through all the folds several times, parted into one list for each time."""
        return [results[span] for span in spans(len(results), len(self.folds))]

    def quick(self) -> "Problem":
        """The same problem, with fewer folds on a large table unless the user chose the split."""
        plan = self.splitter.plan.quick(self.data, self.splitter.n_units(self.data))
        return replace(self, splitter=replace(self.splitter, plan=plan))

    def require_scorable(self) -> None:
        data, name = self.data, self.data.target.name
        if len(data) < 2:
            raise DataError("The table has 1 row, too few to hold any out. Add rows.")
        if data.y.min() == data.y.max():
            value = data.target.classes[data.y[0]] if data.n_classes else float(data.y[0])
            what = "a single class" if data.n_classes else "a single value"
            raise DataError(f"The target {name!r} has {what}, {value!r}, so there is nothing to predict.")
        if data.n_classes > 2 and any(isinstance(c, float) and c % 1 for c in data.target.classes):
            raise DataError(f"The target {name!r} is continuous. Use a regressor, or give classes as text.")

    def notes(self) -> tuple[str, ...]:
        return (*self.data.notes, *(self.apart.data.notes if self.apart else ()), *self.split_notes())

    def split_notes(self) -> list[str]:
        plan, data = self.splitter.plan, self.data
        n_folds = len(self.folds) // plan.repeats
        if not data.n_classes or plan.leaves_one_out:
            return []
        counts = np.bincount(data.y, minlength=data.n_classes)
        rare = [
            f"{level_text(data.target.classes[code])} ({counted(counts[code], 'row')})"
            for code in np.flatnonzero((counts < n_folds) & (counts > 0))
        ]
        return [f"Some classes have fewer rows than the {n_folds} folds: {listing(rare, most=10)}."] * bool(
            rare
        )
