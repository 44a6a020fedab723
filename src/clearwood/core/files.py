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
    with _plain_failures(path):
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device cannot be replaced
            with open(path, "wb") as stream:
                yield stream
            return
        destination = Path(path).resolve()
        draft = _draft_of(destination)
        try:
            with draft.open("wb") as stream:
                if destination.exists():
                    shutil.copymode(destination, draft)
                yield stream
            os.replace(draft, destination)
        finally:
            if draft.exists():
                draft.unlink()


def require_writable(path: PathLike, apart_from: PathLike | None = None) -> None:
    """Fail now if `replacing` would fail after long work, or would replace the input `apart_from`."""
    with _plain_failures(path):
        destination = Path(path).resolve()
        if destination.is_dir():
            raise ClearwoodError(f"Cannot write {os.fspath(path)}: it is a folder. Name a file.")
        if Path(path).exists() and not Path(path).is_file():
            return
        if apart_from is not None and destination == Path(apart_from).resolve():
            raise ClearwoodError(f"Cannot write {os.fspath(path)}: it is the input. Name another file.")
        draft = _draft_of(destination)
        draft.touch()
        draft.unlink()


def _draft_of(destination: Path) -> Path:
    return destination.with_name(f".{destination.name[:50]}.{os.urandom(4).hex()}.part")


@contextmanager
def _plain_failures(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has had enough, which is no failure
        raise
    except OSError as error:
        raise ClearwoodError(f"Cannot write {os.fspath(path)}: {error.strerror or error}.") from error
