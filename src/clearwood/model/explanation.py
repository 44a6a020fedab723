"""The reasons behind predictions, held by column so that a million rows cost little."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clearwood.core.arrays import Array
from clearwood.model.display import Displayed
from clearwood.model.wording import text_table

SHOWN_ROWS = 20


@dataclass(frozen=True)
class Coded:
    """A column whose row `i` holds `values[codes[i]]`."""

    codes: Array
    values: Sequence[Any] | Array

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Any:
        return self.values[self.codes[row]]

    def expand(self) -> Array:
        values = self.values if isinstance(self.values, np.ndarray) else np.array(self.values, object)
        return values[self.codes]


class Explanation(Displayed):
    """A table with one row per input row. It starts with `prediction`, and has a `reason` in words.

    Index it by row number for a dict, or by column name for an array.
    """

    def __init__(self, columns: dict[str, Array | Coded]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(self.columns["prediction"])

    def __getitem__(self, key: int | str) -> Any:
        if isinstance(key, str):
            column = self.columns[key]
            return column.expand() if isinstance(column, Coded) else column
        cells = {name: column[key] for name, column in self.columns.items()}
        return {name: cell.item() if isinstance(cell, np.generic) else cell for name, cell in cells.items()}

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[row] for row in range(len(self)))

    def to_arrow(self) -> Any:
        import pyarrow as pa

        def arrow(column: Array | Coded) -> Any:
            return (
                pa.array(column.values).take(column.codes) if isinstance(column, Coded) else pa.array(column)
            )

        return pa.table({name: arrow(column) for name, column in self.columns.items()})

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def __str__(self) -> str:
        shown = [list(self[row].values()) for row in range(min(len(self), SHOWN_ROWS))]
        rest = f"\n... and {len(self) - SHOWN_ROWS:,} more rows" if len(self) > SHOWN_ROWS else ""
        return text_table(list(self.columns), shown) + rest
