"""The fast path: a column of nothing but plain numbers and gaps, checked on its bytes and cast by Arrow."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clearwood.core.arrays import Array, Flags, Floats
from clearwood.table.buffers import from_numpy, text_bytes, to_numpy
from clearwood.table.reading.texts import QUANTITY_GAPS, TextColumn, among, matches

MARKS = {"point": ".", "comma": ","}
# A number whose one mark could stand for decimals or for thousands.
EITHER_MARK = r"^\s*[-+]?[1-9]\d{0,2}[.,]\d{3}\s*$"
# A failing cast is slow, so a few cells are tried first.
_PROBED_ROWS = 32
_ZERO, _BLANK = ord("0"), ord(" ")


class Plain(NamedTuple):
    """`mark` is the decimal mark that was assumed, or None if no number has one."""

    values: Floats
    gaps: list[str]
    mark: str | None


def plain_numbers(column: TextColumn, markers: frozenset[str]) -> Plain | None:
    """The column's numbers, or None if any cell calls for judgement."""
    chunks = column.array.chunks
    if len(column.array) > 50 * _PROBED_ROWS:
        chunks = [chunks[0][:_PROBED_ROWS], chunks[0][_PROBED_ROWS:], *chunks[1:]]
    values, start = np.empty(len(column.array)), 0
    gaps: set[str] = set()
    marks: set[str] = set()
    for chunk in filter(len, chunks):
        part = _cast(chunk, markers, gaps, marks)
        usual = {gap for gap in gaps - markers if gap.lower() in QUANTITY_GAPS} - set(
            column.options.not_missing
        )
        if part is None or len(marks) > 1 or gaps - markers - usual - {""}:
            return None
        values[start : start + len(part)] = part
        start += len(part)
    return Plain(values, sorted(gaps - {""}), marks.pop() if marks else None)


def proves_mark(column: TextColumn, plain: Plain) -> bool:
    """Whether some number, such as 0.5, 1234 or 12.25, rules out that the mark stands for thousands."""
    sizes = np.abs(plain.values[:1000])
    if ((sizes >= 1000) | ((sizes < 1) & (sizes > 0))).any():
        return True
    return any(
        (matches(cells, r"\d[.,]\d|^[.,]\d|\d{4}") & ~matches(cells, EITHER_MARK)).any()
        for cells in (column.array[:_PROBED_ROWS], column.array)
    )


def _cast(chunk: Any, markers: frozenset[str], others: set[str], marks: set[str]) -> Floats | None:
    """One chunk's numbers. Cells that do not end in a digit are NaN, and are added to `others`."""
    offsets, data = text_bytes(chunk)
    if not len(data):
        return np.full(len(chunk), np.nan)
    if data.min() <= _BLANK:
        chunk = pc.ascii_trim_whitespace(chunk)
        offsets, data = text_bytes(chunk)
        if not len(data):
            return np.full(len(chunk), np.nan)
    starts, ends = offsets[:-1], offsets[1:]
    filled = ends > starts
    numeric = _is_digit(data.take(ends - 1, mode="clip")) & filled
    if markers:
        numeric &= ~among(chunk, markers)
    if (words := filled & ~numeric).any():
        found = chunk.filter(from_numpy(words)).unique()
        if len(found) > len(QUANTITY_GAPS) + len(markers):
            return None
        others.update(text or "" for text in found.to_pylist())
    if _has_leading_zero(data, starts, ends):
        return None
    for mark, character in MARKS.items():
        if (places := data == ord(character)).any() and _in_numbers(places, offsets, words):
            marks.add(mark)
            data = np.where(places, np.uint8(ord(".")), data) if mark == "comma" else data
    valid = None if numeric.all() else from_numpy(numeric).buffers()[1]
    texts = pa.Array.from_buffers(chunk.type, len(chunk), [valid, pa.py_buffer(offsets), pa.py_buffer(data)])
    try:
        return to_numpy(texts.cast(pa.float64()), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None


def _is_digit(characters: Array) -> Flags:
    return characters - np.uint8(_ZERO) < 10


def _has_leading_zero(data: Array, starts: Array, ends: Array) -> bool:
    long_zeros = (data.take(starts, mode="clip") == _ZERO) & (ends - starts > 1)
    return bool(long_zeros.any() and (long_zeros & _is_digit(data.take(starts + 1, mode="clip"))).any())


def _in_numbers(places: Flags, offsets: Array, words: Flags) -> bool:
    """Whether a mark stands anywhere but in gap markers such as `.` and `n.a.`."""
    if not words[np.searchsorted(offsets, places.argmax(), "right") - 1]:
        return True
    return not words[np.searchsorted(offsets, np.flatnonzero(places), "right") - 1].all()
