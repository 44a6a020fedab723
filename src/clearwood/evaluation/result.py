"""The result of an evaluation, and its text."""

from collections import Counter
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from clearwood.core.arrays import Array, Floats, Indices
from clearwood.evaluation.metrics import CalibrationBin, ClassFigures, RocLine
from clearwood.model.display import Displayed
from clearwood.model.wording import amount, counted, figure, listing, one_line, percent, text_table
from clearwood.table.schema import Level, Task, level_text

METRIC_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "auc": "AUC",
    "log_loss": "log loss",
    "calibration_error": "calibration error",
    "cost": "expected cost",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
}
MOST_CONFUSION_CLASSES = 15
MOST_LISTED = 30


class Result(Displayed):
    """A dataclass of findings, which prints as text and converts to JSON's types."""

    def to_json(self) -> dict[str, Any]:
        plain: dict[str, Any] = _plain(self)
        return plain


@dataclass(frozen=True, eq=False)
class Predictions:
    """An entry for each time that a row was tested, in row order. `row` and `fold` count from 0.

    `probabilities` has a column for each of the evaluation's `classes`.
    """

    row: Indices
    fold: Indices
    actual: Array
    predicted: Array
    probabilities: Floats | None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Evaluation(Result):
    """Figures on held-out rows, pooled over the folds.

    `score` is accuracy or R², `interval` its 95% interval and `baseline` the score of always giving
    `baseline_answer`. `metrics` and `baseline_metrics` have keys from `METRIC_NAMES`.
    `confusion[actual][predicted]` follows `classes`; counts are per repeat. `size` is the folds' mean,
    `fit_seconds` their median. `disagreement` is the share of rows on which the folds' models do not all
    agree, and `chosen` holds the settings that tuning chose in each fold. `held_out` is False for a
    fitted model on a given table, which it may have learned from.
    """

    learner: str
    target: str
    task: Task
    method: str
    n_rows: int
    held_out: bool = True
    score: float
    interval: tuple[float, float]
    baseline: float
    baseline_answer: Level
    metrics: dict[str, float]
    baseline_metrics: dict[str, float]
    fold_scores: tuple[float, ...]
    validation_score: float | None = None
    size: float | None = None
    fit_seconds: float | None = None
    disagreement: float | None = None
    chosen: tuple[dict[str, Any], ...] = ()
    classes: tuple[Level, ...] = ()
    confusion: Floats | None = None
    per_class: tuple[ClassFigures, ...] = ()
    calibration: tuple[CalibrationBin, ...] = ()
    roc: tuple[RocLine, ...] = ()
    notes: tuple[str, ...] = ()
    predictions: Predictions | None = field(default=None, metadata={"json": False})

    @property
    def metric(self) -> str:
        """The key of `score` in `metrics`."""
        return score_metric(self.task)

    def headline(self) -> str:
        """The score beside the baseline, and the cost or the size of the errors."""
        low, high = (metric_text(self.metric, end) for end in self.interval)
        constant = one_line(level_text(self.baseline_answer)) if self.classes else "the mean"
        opening = "Held-out" if self.held_out else "The"
        lines = [
            f"{opening} {self._beside(self.metric)} for always answering {constant}.",
            f"The 95% interval is {low} to {high}, from {counted(self.n_rows, 'row')} in {self.method}.",
        ]
        if "cost" in self.metrics:
            lines.append(f"Per row, the {self._beside('cost')} for the cheapest constant answer.")
        if "rmse" in self.metrics:
            lines.append(f"The {self._beside('rmse')}.")
        return "\n".join(lines)

    def __str__(self) -> str:
        rows = [
            (METRIC_NAMES[name], metric_text(name, value), metric_text(name, self.baseline_metrics[name]))
            for name, value in self.metrics.items()
        ]
        parts = [
            one_line(f"{self.learner} predicting {self.target}") + "\n" + self.headline(),
            text_table(["", "held out" if self.held_out else "model", "baseline"], rows),
            *((self._confusion_text(), self._classes_text()) if self.classes else ()),
            "\n".join(self.fold_lines()),
        ]
        return "\n\n".join(filter(None, parts))

    def _beside(self, name: str) -> str:
        own, constant = (
            metric_text(name, figures[name]) for figures in (self.metrics, self.baseline_metrics)
        )
        return f"{METRIC_NAMES[name]} is {own}, against {constant}"

    def _confusion_text(self) -> str:
        if self.confusion is None or len(self.classes) > MOST_CONFUSION_CLASSES:
            return ""
        labels = [level_text(label) for label in self.classes]
        rows = [(label, *map(amount, row)) for label, row in zip(labels, self.confusion, strict=True)]
        return text_table(["actual \\ predicted", *labels], rows)

    def _classes_text(self) -> str:
        shown = list(self.per_class)
        if len(shown) > MOST_LISTED:
            shown = sorted(shown, key=lambda figures: -figures.rows)[:MOST_LISTED]
        rows = [
            (level_text(c.label), amount(c.rows), *(share_text(s) for s in (c.precision, c.recall, c.f1)))
            for c in shown
        ]
        rest = len(self.per_class) - len(shown)
        table = text_table(["class", "rows", "precision", "recall", "F1"], rows)
        return table + (f"\n... and {counted(rest, 'smaller class', 'smaller classes')}" if rest else "")

    def fold_lines(self) -> list[str]:
        lines = []
        average = " on average" if len(self.fold_scores) > 1 else ""
        if self.validation_score is not None:
            lines.append(f"Score on the validation rows: {metric_text(self.metric, self.validation_score)}")
        if self.size is not None:
            lines.append(f"Size (leaves, rules or columns added up): {amount(round(self.size, 1))}{average}")
        if self.fit_seconds is not None:
            lines.append(f"Fit time: {figure(self.fit_seconds, 2)} s{' a fold' if average else ''}")
        if self.disagreement is not None:
            lines.append(f"Stability: the folds' models disagree on {percent(self.disagreement)} of rows")
        if self.chosen:
            counts = Counter(map(settings_text, self.chosen)).most_common()
            choices = (f"{text} ({counted(count, 'fold')})" for text, count in counts)
            lines.append(f"Tuning chose: {listing(choices, most=4)}")
        return lines


def score_metric(task: Task) -> str:
    return "accuracy" if task == "classification" else "r2"


def metric_text(name: str, value: float | None) -> str:
    if value is None:
        return ""
    if name.endswith("accuracy"):
        return percent(value)
    return figure(value) if name in ("rmse", "mae", "cost") else f"{round(value, 3) + 0.0:.3f}"


def share_text(share: float | None) -> str:
    return "" if share is None else percent(share)


def settings_text(settings: dict[str, Any]) -> str:
    return one_line(", ".join(f"{name}={value}" for name, value in settings.items()))


def _plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.metadata.get("json", True)}
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return value if isinstance(value, str | int | float | None) else repr(value)
