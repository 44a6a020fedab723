"""Reading the settings that count or name columns or classes."""

import math
import numbers
from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.core.errors import SettingError, suggest
from clearwood.core.settings import is_amount, parse_pairs
from clearwood.table.dataset import Dataset

Columns = Literal["sqrt", "log2"] | int | float | None
COLUMNS_HELP = "Columns drawn at random for each node: a number, a share of them, sqrt or log2."


def column_count(wanted: Columns, n_columns: int) -> int | None:
    if isinstance(wanted, str):
        return max(int(math.sqrt(n_columns) if wanted == "sqrt" else math.log2(n_columns or 1)), 1)
    return None if wanted is None else count_or_share("max_features", wanted, n_columns)


def count_or_share(name: str, wanted: float, whole: float) -> int:
    """A whole number counts for itself, and any other is a share."""
    if isinstance(wanted, int | np.integer):
        return int(wanted)
    if wanted > 1:
        raise SettingError(f"{name} must be a whole number or a share of at most 1, not {wanted}.")
    return max(int(wanted * round(whole)), 1)


def parse_numbers(text: str) -> dict[str, float]:
    """Read `a=1,b=2.5` from an option."""
    return {name: float(value) for name, value in parse_pairs(text).items()}


def costs_by_column(given: Any, data: Dataset, free_allowed: bool) -> tuple[float, ...]:
    """The cost of each usable column. Columns go by name or position, and those not listed cost 1."""
    names, costs = data.signature.given, {}
    for key, cost in _checked("column_costs", given, "column").items():
        name = names[key] if isinstance(key, numbers.Integral) and 0 <= int(key) < len(names) else key
        if name not in names:
            raise SettingError(f"column_costs names {key!r}, which is not an input. {suggest(key, names)}")
        if cost == 0 and not free_allowed:
            raise SettingError(f"tan_schlimmer divides by the cost, so {name!r} cannot cost 0. Use nunez.")
        costs[name] = float(cost)
    return tuple(costs.get(name, 1.0) for name in data.schema.names)


def prior_by_class(given: Any, data: Dataset) -> Floats:
    """Each class's prior probability. Those not listed share what is left, and one without rows has 0."""
    prior = np.full(data.n_classes, np.nan)
    for label, probability in _checked("prior", given, "class").items():
        prior[data.target.class_index(label)] = probability
    unlisted, left = np.isnan(prior), 1 - np.nansum(prior)
    if left < -1e-6 or (left > 1e-6 and not unlisted.any()):
        raise SettingError(f"The prior's probabilities must add up to 1, not {1 - left:g}.")
    prior[unlisted] = max(left, 0) / max(unlisted.sum(), 1)
    present = np.bincount(data.y, minlength=data.n_classes) > 0
    prior = prior * present if prior[present].any() else present * 1.0
    return prior / prior.sum()


def _checked(name: str, given: Any, what: str) -> Mapping[Any, float]:
    if not isinstance(given, Mapping):
        raise SettingError(f"{name} must be a dict of the form {{{what}: number}}.")
    for key, value in given.items():
        if not is_amount(value):
            raise SettingError(f"In {name}, {key!r} must have a finite number, 0 or more.")
    return given
