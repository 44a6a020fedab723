"""Models that part rows among leaves or rules, each of which can be watched on new rows."""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from clearwood.core.arrays import Array, Floats
from clearwood.table.table import Table


class Segment(NamedTuple):
    """A leaf or rule as training saw it. `answer` is a class code or a number.

    `error` is the weight of its rows that it got wrong, or their root mean squared error.
    """

    name: str
    reason: str
    answer: float
    weight: float
    error: float


@runtime_checkable
class Segmented(Protocol):
    def segments(self) -> list[Segment]:
        """The leaves or rules in reading order. Each training row counts once among them."""

    def segment_sums(self, table: Table, amounts: Floats) -> Floats:
        """For each segment, the sum of each column of `amounts` over the rows that reach it."""


def sums_by(codes: Array, amounts: Floats, n_codes: int) -> Floats:
    """For each code, the sum of each column of `amounts` over the rows that have it."""
    return np.column_stack([np.bincount(codes, column, n_codes) for column in amounts.T])
