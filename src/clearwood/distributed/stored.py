"""Rows kept on a worker's own disk between passes, so that its memory does not grow with the table."""

import math
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from clearwood.core.arrays import Array
from clearwood.core.errors import ClearwoodError
from clearwood.core.threads import spans

BLOCK_BYTES = 2**25


class Stored:
    """Arrays with a row for each row. The files go when Dask lets go of this object."""

    def __init__(self, *arrays: Array) -> None:
        from distributed import get_worker

        try:
            home = get_worker().local_directory
        except ValueError:  # outside a task, as when a worker receives it from another
            import dask

            home = dask.config.get("temporary-directory", None)
        self._folder = Path(tempfile.mkdtemp(prefix="clearwood-", dir=home))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._forms: list[tuple[Any, tuple[int, ...]]] = []
        self.n_rows = 0
        if arrays:
            self.append(*arrays)

    def append(self, *arrays: Array) -> None:
        self._forms = [(array.dtype, array.shape[1:]) for array in arrays]
        self.n_rows += len(arrays[0])
        try:
            for number, array in enumerate(arrays):
                with open(self._folder / str(number), "ab") as file:
                    file.write(np.ascontiguousarray(array).data)
        except OSError as error:
            raise ClearwoodError(
                f"A worker cannot write to {self._folder.parent}: {error.strerror}. "
                "Point DASK_TEMPORARY_DIRECTORY at a disk with more room."
            ) from None

    def blocks(self) -> Iterator[list[Array]]:
        """The arrays, a bounded run of rows at a time. What is written to them is kept."""
        row_bytes = sum(dtype.itemsize * math.prod(shape) for dtype, shape in self._forms)
        return map(self._mapped, spans(self.n_rows, BLOCK_BYTES // (row_bytes + 1) + 1))

    def _mapped(self, rows: slice) -> list[Array]:
        arrays = []
        for number, (dtype, row_shape) in enumerate(self._forms):
            shape, row_bytes = (rows.stop - rows.start, *row_shape), dtype.itemsize * math.prod(row_shape)
            path, start = self._folder / str(number), rows.start * row_bytes
            arrays.append(
                np.asarray(np.memmap(path, dtype, "r+", start, shape))
                if row_bytes
                else np.empty(shape, dtype)
            )
        return arrays

    def __reduce__(self) -> tuple[Any, ...]:
        """Dask may move it to another worker, which shares no disk with this one."""
        return Stored, tuple(self._mapped(slice(0, self.n_rows))) if self.n_rows else ()
