"""Picking a few positions out of many."""

import numpy as np

from clearwood.core.arrays import Array, Indices


def largest_first(values: Array, most: int | None) -> Indices:
    """The positions of the largest values, falling. Of equal values the earlier comes first."""
    return np.argsort(-values, kind="stable")[:most]


def sampled_rows(n_rows: int, most: int, random: np.random.Generator) -> Indices:
    """At most this many different rows, drawn evenly, in rising order."""
    return np.sort(random.choice(n_rows, min(n_rows, most), replace=False))
