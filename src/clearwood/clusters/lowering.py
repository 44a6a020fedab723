"""k-means in the expression form."""

import math
from collections.abc import Iterator

from clearwood.clusters.kmeans.model import KMeansModel
from clearwood.model.condition import Condition
from clearwood.model.expression import (
    Cases,
    Expression,
    Lowered,
    Named,
    difference,
    is_gap,
    product,
    quotient,
)
from clearwood.model.formulas import filled, first_smallest, is_unknown, running_totals


def lower_kmeans(model: KMeansModel) -> Lowered:
    names = [f"squared_distance_{cluster}" for cluster in range(model.size)]
    return Lowered(first_smallest(running_totals(names, [*_number_terms(model), *_indicator_terms(model)])))


def _number_terms(model: KMeansModel) -> Iterator[list[Expression]]:
    encoding, schema = model.encoding, model.schema
    recipes = zip(
        *(part.tolist() for part in (encoding.numbers, encoding.fills, encoding.centres, encoding.scales)),
        strict=True,
    )
    for place, (column, fill, middle, scale) in enumerate(recipes):
        scaled = quotient(difference(filled(schema, column, fill), middle), scale)
        feature = Named(f"scaled_{schema.names[column]}", scaled)
        offsets = [difference(feature, centre) for centre in model.centres[:, place].tolist()]
        yield [product(offset, offset) for offset in offsets]


def _indicator_terms(model: KMeansModel) -> Iterator[list[Expression]]:
    encoding = model.encoding
    tests = [is_unknown(model.schema, column) for column in encoding.flagged.tolist()]
    for column, cell in zip(
        encoding.sources[encoding.n_numeric :].tolist(), encoding.levels.tolist(), strict=True
    ):
        tests.append(is_gap(column) if math.isnan(cell) else Condition(column, values=(int(cell),)))
    for test, centres in zip(tests, model.centres.T[len(encoding.numbers) :].tolist(), strict=True):
        yield [Cases([((test,), (1 - centre) * (1 - centre))], centre * centre) for centre in centres]
