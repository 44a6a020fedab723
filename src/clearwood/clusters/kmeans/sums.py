"""What one assignment of rows to centres comes to, in a form that partitions of the rows can add up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clearwood.core.arrays import Codes, Floats

# The last columns of `totals`. Those before them hold the weighted sum of (row - centre), which keeps
# more digits than a sum of rows would.
SQUARES, WEIGHT, COUNT = -3, -2, -1
N_EXTRA = 3


class Sums(NamedTuple):
    """`totals` has one row per cluster. `n_moved` counts the rows that changed cluster."""

    totals: Floats
    n_moved: int

    @classmethod
    def merge(cls, parts: Sequence["Sums"]) -> "Sums":
        return cls(np.sum([part.totals for part in parts], axis=0), sum(part.n_moved for part in parts))

    @property
    def inertia(self) -> float:
        return float(self.totals[:, SQUARES].sum())

    @property
    def weights(self) -> Floats:
        return self.totals[:, WEIGHT]

    @property
    def counts(self) -> Floats:
        return self.totals[:, COUNT]


class Strays(NamedTuple):
    """The rows farthest from their centres, farthest first, which restart empty clusters."""

    points: Floats
    weights: Floats
    labels: Codes
    squares: Floats

    @classmethod
    def merge(cls, parts: Sequence["Strays"], most: int) -> "Strays":
        joined = cls(*map(np.concatenate, zip(*parts, strict=True)))
        order = np.argsort(-joined.squares, kind="stable")[:most]
        return cls(*(field[order] for field in joined))


def next_centres(centres: Floats, sums: Sums, strays: Strays | None = None) -> Floats:
    """Each cluster's mean, after each stray has left its own cluster for an empty one."""
    totals, moved = sums.totals, centres.copy()
    if strays is not None:
        totals = totals.copy()
        empty = np.flatnonzero(sums.counts == 0)
        for cluster, point, weight, donor in zip(empty, *strays[:3], strict=False):
            moved[cluster] = point
            totals[donor, :SQUARES] -= weight * (point - centres[donor])
            totals[donor, WEIGHT] -= weight
            totals[donor, COUNT] -= 1
    moved += totals[:, :SQUARES] / np.where(totals[:, COUNT] > 0, totals[:, WEIGHT], np.inf)[:, None]
    return moved
