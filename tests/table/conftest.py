import pytest

import clearwood


@pytest.fixture
def saved(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(saved):
    return lambda content, name="table.csv", **options: clearwood.read(saved(content, name), **options)


@pytest.fixture
def contents():
    """A table's kinds and values by column, with None for a gap."""

    def of(table):
        return {
            column.name: (column.kind, [None if v != v else v for v in table[column.name].tolist()])
            for column in table.schema.columns
        }

    return of
