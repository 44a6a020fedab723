"""The reasons behind predictions, held by column so that a million rows cost little."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from clearwood.core.arrays import Array
from clearwood.model.display import Displayed
from clearwood.model.wording import text_table

SHOWN_ROWS = 20
PAGE_ROWS = 256


class LazyTexts(Sequence[str]):
    """A text per row, written only when it is read. `write` gives the texts of a run of rows."""

    def __init__(self, n_rows: int, write: Callable[[slice], list[str]]) -> None:
        self._n_rows, self._write = n_rows, write
        self._page: tuple[int, list[str]] = (-1, [])

    def __len__(self) -> int:
        return self._n_rows

    def __getitem__(self, row: Any) -> Any:
        number, place = divmod(range(self._n_rows)[row], PAGE_ROWS)
        page = self._page
        if page[0] != number:
            page = self._page = number, self._write(slice(number * PAGE_ROWS, (number + 1) * PAGE_ROWS))
        return page[1][place]

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        return np.array(self._all, object)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._all,)

    @cached_property
    def _all(self) -> list[str]:
        return self._write(slice(0, self._n_rows))


@dataclass(frozen=True)
class Coded:
    """A column whose row `i` holds `values[codes[i]]`."""

    codes: Array
    values: Sequence[Any] | Array

    @classmethod
    def lazily(cls, n_rows: int, write: Callable[[slice], list[str]]) -> "Coded":
        """A column of text that differs from row to row, and costs nothing until it is read."""
        return cls(np.arange(n_rows, dtype=np.int32), LazyTexts(n_rows, write))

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
            if not isinstance(column, Coded):
                return pa.array(column)
            values = column.values
            return pa.array(list(values) if isinstance(values, LazyTexts) else values).take(column.codes)

        return pa.table({name: arrow(column) for name, column in self.columns.items()})

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def __str__(self) -> str:
        shown = [list(self[row].values()) for row in range(min(len(self), SHOWN_ROWS))]
        rest = f"\n... and {len(self) - SHOWN_ROWS:,} more rows" if len(self) > SHOWN_ROWS else ""
        return text_table(list(self.columns), shown) + rest
