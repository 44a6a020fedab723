from dataclasses import replace

import numpy as np
import pytest

from clearwood.core.errors import DataError, ModelFileError
from clearwood.core.least_squares import Products
from clearwood.table.encoding import Encoding
from clearwood.table.moments import ColumnSums
from clearwood.table.schema import UNSEEN, Column
from clearwood.table.table import Table

COLUMNS = [
    Column("colour", "nominal", ("red", "absent", "blue", "green")),
    Column("size", "numeric"),
    Column("same", "numeric"),
    Column("grade", "ordinal", ("low", "mid", "high")),
    Column("when", "date"),
    Column("only", "nominal", ("a", "b")),
]


def mixed(n_rows=700, order="C"):
    random = np.random.default_rng(0)
    cells = np.column_stack(
        [
            random.choice([0, 2, 3, np.nan], n_rows),
            np.where(np.arange(n_rows) < 300, np.nan, random.normal(5, 3, n_rows)),
            np.full(n_rows, 0.1),
            random.integers(3, size=n_rows),
            1.7e9 + random.integers(40, size=n_rows),
            np.zeros(n_rows),
        ]
    )
    return Table.of(COLUMNS, np.array(cells, order=order)), random.integers(1, 4, n_rows).astype(float)


def plain_standardised(cells, weights):
    repeated = np.repeat(cells, weights.astype(int))
    return np.nan_to_num((cells - np.nanmean(repeated)) / np.nanstd(repeated))


@pytest.mark.parametrize("order", ["C", "F"])
def test_features_match_a_plain_encoding_of_repeated_rows(order):
    table, weights = mixed(order=order)
    colour = table.values("colour")
    expected = [plain_standardised(table.values(name), weights) for name in ("size", "grade", "when")]
    expected += [np.isnan(table.values("size")), colour == 0, colour == 2, colour == 3, np.isnan(colour)]
    encoding = Encoding.from_sums(ColumnSums.of(table, weights), flag_gaps=True)
    encoding.check(table.schema)
    np.testing.assert_allclose(encoding.matrix(table), np.column_stack(expected), atol=1e-7)
    np.testing.assert_array_equal(encoding.matrix(table, slice(5, 9)), encoding.matrix(table)[5:9])
    assert encoding.used == (0, 1, 3, 4)
    assert encoding.names(table.schema)[3:5] == ["size is missing", "colour is red"]


def test_new_and_absent_levels_set_no_indicator_and_have_no_rank():
    table, weights = mixed()
    encoding = Encoding.from_sums(ColumnSums.of(table, weights))
    new = Table.of(
        COLUMNS, np.array([[UNSEEN, np.nan, 0, UNSEEN, np.nan, 0], [1, np.nan, 0, np.nan, np.nan, 1]])
    )
    assert not encoding.matrix(new).any()
    assert encoding.codes(new).tolist() == [[-1], [-1]]
    assert np.isnan(encoding.numeric(new, fill=False)).all()


@pytest.mark.parametrize("scale", ["standard", "range", None])
def test_decoding_restores_the_cells(scale):
    table, weights = mixed()
    encoding = Encoding.from_sums(ColumnSums.of(table, weights), scale=scale)
    restored = encoding.decode(encoding.matrix(table), table.schema)
    np.testing.assert_allclose(restored[300:, encoding.used], table.matrix()[300:, encoding.used])


def test_only_the_heaviest_levels_are_kept():
    table = Table.of([Column("c", "nominal", tuple(range(50_000)))], np.arange(50_000.0)[:, None])
    weights = np.where(np.isin(np.arange(50_000), [7, 40_000]), 2.0, 1.0)
    assert Encoding.from_sums(ColumnSums.of(table, weights), max_levels=2).levels.tolist() == [7, 40_000]


def test_sums_of_parts_merge_into_those_of_the_whole():
    table, weights = mixed()
    first, second = (
        ColumnSums.of(table.take(rows), weights[rows]) for rows in (slice(200), slice(200, None))
    )
    merged, whole = Encoding.from_sums(first.merge(second)), Encoding.from_sums(ColumnSums.of(table, weights))
    np.testing.assert_allclose(merged.matrix(table), whole.matrix(table), atol=1e-7)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_still_give_moderate_features(unit):
    table = Table.of([Column("x", "numeric")], unit * np.arange(10.0)[:, None])
    assert 0.4 < Encoding.from_sums(ColumnSums.of(table, np.ones(10))).matrix(table).max() < 2


def test_numbers_that_overflow_are_refused():
    table = Table.of([Column("x", "numeric")], np.array([[-1.7e308], [1.7e308]]))
    with pytest.raises(DataError, match="too large"):
        Encoding.from_sums(ColumnSums.of(table, np.ones(2)))


@pytest.mark.parametrize(
    "damage",
    [{"numbers": [1, 3, 9]}, {"scales": [1.0, 0, 1]}, {"widths": [3]}, {"levels": [0, 2, 4, np.nan]}],
)
def test_a_damaged_encoding_is_refused(damage):
    table, weights = mixed()
    damaged = replace(
        Encoding.from_sums(ColumnSums.of(table, weights)), **{name: np.array(v) for name, v in damage.items()}
    )
    with pytest.raises(ModelFileError):
        damaged.check(table.schema)


def test_merged_products_solve_like_lstsq_despite_copies_constants_and_offsets():
    random = np.random.default_rng(1)
    base = random.normal(size=(90, 2))
    features = np.column_stack([np.add(base, [0, 1e9]), 1000 * base[:, 0], np.full(90, 0.1)])
    y, weights = base @ [2, -1] + random.normal(size=90), random.integers(1, 4, 90).astype(float)
    first, second = (
        Products.of(features[rows], y[rows], weights[rows]) for rows in (slice(30), slice(30, 90))
    )
    slopes, intercept = first.merge(second).solve()
    design, roots = np.column_stack([base, np.ones(90)]), np.sqrt(weights)
    expected = design @ np.linalg.lstsq(design * roots[:, None], y * roots)[0]
    np.testing.assert_allclose(features @ slopes + intercept, expected, atol=1e-5)
    assert slopes[0] == pytest.approx(1000 * slopes[2])
    assert slopes[3] == 0
    assert first.merge(second).squared_error(slopes) == pytest.approx(weights @ (y - expected) ** 2)
