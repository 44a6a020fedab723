"""The work of one fold of a curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Indices
from clearwood.core.folds import shuffled_strata
from clearwood.evaluation.candidates import Answers, Candidate, Fitted, OurLearner
from clearwood.evaluation.folds import Fold
from clearwood.evaluation.rows import Rows
from clearwood.evaluation.scoring import outcomes_of
from clearwood.table.dataset import Dataset

MOST_SCORED_TRAINING_ROWS = 10_000


class Measure(NamedTuple):
    """One model's answers for the test rows, its score on its training rows, and its size."""

    answers: Answers
    training: float
    size: int | None


@dataclass(frozen=True, eq=False)
class PointJob:
    """Fit on a fold's training rows, or on `n_rows` of them."""

    fold: Fold
    candidate: Candidate
    n_rows: int | None = None
    seed: int = 0

    def run(self) -> Measure:
        training = self.fold.training()
        if self.n_rows is not None:
            training = training.subset(np.sort(_arrival_order(training.data, self.seed)[: self.n_rows]))
        fitted = self.candidate.fit(training)
        return _measure(fitted, training.spread(MOST_SCORED_TRAINING_ROWS), self.fold.test())


@dataclass(frozen=True, eq=False)
class PathJob:
    """Fit a fold's whole path of trees once, and take the largest within each size."""

    fold: Fold
    candidate: OurLearner
    sizes: Sequence[int]

    def run(self) -> list[Measure]:
        training, test = self.fold.training(), self.fold.test()
        path = self.candidate.size_path(training)
        places = np.searchsorted([model.size or 1 for model in path], self.sizes, side="right") - 1
        sample = training.spread(MOST_SCORED_TRAINING_ROWS)
        measures = {place: _measure(path[place], sample, test) for place in set(places.clip(0))}
        return [measures[place] for place in places.clip(0)]


def _measure(fitted: Fitted, training: Rows, test: Rows) -> Measure:
    score = outcomes_of(training.data, fitted.answer(training)).score
    return Measure(Answers(fitted.answer(test).predicted), score, fitted.size)


def _arrival_order(data: Dataset, seed: int) -> Indices:
    """An order whose every start has about the mix of classes, so larger samples hold the smaller ones."""
    order = shuffled_strata(len(data), np.random.default_rng(seed), data.y if data.n_classes else None)
    if not data.n_classes:
        return order
    places = np.concatenate([np.arange(count) / count for count in np.bincount(data.y) if count])
    return order[np.argsort(places, kind="stable")]
