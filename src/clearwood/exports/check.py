"""Running an export on a table, to confirm that it agrees with `predict` on every row."""

import importlib.util
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from clearwood.core.arrays import Array, Flags, Floats
from clearwood.core.errors import ClearwoodError
from clearwood.exports.dialects import LINE_BREAK, quoted_name
from clearwood.exports.program import probability_names
from clearwood.exports.python import to_python
from clearwood.exports.sql import to_sql
from clearwood.model.base import Model
from clearwood.model.wording import counted
from clearwood.table.frames import match_columns
from clearwood.table.table import Table, decode

# Engines may add in another order, and their `exp` may differ in the last digit.
TOLERANCE = 1e-9
Columns = dict[str, Sequence[Any]]


@dataclass(frozen=True)
class Agreement:
    """`differing` has the numbers, from 1, of the rows where the engine and `predict` disagree."""

    engine: str
    rows: int
    differing: list[int]

    def __str__(self) -> str:
        if not self.differing:
            return f"{self.engine} agrees with predict on all {counted(self.rows, 'row')}."
        return (
            f"{self.engine} disagrees with predict on {len(self.differing):,} of "
            f"{counted(self.rows, 'row')}, first on row {self.differing[0]:,}."
        )


def engine_for(format: str, dialect: str) -> str:
    """What can run this export here. SQLite stands in for an engine that is not at hand."""
    if format not in ("sql", "python"):
        raise ClearwoodError(f"Only SQL and Python can be run here. Leave out --check for {format}.")
    if format == "python":
        return "Python"
    return "DuckDB" if dialect == "DuckDB" and importlib.util.find_spec("duckdb") else "SQLite"


def check(model: Model, table: Table, engine: str) -> Agreement:
    """Categories go to the engine as the file spells them; numbers and dates go as values."""
    if not len(table):
        raise ClearwoodError(
            "The table has no rows, so it would confirm nothing. Check against one that has."
        )
    conformed = model.conform(table)
    run = {"SQLite": _run_sqlite, "DuckDB": _run_duckdb, "Python": _run_python}[engine]
    results = run(model, _source_columns(model, table, conformed))
    differing = np.flatnonzero(disagreements(model, conformed, results)) + 1
    return Agreement(engine, len(table), differing.tolist())


def disagreements(model: Model, table: Table, results: Columns) -> Flags:
    """For each row, whether an export's output columns differ from what the model gives."""
    expected: dict[str, Array] = {"prediction": model.labelled(model.answers(table))}
    if model.classes:
        expected |= dict(zip(probability_names(model), model.scores(table).T, strict=True))
    if results.keys() - expected.keys():
        explanation = model.explain(table)
        expected |= {name: explanation[name] for name in results.keys() - expected.keys()}
    differs = np.zeros(len(table), bool)
    for name, own in expected.items():
        if own.dtype == np.float64 and not (name == "prediction" and model.classes):
            scale = 1.0 if model.classes else np.abs(own).mean()
            differs |= ~np.isclose(np.array(results[name], float), own, TOLERANCE, TOLERANCE * scale)
        else:
            differs |= np.array(results[name], object) != own
    return differs


def _source_columns(model: Model, table: Table, conformed: Table) -> Any:
    import pyarrow as pa

    wanted = [model.schema[index] for index in model.used]
    places = match_columns(table.names, table.named, model.signature, [column.name for column in wanted])
    arrays = {}
    for column, place in zip(wanted, places, strict=True):
        if column.is_category and table.source is not None:
            raw = table.source.raw(table.names[place])
            arrays[column.name] = _as_loaded(raw, conformed.values(column.name))
        else:
            values = (
                table[table.names[place]]
                if column.is_category
                else decode(column, conformed.values(column.name))
            )
            arrays[column.name] = pa.array(values, from_pandas=True)
    return pa.table(arrays or {"unused": pa.nulls(len(table))})


def _as_loaded(raw: Any, cells: Floats) -> Any:
    """A category as a database would load it from the file: an empty cell becomes NULL."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from clearwood.table.arrow import is_text

    raw = raw.cast(raw.type.value_type) if pa.types.is_dictionary(raw.type) else raw
    if not is_text(raw.type):
        return raw
    return pc.if_else(pc.and_(pc.equal(raw, ""), pa.array(np.isnan(cells))), None, raw)


def _run_sqlite(model: Model, source: Any) -> Columns:
    import pyarrow as pa

    columns = [
        array.cast(pa.string()) if pa.types.is_temporal(array.type) else array for array in source.columns
    ]
    names = ", ".join(map(quoted_name, source.column_names)).replace(LINE_BREAK, "\n")
    rows = zip(*(array.to_pylist() for array in columns), strict=True)
    with closing(sqlite3.connect(":memory:")) as connection:
        try:
            connection.execute(f"CREATE TABLE data ({names})")
            connection.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(columns))})", rows)
            return fetched(connection.execute(to_sql(model, dialect="sqlite", keep=())))
        except sqlite3.Error as error:
            raise ClearwoodError(
                f"SQLite {sqlite3.sqlite_version} could not run the query: {error}."
            ) from error


def _run_duckdb(model: Model, source: Any) -> Columns:
    import duckdb

    with duckdb.connect() as connection:
        try:
            connection.register("data", source)
            return fetched(connection.execute(to_sql(model, dialect="duckdb", keep=())))
        except duckdb.Error as error:
            raise ClearwoodError(f"DuckDB could not run the query: {str(error).splitlines()[0]}") from error


def _run_python(model: Model, source: Any) -> Columns:
    module: dict[str, Any] = {}
    exec(compile(to_python(model), "<export>", "exec"), module)
    results = [module["explain"](row) for row in source.to_pylist()]
    return _by_column(list(results[0]), (result.values() for result in results))


def fetched(cursor: Any) -> Columns:
    """A query's result, by column."""
    return _by_column([column[0] for column in cursor.description], cursor.fetchall())


def _by_column(names: list[str], rows: Iterable[Iterable[Any]]) -> Columns:
    return dict(zip(names, zip(*rows, strict=True), strict=True))
