"""Typed Arrow columns as cells. Every frame library reaches the table through here."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.core.arrays import Array, Floats
from clearwood.core.errors import DataError
from clearwood.table.identifiers import is_numbered_id, nearly_all_different
from clearwood.table.schema import UNSEEN, Column, Kind, Level, level_text

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


@dataclass(frozen=True)
class ArrowSource:
    """Typed columns, kept so that a model can read them by its own schema."""

    arrays: dict[str, Any]

    def read(self, name: str, column: Column) -> Floats:
        return cells_as(column, self.arrays[name])

    def raw(self, name: str) -> Any:
        return self.arrays[name]

    def take(self, rows: Array | slice) -> "ArrowSource":
        if isinstance(rows, slice):
            return ArrowSource({name: array[rows] for name, array in self.arrays.items()})
        return ArrowSource({name: array.take(rows) for name, array in self.arrays.items()})


def to_array(name: str, values: Any) -> Any:
    """One Arrow array from a column of any library. A mixture of types becomes text."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        if getattr(getattr(values, "dtype", None), "kind", "") == "c":
            raise DataError(f"Complex data not supported: column {name!r} holds complex numbers.")
        try:
            values = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError):
            gap = [
                pa.scalar(value, from_pandas=True).is_valid is False if _may_be_gap(value) else False
                for value in values
            ]
            values = pa.array([level_text(value) for value in values], mask=np.array(gap, bool))
    if isinstance(values, pa.ChunkedArray):
        values = values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    return values.cast(pa.large_string()) if pa.types.is_string_view(values.type) else values


def _may_be_gap(value: object) -> bool:
    return value is None or isinstance(value, float) or type(value).__name__ in ("NAType", "NaTType")


def infer(name: str, array: Any) -> tuple[Column, Floats]:
    """A column's kind, taken from its type, and its cells."""
    if _is_date(array.type):
        return Column(name, "date"), _seconds(array)
    if _is_number(array.type):
        cells = _numbers(array)
        return Column(name, "identifier" if is_numbered_id(name, cells) else "numeric"), cells
    levels, cells = categories(name, array)
    kind: Kind = "ordinal" if getattr(array.type, "ordered", False) else "nominal"
    n_known = len(array) - array.null_count
    if kind == "nominal" and nearly_all_different(len(levels), n_known):
        n_present = np.count_nonzero(np.bincount(cells[~np.isnan(cells)].astype(np.intp)))
        kind = "identifier" if nearly_all_different(int(n_present), n_known) else kind
    return Column(name, kind, levels), cells


def categories(name: str, array: Any) -> tuple[tuple[Level, ...], Floats]:
    """The levels, as declared or else sorted, and each row's code."""
    found, indices = _distinct(name, array)
    levels = [level for level in found if level is not None]
    if pa.types.is_boolean(array.type):
        levels = [False, True]
    elif not pa.types.is_dictionary(array.type):
        levels.sort()
    code_of = {level: code for code, level in enumerate(dict.fromkeys(levels))}
    return tuple(code_of), _look_up([code_of.get(level, np.nan) for level in found], indices)


def cells_as(column: Column, array: Any) -> Floats:
    """An array's cells as values of a column that a model was fitted on."""
    if column.is_category:
        found, indices = _distinct(column.name, array)
        return _look_up([_code(column, level) for level in found], indices)
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    wants_date = column.kind == "date"
    if wants_date and _is_date(array.type):
        return _seconds(array)
    if not wants_date and (_is_number(array.type) or pa.types.is_boolean(array.type)):
        return _numbers(array)
    return _parse_plain_text(column, array)


def _parse_plain_text(column: Column, array: Any) -> Floats:
    """Accept only what needs no judgement: plain numbers and ISO dates. The reader does the rest."""
    found, indices = _distinct(column.name, array)
    cells = []
    for index, value in enumerate(found):
        try:
            if value is None or value in column.spellings:
                cells.append(np.nan)
            elif column.kind != "date":
                cells.append(float(value))
            else:
                cells.append(_seconds(pa.array([str(value)]).cast(pa.timestamp("us")))[0])
        except ValueError:
            row = int(np.argmax(indices == index)) + 1
            held = "dates" if column.kind == "date" else "numbers"
            raise DataError(
                f"Column {column.name!r} held {held} in training, but row {row} has {value!r}. "
                "Correct the cell, or make it a gap."
            ) from None
    return _look_up(cells, indices)


def _code(column: Column, level: Level | None) -> float:
    if level is None:
        return np.nan
    text = level_text(level)
    if text in column.codes:
        return column.codes[text]
    if isinstance(level, bool):  # a file spells these true or TRUE, and a database 1 or 0
        spelled = (text.lower(), text.upper(), str(int(level)))
        return next((column.codes[other] for other in spelled if other in column.codes), UNSEEN)
    if column.levels and isinstance(column.levels[0], bool):
        truth = {"true": "True", "1": "True", "false": "False", "0": "False"}
        return column.codes.get(truth.get(text.lower(), ""), UNSEEN)
    return UNSEEN


def _distinct(name: str, array: Any) -> tuple[list[Any], Array]:
    """The distinct values, and each row's place among them; a gap has the place after the last."""
    if pa.types.is_null(array.type):
        return [], np.zeros(len(array), np.intp)
    if pa.types.is_nested(array.type):
        raise DataError(f"Column {name!r} holds lists or records. Spread it over plain columns, or drop it.")
    if not pa.types.is_dictionary(array.type):
        array = pc.dictionary_encode(getattr(array, "storage", array))
    found = [_as_level(value) for value in array.dictionary.to_pylist()]
    indices = array.indices.cast(pa.int32()).fill_null(len(found)) if array.null_count else array.indices
    return found, indices.to_numpy()


def _as_level(value: object) -> Level | None:
    if value is None or value != value:
        return None
    return value if isinstance(value, Level) else str(value)


def _look_up(cells: list[Any], indices: Array) -> Floats:
    return np.array([*cells, np.nan], np.float64).take(indices)


def _is_date(arrow_type: Any) -> bool:
    return bool(pa.types.is_timestamp(arrow_type) or pa.types.is_date(arrow_type))


def _is_number(arrow_type: Any) -> bool:
    tests = (
        pa.types.is_floating,
        pa.types.is_integer,
        pa.types.is_decimal,
        pa.types.is_null,
        pa.types.is_duration,
    )
    return any(test(arrow_type) for test in tests)


def _numbers(array: Any) -> Floats:
    if pa.types.is_duration(array.type):
        return _seconds(array)
    if pa.types.is_decimal(array.type):  # Arrow's direct cast is off in the last digit
        array = array.cast(pa.string())
    if array.type != pa.float64():
        array = array.cast(pa.float64(), safe=False)
    return array.to_numpy(zero_copy_only=False)


def _seconds(array: Any) -> Floats:
    """Seconds since 1970 in UTC, the same whatever unit the times were stored in."""
    if pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("ms"))
    ticks_per_second = _TICKS_PER_SECOND[array.type.unit]
    whole, ticks = np.divmod(array.cast(pa.int64()).fill_null(0).to_numpy(), ticks_per_second)
    seconds = whole + ticks / ticks_per_second
    seconds[array.is_null().to_numpy(zero_copy_only=False)] = np.nan
    return seconds
