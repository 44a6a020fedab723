"""Reading a file as a table."""

import os
from dataclasses import replace
from typing import Any

from clearwood.core.errors import DataError
from clearwood.table.examples import example
from clearwood.table.frames import as_table
from clearwood.table.reading.options import ReadOptions
from clearwood.table.table import Table


def read(path: Any, **options: Any) -> Table:
    """Read a CSV, TSV or Parquet file."""
    from pyarrow import csv, parquet

    name = os.fspath(path)
    if name.startswith("example:"):
        table = example(name.removeprefix("example:"))
    elif not os.path.isfile(name):
        raise DataError(f"There is no file {name}.")
    elif name.endswith(".parquet"):
        table = as_table(parquet.ParquetFile(name).read())
    else:
        splitting = csv.ParseOptions(delimiter="\t" if name.endswith(".tsv") else ",")
        converting = csv.ConvertOptions(strings_can_be_null=True, null_values=[""])
        table = as_table(csv.read_csv(name, parse_options=splitting, convert_options=converting))
    return replace(table, ignored=tuple(ReadOptions(**options).ignore))


def read_batches(path: Any, **options: Any) -> Any:
    yield read(path, **options)
