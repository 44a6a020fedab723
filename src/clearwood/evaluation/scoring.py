"""Running a problem's folds, and pooling their answers into an evaluation."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.evaluation.candidates import Answers, Fitter
from clearwood.evaluation.folds import FoldJob, FoldResult
from clearwood.evaluation.metrics import Outcomes, constant_figures
from clearwood.evaluation.problem import Problem
from clearwood.evaluation.result import Evaluation, Predictions, score_metric
from clearwood.table.dataset import Dataset
from clearwood.table.schema import Target

PROBE_ROWS = 500
MOST_PROBED_FOLDS = 100
# Predicted numbers disagree when they differ by more than this many of the target's standard deviations.
DISAGREEING_DEVIATIONS = 0.5


def fold_jobs(problem: Problem, candidate: Fitter) -> list[FoldJob]:
    probe = problem.rows.spread(PROBE_ROWS) if len(problem.folds) > 1 else None
    stride = -(-len(problem.folds) // MOST_PROBED_FOLDS)
    return [
        FoldJob(fold, candidate, None if number % stride else probe)
        for number, fold in enumerate(problem.folds)
    ]


def outcomes_of(data: Dataset, answers: Answers) -> Outcomes:
    return Outcomes(data.target, data.y, data.weights, answers.predicted)


def pooled(problem: Problem, answers: Sequence[Answers]) -> Outcomes:
    """Every fold's answers as one. A row that is tested several times shares its weight among them."""
    data, rows = problem.tested.data, problem.tested_rows
    weights = data.weights[rows] * (problem.n_tested / len(rows))
    parts = [part.probabilities for part in answers if part.probabilities is not None]
    probabilities = np.concatenate(parts) if len(parts) == len(answers) else None
    if probabilities is not None and (n_new := data.n_classes - probabilities.shape[1]):
        probabilities = np.pad(probabilities, [(0, 0), (0, n_new)])
    predicted = np.concatenate([part.predicted for part in answers])
    return Outcomes(data.target, data.y[rows], weights, predicted, probabilities)


def fold_means(problem: Problem, outcomes: Outcomes, values: Floats) -> Floats:
    folds = problem.tested_folds
    return np.bincount(folds, outcomes.weights * values) / np.bincount(folds, outcomes.weights)


def fold_scores(problem: Problem, outcomes: Outcomes) -> Floats:
    """Each fold's score. R² is against the spread of all test rows, so that a fold of one row has one."""
    return 1 - fold_means(problem, outcomes, outcomes.mistakes) / (outcomes.mean(outcomes.stakes) or 1.0)


def score_interval(problem: Problem, outcomes: Outcomes) -> tuple[float, float]:
    return outcomes.interval(problem.tested_units, problem.n_tested)


def baseline_figures(problem: Problem, outcomes: Outcomes) -> dict[str, float]:
    return constant_figures(outcomes, problem.data.y, problem.training_weights)


def baseline_answer(problem: Problem, target: Target) -> Any:
    """The mean, or the code of the class that the target would choose, from the folds' training rows."""
    y, weights = problem.data.y, problem.training_weights
    if not target.classes:
        return float(np.average(y, weights=weights))
    return int(target.decide(np.bincount(y, weights, len(target.classes)) / weights.sum()))


def baseline_outcomes(problem: Problem) -> Outcomes:
    """The best constant answer for every tested row: the cheapest, where there are costs."""
    answer = baseline_answer(problem, problem.tested.data.target)
    return pooled(problem, [Answers(np.full(len(fold.split.test), answer)) for fold in problem.folds])


def summarise(
    problem: Problem, name: str, results: Sequence[FoldResult], predictions: bool = False
) -> Evaluation:
    outcomes = pooled(problem, [result.answers for result in results])
    target, constant = outcomes.target, baseline_figures(problem, outcomes)
    sizes = [result.size for result in results if result.size is not None]
    answer = baseline_answer(problem, replace(target, costs=None))
    evaluation = Evaluation(
        learner=name,
        target=target.name,
        task=target.task,
        method=problem.method,
        n_rows=problem.n_tested,
        score=outcomes.score,
        interval=score_interval(problem, outcomes),
        baseline=constant[score_metric(target.task)],
        baseline_answer=target.classes[answer] if target.classes else answer,
        metrics=outcomes.figures(),
        baseline_metrics=constant,
        fold_scores=tuple(fold_scores(problem, outcomes).tolist()),
        size=float(np.mean(sizes)) if sizes else None,
        # The first folds also wait for kernels to load, which a median leaves out.
        fit_seconds=float(np.median([result.seconds for result in results])),
        disagreement=_disagreement(problem.data, results),
        chosen=tuple(dict(result.chosen) for result in results if result.chosen),
        notes=problem.notes(),
        predictions=_predictions(problem, outcomes) if predictions else None,
    )
    if not target.classes:
        return evaluation
    return replace(
        evaluation,
        classes=target.classes,
        confusion=outcomes.confusion,
        per_class=outcomes.per_class,
        calibration=outcomes.calibration,
        roc=outcomes.roc,
    )


def _disagreement(data: Dataset, results: Sequence[FoldResult]) -> float | None:
    answers = [result.probed for result in results if result.probed is not None]
    if len(answers) < 2:
        return None
    tolerance = 0 if data.n_classes else DISAGREEING_DEVIATIONS * data.y.std()
    return float((np.ptp(answers, axis=0) > tolerance).mean())


def _predictions(problem: Problem, outcomes: Outcomes) -> Predictions:
    rows, folds = problem.tested_rows, problem.tested_folds
    order = np.argsort(rows, kind="stable")
    actual, predicted = outcomes.actual[order], outcomes.predicted[order]
    if outcomes.target.classes:
        actual, predicted = outcomes.target.labels[actual], outcomes.target.labels[predicted]
    probabilities = None if outcomes.probabilities is None else outcomes.probabilities[order]
    given = problem.tested.given_numbers()[rows[order]]
    return Predictions(given, folds[order], actual, predicted, probabilities)
