"""Recognising columns that name rows rather than describe them."""

import re

import numpy as np

from clearwood.core.arrays import Floats

FEWEST_ROWS = 8
DISTINCT_SHARE = 0.9

_ID_WORDS = {"id", "key", "uuid", "guid", "index", "rownames", "rowid", "identifier", "pk"}
_NUMBER_WORDS = {"no", "nr", "num", "number"}
_RUN_TOGETHER = re.compile(
    r"(account|case|client|customer|employee|item|order|passenger|patient|record|user)id"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def nearly_all_different(n_distinct: int, n_known: int) -> bool:
    """Whether a text column has a different value in nearly every row."""
    return n_known >= FEWEST_ROWS and n_distinct >= DISTINCT_SHARE * n_known


def is_numbered_id(name: str, cells: Floats) -> bool:
    """Whether a column is named like an ID and holds distinct whole numbers."""
    if not _named_like_id(name):
        return False
    known = np.sort(cells[~np.isnan(cells)])
    return len(known) > 1 and bool((known == np.floor(known)).all() and (known[1:] > known[:-1]).all())


def _named_like_id(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    if not words:
        return not name.strip()
    if _RUN_TOGETHER.fullmatch(words[-1]):
        return True
    return words[0] in ("id", "unnamed") or words[-1] in _ID_WORDS | _NUMBER_WORDS
