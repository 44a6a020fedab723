"""From slopes on encoded features to an equation in the table's own units."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.core.decimals import SECONDS_PER_DAY
from clearwood.linear.model import LinearModel
from clearwood.model.scorecard import Scorecard
from clearwood.model.terms import Levels, Line
from clearwood.table.dataset import Dataset
from clearwood.table.encoding import Encoding
from clearwood.table.moments import ColumnSums, split_kinds
from clearwood.table.schema import Column, Signature

# The equation keeps only the decimals that move a total by this share of its spread, and runs as printed.
SCORE_PRECISION = 1e-6
NUMBER_PRECISION = 1e-9
# A column this many deviations from 0 is measured from near its mean, or its digits would cancel.
FAR_FROM_ZERO = 1e4


@dataclass(frozen=True, eq=False)
class Solution:
    """What a solver found: features-by-outputs slopes, then a row of intercepts. `classes` as in `Scorecard`."""

    parameters: Floats
    classes: tuple[int, ...] = ()
    sharpness: float = 1.0
    loss_curve: Floats = field(default_factory=lambda: np.empty(0))
    notes: tuple[str, ...] = ()


def linear_model(
    signature: Signature, sums: ColumnSums, encoding: Encoding, solution: Solution
) -> LinearModel:
    """A gap in a number adds the points of its mean and of its flag. A new category adds those of the average."""
    restated = _Restated(sums, encoding, solution)
    found = [*restated.number_terms(), *restated.category_terms()]
    found.sort(key=lambda pair: pair[0].column)
    card = Scorecard.of(
        restated.rounded(restated.base), (term for term, _ in found), solution.classes, solution.sharpness
    )
    return LinearModel(
        signature=signature,
        card=card,
        spreads=np.array([spread for _, spread in found], np.float64),
        loss_curve=solution.loss_curve,
        notes=solution.notes,
    )


def only_class_model(data: Dataset) -> LinearModel:
    """The model of rows that all have one class."""
    card = Scorecard(np.zeros(1), (int(data.y[0]),))
    return LinearModel(signature=data.signature, card=card, spreads=np.empty(0))


class _Restated:
    """Gives each term with the spread of its points, and moves what the terms leave over into `base`."""

    def __init__(self, sums: ColumnSums, encoding: Encoding, solution: Solution) -> None:
        self.sums, self.encoding = sums, encoding
        self.slopes, self.base = solution.parameters[:-1], solution.parameters[-1].copy()
        numbers, self.categories = split_kinds(sums.schema)
        self.places = {column: place for place, column in enumerate(numbers.tolist())}
        self.deviations = sums.moments.deviation
        in_use = np.array([self.places[column] for column in encoding.numbers.tolist()], np.intp)
        sizes = np.ones(encoding.width)
        sizes[: len(in_use)] = self.deviations[in_use] / encoding.scales
        size = (
            float(np.abs(self.slopes * sizes[:, None]).max(initial=0))
            or float(np.abs(self.base).max())
            or 1.0
        )
        self.precision = SCORE_PRECISION * min(size, 1) if solution.classes else NUMBER_PRECISION * size

    def rounded(self, numbers: Floats, reach: float = 1.0) -> Floats:
        """Numbers that will be multiplied by about `reach`."""
        decimals = math.ceil(math.log10(reach) - math.log10(self.precision))
        if abs(decimals) <= 22:
            return np.round(numbers, decimals) + 0.0
        return np.reshape([round(number, decimals) for number in numbers.ravel().tolist()], numbers.shape)

    def number_terms(self) -> Iterator[tuple[Line | Levels, float]]:
        encoding, moments = self.encoding, self.sums.moments
        n_numbers, nothing = len(encoding.numbers), np.zeros(len(self.base))
        slopes = self.slopes[:n_numbers] / encoding.scales[:, None]
        self.base += (encoding.fills - encoding.centres) @ slopes
        by_column = dict(zip(encoding.numbers.tolist(), slopes, strict=True))
        flags = dict(zip(encoding.flagged.tolist(), self.slopes[n_numbers:], strict=False))
        gap_shares = (moments.missing / (moments.known + moments.missing)).tolist()
        for index in sorted(by_column.keys() | flags.keys()):
            place, slope, flag = self.places[index], by_column.get(index, nothing), flags.get(index, nothing)
            mean, deviation, gaps = (
                float(moments.mean[place]),
                float(self.deviations[place]),
                gap_shares[place],
            )
            column = self.sums.schema[index]
            restate = self._ranks if column.is_category else self._line
            spread = (
                math.hypot(*(slope * deviation).tolist(), *(flag * gaps**0.5).tolist()) * (1 - gaps) ** 0.5
            )
            yield restate(index, column, slope, flag, mean, deviation), spread

    def category_terms(self) -> Iterator[tuple[Levels, float]]:
        encoding = self.encoding
        level_weights = dict(zip(self.categories.tolist(), self.sums.levels, strict=True))
        for place, column in enumerate(encoding.categories.tolist()):
            cells, start = encoding.levels_of(place), encoding.starts[place]
            weights = level_weights[column]
            slots = np.nan_to_num(cells, nan=-1).astype(np.int64)
            points = np.zeros((len(weights), len(self.base)))
            points[slots] = self.slopes[start : start + len(slots)]
            average = weights @ points / weights.sum()
            self.base += average
            points = self.rounded(np.where(weights[:, None] > 0, points - average, 0))
            codes = np.flatnonzero(weights[:-1])
            spread = math.sqrt((weights @ points**2).sum() / weights.sum())
            yield Levels(column, codes, points[codes], points[-1]), spread

    def _line(
        self, index: int, column: Column, slope: Floats, flag: Floats, mean: float, deviation: float
    ) -> Line:
        origin, unit = 0.0, 1.0
        if column.kind == "date":
            unit = SECONDS_PER_DAY if deviation > SECONDS_PER_DAY or not deviation else 1.0
            origin = math.floor(mean / unit) * unit
        elif abs(mean) > FAR_FROM_ZERO * deviation > 0:
            origin = round(mean, -1 - math.floor(math.log10(deviation)))
        slope = self.rounded(slope * unit, deviation / unit or 1.0)
        at_mean = slope * ((mean - origin) / unit)
        self.base -= at_mean
        return Line(index, slope, self.rounded(at_mean + flag), mean, origin, unit)

    def _ranks(
        self, index: int, column: Column, slope: Floats, flag: Floats, mean: float, _: float
    ) -> Levels:
        codes = np.arange(len(column.levels))
        return Levels(index, codes, self.rounded(np.outer(codes - mean, slope)), self.rounded(flag))
