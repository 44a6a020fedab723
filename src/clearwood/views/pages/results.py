"""Evaluations and other results as the blocks of a page."""

from functools import partial, singledispatch
from typing import Any

from clearwood.bayes.nomogram import Nomogram
from clearwood.evaluation.comparison import Comparison
from clearwood.evaluation.curves import Curve, Roc
from clearwood.evaluation.drift import Drift
from clearwood.evaluation.result import METRIC_NAMES, Evaluation, metric_text, settings_text, share_text
from clearwood.evaluation.tuning import Tuning
from clearwood.model.explanation import Explanation
from clearwood.model.wording import amount, percent
from clearwood.model.working import Working
from clearwood.table.schema import level_text
from clearwood.views.colours import BLUE, ORANGE, tint
from clearwood.views.pages.blocks import Bullets, Cell, Drawings, Grid, Printed, Prose
from clearwood.views.pages.models import points_table
from clearwood.views.pictures.curves import draw_curve, draw_roc
from clearwood.views.pictures.nomogram import draw_nomogram
from clearwood.views.pictures.plot import pictures_of
from clearwood.views.pictures.scores import MOST_NUMBERED_CLASSES, draw_comparison, draw_confusion

MOST_STEPS, MOST_EXPLAINED = 200, 50
SHIFTED = tint(ORANGE, 0.35)


@singledispatch
def result_blocks(result: object) -> list[Any]:
    return [Printed(str(result))]


def evaluation_pictures(evaluation: Evaluation) -> Drawings:
    offered = pictures_of(evaluation)
    wanted = [offered[name] for name in ("roc", "calibration") if name in offered]
    return Drawings(*wanted or [offered["score"]])


@result_blocks.register
def _evaluation(result: Evaluation) -> list[Any]:
    baseline = result.baseline_metrics
    rows = [
        (METRIC_NAMES[name], Cell(metric_text(name, value), strong=True), metric_text(name, baseline[name]))
        for name, value in result.metrics.items()
    ]
    blocks = [
        Prose(result.headline()),
        Bullets(result.fold_lines()),
        Grid(["", "held out" if result.held_out else "model", "baseline"], rows, "Scores"),
    ]
    if not result.classes:
        return blocks
    classes = [
        (level_text(c.label), amount(c.rows), share_text(c.precision), share_text(c.recall), share_text(c.f1))
        for c in result.per_class
    ]
    return [
        *blocks,
        _confusion(result),
        Grid(["class", "rows", "precision", "recall", "F1"], classes, "By class"),
    ]


def _confusion(result: Evaluation) -> Grid | Drawings:
    assert result.confusion is not None
    if len(result.classes) > MOST_NUMBERED_CLASSES:
        return Drawings(partial(draw_confusion, result))
    labels = [level_text(label) for label in result.classes]
    rows = []
    for actual, counts in enumerate(result.confusion):
        cells = (
            Cell.shaded(amount(count), count / (counts.sum() or 1), BLUE if predicted == actual else ORANGE)
            for predicted, count in enumerate(counts)
        )
        rows.append([labels[actual], *cells])
    return Grid(["actual \\ predicted", *labels], rows, "Confusion matrix")


@result_blocks.register
def _comparison(result: Comparison) -> list[Any]:
    header, *rows = result.table()
    return [Prose(result.verdict()), Grid(header, rows), Drawings(partial(draw_comparison, result))]


@result_blocks.register
def _curve(result: Curve) -> list[Any]:
    return [Drawings(partial(draw_curve, result)), Printed(str(result), "The figures")]


@result_blocks.register
def _roc(result: Roc) -> list[Any]:
    return [Drawings(partial(draw_roc, result)), Printed(str(result), "The figures")]


@result_blocks.register
def _tuning(result: Tuning) -> list[Any]:
    return [
        Prose(f"On all rows, tuning chose {settings_text(result.settings)}."),
        *_evaluation(result.evaluation),
    ]


@result_blocks.register
def _drift(result: Drift) -> list[Any]:
    scored = result.evaluation
    blocks = _evaluation(scored) if scored else [Prose("The table has no target, so there is no score.")]
    new = [(name, *entry) for name, counts in result.new_categories.items() for entry in counts.items()]
    blocks += [_then_and_now(result)] if result.segments else []
    return blocks + ([Grid(["column", "value", "rows"], new, "New categories")] if new else [])


def _then_and_now(drift: Drift) -> Grid:
    def marked(text: str, has_shifted: bool) -> Cell:
        return Cell(text, background=SHIFTED, strong=True) if has_shifted else Cell(text)

    score = METRIC_NAMES[drift.metric]
    header = ["", "conditions", "share then", "share now", f"{score} then", f"{score} now"]
    width = len(header) if drift.evaluation else -2
    rows = [
        [
            segment.name.replace(" ", "\N{NO-BREAK SPACE}"),
            segment.reason,
            percent(segment.share_then),
            marked(percent(segment.share_now), segment.share_shifted),
            metric_text(drift.metric, segment.score_then),
            marked(metric_text(drift.metric, segment.score_now), segment.score_shifted),
        ][:width]
        for segment in drift.segments
    ]
    remark = f"Shifts beyond noise are in bold on orange: {len(drift.shifted):,} of {len(rows):,} have one."
    return Grid(header[:width], rows, "In training and now", remark)


@result_blocks.register
def _nomogram(result: Nomogram) -> list[Any]:
    return [Drawings(partial(draw_nomogram, result)), points_table(result)]


@result_blocks.register
def _working(result: Working) -> list[Any]:
    blocks: list[Any] = [
        Grid(step.header, step.rows, step.title, step.outcome)
        if step.rows
        else Prose(step.outcome, step.title)
        for step in result.steps[:MOST_STEPS]
    ]
    n_more = len(result.steps) - MOST_STEPS
    return blocks + [Prose(f"... and {n_more:,} more steps, which the printed working has.")] * (n_more > 0)


@result_blocks.register
def _explanation(result: Explanation) -> list[Any]:
    rows = [list(result[row].values()) for row in range(min(len(result), MOST_EXPLAINED))]
    return [Grid(list(result.columns), rows, n_left_out=len(result) - len(rows))]
