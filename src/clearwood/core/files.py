"""Writing a file so that a failure leaves the old one whole."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from clearwood.core.errors import ClearwoodError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for writing. It takes the place of `path` only if the block succeeds."""
    if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
        with _create(Path(path), path) as stream:
            yield stream
        return
    destination = Path(path).resolve()
    draft = destination.with_name(f".{destination.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        with _create(draft, path) as stream:
            if destination.exists():
                shutil.copymode(destination, draft)
            yield stream
        os.replace(draft, destination)
    finally:
        if draft.exists():
            draft.unlink()


def _create(path: Path, shown: PathLike) -> BinaryIO:
    try:
        return path.open("wb")
    except OSError as error:
        raise ClearwoodError(f"Cannot write {os.fspath(shown)}: {error.strerror}.") from error
