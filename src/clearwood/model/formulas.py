"""Formulas in the expression form that several families of model share."""

from collections.abc import Iterable, Sequence

from clearwood.model.expression import (
    AtLeast,
    Expression,
    Lowered,
    Named,
    Operation,
    cases,
    difference,
    largest,
    named,
    product,
    quotient,
    smallest,
    total,
)
from clearwood.table.schema import Target, level_text

TERMS_PER_STEP = 200
# PostgreSQL raises an error where a result underflows to 0. This leaves room for later products.
LOWEST_EXPONENT = -500.0


def per_class(name: str, target: Target, values: Iterable[Expression]) -> list[Named]:
    """Name one value for each class, or the one value of a regression."""
    names = [f"{name}_{level_text(label)}" for label in target.classes] or [name]
    return [named(name, value) for name, value in zip(names, values, strict=True)]


def running_totals(name: str, target: Target, rows: Sequence[Sequence[Expression]]) -> list[Named]:
    """The sum of each column of terms, in order. Engines hold only so many values at once, hence the steps."""
    sums: Sequence[Expression] = [0.0] * (len(target.classes) or 1)
    for start in range(0, len(rows), TERMS_PER_STEP):
        terms = zip(sums, *rows[start : start + TERMS_PER_STEP], strict=True)
        sums = per_class(name, target, map(total, terms))
    return per_class(name, target, sums)


def shares(values: Sequence[Named]) -> list[Expression]:
    whole = Named("total", total(values))
    return [quotient(value, whole) for value in values]


def softmax(target: Target, scores: Iterable[Expression]) -> list[Expression]:
    scored = per_class("score", target, scores)
    top = named("top_score", largest(*scored))
    odds = (Operation("exp", [largest(difference(score, top), LOWEST_EXPONENT)]) for score in scored)
    return shares(per_class("odds", target, odds))


def first_largest(values: Sequence[Named]) -> Expression:
    top = named("highest", largest(*values))
    return cases((((AtLeast(value, top),), code) for code, value in enumerate(values[:-1])), len(values) - 1)


def first_smallest(values: Sequence[Named], tolerance: float = 0.0) -> Expression:
    least = named("lowest", total([smallest(*values), tolerance]))
    return cases(
        (((AtLeast(least, value),), code) for code, value in enumerate(values[:-1])), len(values) - 1
    )


def decided(target: Target, scores: Iterable[Expression], **details: Expression) -> Lowered:
    """The model that has these probabilities, or this one predicted number. It mirrors `Target.decide`."""
    if not target.classes:
        (number,) = scores
        return Lowered(number, details=details)
    probabilities = per_class("probability", target, scores)
    if target.costs is None:
        return Lowered(first_largest(probabilities), probabilities, details)
    expected = (total(map(product, probabilities, costs)) for costs in zip(*target.costs, strict=True))
    return Lowered(
        first_smallest(per_class("cost", target, expected), target.cost_tolerance), probabilities, details
    )
