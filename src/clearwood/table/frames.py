"""pandas, Polars, Arrow and NumPy data as a table, typed afresh or by a fitted model's schema."""

import functools
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clearwood.core.arrays import Array, Floats, Indices
from clearwood.core.errors import DataError, suggest
from clearwood.core.threads import parallel_map
from clearwood.table.identifiers import is_numbered_id
from clearwood.table.schema import UNSEEN, Column, Signature, name_key
from clearwood.table.table import Table, frozen

PARALLEL_ROWS = 20_000
# Up to this many cells, plain Python is quicker than a trip through Arrow.
FEW_CELLS = 400
_PLAIN_TYPES = {float, int, str, bool, type(None)}


@dataclass(frozen=True)
class _Frame:
    """The little that is needed of any library's frame.

    `numbers` is set if it holds nothing else, and `rows` gives its cells as Python values.
    """

    names: tuple[str, ...]
    named: bool
    n_rows: int
    column: Callable[[int], Any]
    numbers: Callable[[], Array] | None = None
    rows: Callable[[], Sequence[Sequence[Any]]] | None = None


def as_table(data: Any) -> Table:
    """Any frame or array as a table, with each column's kind taken from its type."""
    if isinstance(data, Table):
        return data
    frame = _open(data)
    if frame.numbers is not None:
        matrix = frozen(frame.numbers())
        if not frame.named:
            return Table.of(_unnamed_columns(len(frame.names)), matrix, named=False)
        ids = [is_numbered_id(name, matrix[:, index]) for index, name in enumerate(frame.names)]
        columns = [
            Column(name, "identifier" if is_id else "numeric")
            for name, is_id in zip(frame.names, ids, strict=True)
        ]
        return Table.of(columns, matrix)

    from clearwood.table import arrow

    arrays = [arrow.to_array(name, frame.column(index)) for index, name in enumerate(frame.names)]
    matrix = np.empty((frame.n_rows, len(arrays)), order="F")

    def fill(index: int) -> Column:
        column, matrix[:, index] = arrow.infer(frame.names[index], arrays[index])
        return column

    columns = map_columns(fill, range(len(arrays)), frame.n_rows)
    source = arrow.ArrowSource(dict(zip(frame.names, arrays, strict=True)))
    return Table.of(columns, matrix, named=frame.named, source=source)


def conform(data: Any, signature: Signature, used: Sequence[int]) -> Table:
    """New rows as a table of the model's schema. Only the `used` columns are needed or read."""
    schema = signature.schema
    if isinstance(data, Table) and data.schema is schema:
        return data
    frame = _open(data)
    as_given = frame.names == signature.given if frame.named else len(frame.names) == len(signature.given)
    if as_given and frame.numbers is not None and signature.number_places is not None:
        return Table(schema, frozen(frame.numbers()), signature.number_places)
    wanted = [schema.columns[index] for index in used]
    places = match_columns(frame.names, frame.named, signature, [column.name for column in wanted])
    slots = np.zeros(len(schema), np.int64)
    if (
        wanted
        and frame.numbers is not None
        and all(c.kind == "numeric" and not c.gap_numbers for c in wanted)
    ):
        slots[list(used)] = places
        return Table(schema, frozen(frame.numbers()), slots)

    matrix = np.empty((frame.n_rows, len(wanted) + 1), order="F")
    matrix[:, 0] = np.nan
    slots[list(used)] = np.arange(1, len(wanted) + 1)
    if isinstance(data, Table):
        for slot, (column, place) in enumerate(zip(wanted, places, strict=True), 1):
            matrix[:, slot] = reread(data, place, column)
    elif (cells := _few_cells(frame, wanted, places)) is not None:
        matrix[:, 1:] = cells
    else:
        from clearwood.table import arrow

        arrays = [arrow.to_array(frame.names[place], frame.column(place)) for place in places]

        def fill(index: int) -> None:
            matrix[:, index + 1] = arrow.cells_as(wanted[index], arrays[index])

        map_columns(fill, range(len(wanted)), frame.n_rows)
    return Table(schema, frozen(matrix), slots)


def is_dask_frame(data: Any) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(data, getattr(frames, "DataFrame", ()))


def is_partitioned(data: Any) -> bool:
    """Whether this is a Dask DataFrame or a folder, which is taken to hold Parquet files."""
    return os.path.isdir(data) if isinstance(data, str | os.PathLike) else is_dask_frame(data)


def column_names(data: Any) -> tuple[tuple[str, ...], bool]:
    """The names of a frame's columns, and whether they are its own rather than made up."""
    frame = _open(data)
    return frame.names, frame.named


def _few_cells(frame: _Frame, wanted: list[Column], places: list[int]) -> list[list[float]] | None:
    """The cells of a few rows of plain values, or None if they need the general path."""
    if frame.rows is None or not 0 < frame.n_rows * len(frame.names) <= FEW_CELLS:
        return None
    rows = [[row[place] for place in places] for row in frame.rows()]
    if not all(_PLAIN_TYPES.issuperset(map(type, row)) for row in rows):
        return None
    readers = [column.code if column.is_category else column.quantity for column in wanted]
    try:
        return [[read(value) for read, value in zip(readers, row, strict=True)] for row in rows]
    except (ValueError, OverflowError):
        return None


def reread(table: Table, place: int, column: Column) -> Floats:
    """One of a table's columns as values of another column, such as a fitted model's."""
    own = table.schema[place]
    if replace(own, name=column.name) == column:
        return table.values(place)
    if table.source is not None:
        return table.source.read(own.name, column)

    from clearwood.table import arrow

    return arrow.cells_as(column, arrow.array_of_cells(own, table.values(place)))


def plain_column(values: Any) -> Any:
    """One column of any library, in a form that Arrow takes."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(values, polars.Series):
        if values.dtype == polars.Object:
            return values.to_list()
        if values.dtype == polars.Enum:  # older releases do not tell Arrow that it is ordered
            coded = values.to_arrow()
            return type(coded).from_arrays(coded.indices, coded.dictionary, ordered=True)
        # A Polars categorical shares its levels with other columns, so they declare nothing.
        return (values.cast(polars.String) if values.dtype == polars.Categorical else values).to_arrow()
    if not (pandas and isinstance(values, pandas.Series)):
        return values
    dtype = values.dtype
    if isinstance(dtype, np.dtype | pandas.SparseDtype):
        return values.to_numpy()
    if isinstance(dtype, pandas.PeriodDtype):
        return values.dt.to_timestamp()
    if isinstance(dtype, pandas.IntervalDtype):
        return plain_column(values.astype("category"))
    if isinstance(dtype, pandas.CategoricalDtype):
        mixed = dtype.categories.inferred_type not in ("string", "integer", "floating", "boolean", "empty")
        return _dictionary_of(
            values.array.rename_categories(str) if mixed else values.array
        )  # such as `cut`'s bins
    return values


def _dictionary_of(categorical: Any) -> Any:
    import pyarrow

    from clearwood.table.buffers import from_numpy, whole

    codes = categorical.codes
    indices = from_numpy(codes, codes < 0) if codes.min(initial=0) < 0 else from_numpy(codes)
    levels = whole(pyarrow.array(categorical.categories.array))
    return pyarrow.DictionaryArray.from_arrays(indices, levels, ordered=categorical.ordered, safe=False)


def map_columns(function: Callable[[int], Any], indices: range, n_rows: int) -> list[Any]:
    return parallel_map(function, indices) if n_rows >= PARALLEL_ROWS else list(map(function, indices))


def match_columns(names: Sequence[str], named: bool, signature: Signature, wanted: list[str]) -> list[int]:
    """Where each wanted column is: by name where both sides have names, else by position."""
    if not (named and signature.named) and not _is_training_file(names, signature):
        if len(names) != len(signature.given):
            raise DataError(
                f"X has {len(names)} features, but clearwood is expecting {len(signature.given)} features "
                "as input. Columns without names are matched by position."
            )
        names = signature.given
    places = {name: place for place, name in enumerate(names)}
    if len(places) == len(names) and all(name in places for name in wanted):
        return [places[name] for name in wanted]
    given = set(signature.given)
    exact: dict[str, list[int]] = {}
    alike: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        exact.setdefault(name, []).append(place)
        if name not in given:
            alike.setdefault(name_key(name), []).append(place)
    matched = []
    for name in wanted:
        found = exact.get(name) or alike.get(name_key(name))
        if not found:
            hint = _near_column(name, names, given)
            raise DataError(f"The model needs the column {name!r}, which the table lacks. {hint}")
        if len(found) > 1:
            raise DataError(f"Two columns are named {name!r}. Rename or remove one of them.")
        matched += found
    return matched


def _near_column(name: str, names: Sequence[str], given: set[str]) -> str:
    hint = suggest(name, [other for other in names if other not in given])
    return hint if hint.startswith("Did") else "Add it; empty cells will do."


def _is_training_file(names: Sequence[str], signature: Signature) -> bool:
    """Whether numbered columns are those of training, with the target still among them."""
    target = signature.target
    return (
        len(names) > len(signature.given)
        and target is not None
        and {*signature.given, target.name} <= {*names}
    )


def _open(data: Any) -> _Frame:
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if isinstance(data, np.ndarray):
        return _open_array(data)
    if isinstance(data, Table):
        return _Frame(data.names, data.named, len(data), data.values)
    if pandas and isinstance(data, pandas.DataFrame):
        return _open_pandas(data)
    if polars and isinstance(data, polars.DataFrame):
        return _Frame(
            tuple(data.columns),
            True,
            len(data),
            lambda index: plain_column(data.to_series(index)),
            rows=data.rows,
        )
    if polars and isinstance(data, polars.LazyFrame):
        raise DataError("A lazy frame holds no rows yet. Pass X.collect().")
    if is_dask_frame(data):
        raise DataError(
            "This needs rows in memory, and a Dask DataFrame is only for fit and predict. "
            "Pass X.compute(), or a sample such as X.sample(frac=0.01).compute()."
        )
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns"):
        import pyarrow

        arrow_table = pyarrow.table(data)
        return _Frame(tuple(arrow_table.column_names), True, len(arrow_table), arrow_table.column)
    if isinstance(data, dict):
        return _open_dict(data)
    if isinstance(data, list) and data and isinstance(data[0], dict):
        names = dict.fromkeys(name for row in data for name in row)
        return _open_dict({name: [row.get(name) for row in data] for name in names})
    if isinstance(data, str | os.PathLike):
        raise DataError(f"Expected a table, not a path. Read the file first: clearwood.read({str(data)!r}).")
    if hasattr(data, "toarray"):
        raise DataError(
            "Sparse matrices are not supported. Pass X.toarray(), or the columns before encoding."
        )
    return _open_array(np.array(data, object) if isinstance(data, list | tuple) else np.asarray(data))


def _open_array(array: Array) -> _Frame:
    if array.dtype.names:
        return _open_dict({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise DataError(
            f"Expected a table of rows and columns, but got {array.ndim} dimension(s). "
            "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row."
        )
    if isinstance(array, np.ma.MaskedArray):
        array = np.where(array.mask, np.array(None), array.data.astype(object))
    plain = np.asarray(array)
    numbers = (lambda: plain) if plain.dtype.kind in "fiu" else None
    rows = plain.tolist if plain.dtype.kind in "OUb" else None
    return _Frame(_unnamed(plain.shape[1]), False, len(plain), lambda index: plain[:, index], numbers, rows)


def _open_pandas(frame: Any) -> _Frame:
    labels = frame.columns.tolist()
    named = labels != list(range(len(labels)))
    plain_labels = frame.columns.is_unique and frame.columns.nlevels == 1
    only_numbers = all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in frame.dtypes.tolist())
    return _Frame(
        tuple(map(str, labels)) if named else _unnamed(len(labels)),
        named,
        len(frame),
        lambda index: plain_column(frame[labels[index]] if plain_labels else frame.iloc[:, index]),
        (lambda: frame.to_numpy(np.float64)) if only_numbers else None,
        lambda: frame.to_numpy(object).tolist(),
    )


def _open_dict(data: dict[Any, Any]) -> _Frame:
    """Columns by name, or one row of plain values."""
    one_row = all(isinstance(value, str) or not hasattr(value, "__len__") for value in data.values())
    columns = [[value] if one_row else plain_column(value) for value in data.values()]
    if len({len(column) if hasattr(column, "__len__") else -1 for column in columns}) > 1:
        raise DataError("The columns have different lengths. Give each the same number of rows.")
    n_rows = len(columns[0]) if columns else 0
    rows = (lambda: list(zip(*columns, strict=True))) if all(type(c) is list for c in columns) else None
    return _Frame(tuple(map(str, data)), True, n_rows, columns.__getitem__, rows=rows)


@functools.lru_cache(8)
def _unnamed(n_columns: int) -> tuple[str, ...]:
    return tuple(f"x{index}" for index in range(n_columns))


@functools.lru_cache(8)
def _unnamed_columns(n_columns: int) -> tuple[Column, ...]:
    return tuple(Column(name, "numeric") for name in _unnamed(n_columns))


def unseen_rows(
    given: Table, inputs: Table, signature: Signature, used: Sequence[int]
) -> Iterator[tuple[str, int, Indices]]:
    """For each category in use: its name, its place in `given`, and the rows whose value is new.

    `inputs` is `given` conformed to the signature.
    """
    names = [inputs.names[index] for index in used if inputs.schema[index].is_category]
    for name, place in zip(names, match_columns(given.names, given.named, signature, names), strict=True):
        yield name, place, np.flatnonzero(inputs.values(name) == UNSEEN)
