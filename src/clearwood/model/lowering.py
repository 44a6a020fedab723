"""Naive Bayes, linear and other additive models in the expression form."""

from collections.abc import Sequence

import numpy as np

from clearwood.model.additive import AdditiveModel
from clearwood.model.condition import Condition
from clearwood.model.expression import (
    ByLevel,
    Cases,
    Expression,
    Input,
    Lowered,
    difference,
    is_gap,
    named,
    product,
    unless_gap,
)
from clearwood.model.formulas import class_names, decided, first_largest, running_totals, softmax
from clearwood.model.scorecard import TIE
from clearwood.model.terms import Bell, Intervals, Levels, Line, Term
from clearwood.table.schema import Schema


def lower_additive(model: AdditiveModel) -> Lowered:
    card, target = model.card, model.target
    terms = [card.base.tolist(), *(_points(term, model.schema) for term in card.terms)]
    if not card.classes:
        return Lowered(running_totals(["total"], terms)[0])
    names = [class_names("total", target)[code] for code in card.classes]
    sums = running_totals(names[-len(card.base) :], terms)
    # A lone total is that of the second class, measured from the first.
    totals = dict(zip(card.classes, [named(names[0], 0.0), *sums] if card.is_log_odds else sums, strict=True))
    lowered = decided(
        target, softmax(target, {code: product(card.sharpness, total) for code, total in totals.items()})
    )
    return lowered if target.costs else Lowered(first_largest(totals, TIE), lowered.probabilities)


def _points(term: Term, schema: Schema) -> Sequence[Expression]:
    """What a column adds to each output."""
    if isinstance(term, Levels):
        by_level = np.zeros((len(schema[term.column].levels), len(term.gap)))
        by_level[term.codes] = term.points
        return [
            ByLevel(term.column, points, gap, 0.0)
            for points, gap in zip(by_level.T.tolist(), term.gap.tolist(), strict=True)
        ]
    if isinstance(term, Intervals):
        return [_by_interval(term, output) for output in range(len(term.gap))]
    known = _on_line(term) if isinstance(term, Line) else _under_bell(term)
    return [
        unless_gap(term.column, points, gap) for points, gap in zip(known, term.gap.tolist(), strict=True)
    ]


def _on_line(line: Line) -> list[Expression]:
    measured = difference(Input(line.column), float(line.origin))
    return [product(slope, measured) for slope in (line.slopes / line.unit).tolist()]


def _under_bell(bell: Bell) -> list[Expression]:
    points = []
    for height, mean, narrowness in np.column_stack([bell.heights, bell.means, 1 / bell.deviations]).tolist():
        distance = product(difference(Input(bell.column), mean), narrowness)
        points.append(difference(height, product(0.5, distance, distance)))
    return points


def _by_interval(term: Intervals, output: int) -> Expression:
    *points, last = term.points[:, output].tolist()
    tests = [is_gap(term.column), *(Condition(term.column, up_to=cut) for cut in term.cuts.tolist())]
    values = [float(term.gap[output]), *points]
    return Cases([((test,), value) for test, value in zip(tests, values, strict=True)], last)
