"""CSV and its kin. The first lines decide the separator and header; then Arrow splits strictly."""

import codecs
import csv
import io
import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from clearwood.core.errors import DataError
from clearwood.core.threads import thread_count
from clearwood.table.buffers import text_bytes
from clearwood.table.reading.layout import QUANTITY, Row, find_layout, usual_width
from clearwood.table.reading.options import ReadOptions
from clearwood.table.reading.source import Raw, require_width
from clearwood.table.reading.streams import opened_as_utf8, shown_name
from clearwood.table.reading.texts import matches
from clearwood.table.table import Decision

# In order of preference: commas also stand inside numbers, and the others seldom do.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}
HEAD_ROWS = 100
HEAD_BYTES = 2**22
_ARROW_BLOCK = 2**22
_LONGEST_CELL_LINES = 10_000
_QUOTED = rb'"[^"]*(?:""[^"]*)*"'

csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


def read_delimited(path: str, options: ReadOptions, batch_bytes: int | None = None) -> Iterator[Raw]:
    """The whole file, or batches of about `batch_bytes`."""
    name = shown_name(path)
    with opened_as_utf8(path, options.encoding) as stream:
        blocks = _blocks(stream, batch_bytes)
        block = next(blocks).removeprefix(codecs.BOM_UTF8)
        lines = _head_lines(block, options)
        separator, rows = _separate(lines, options, name)
        layout = find_layout(rows, options, name)
        require_width(len(layout.names), name)
        if layout.first_data < len(rows):
            lines_before = rows[layout.first_data].line - 1
        else:
            lines_before = len(lines)
        _check_head(lines, rows[: layout.first_data], lines_before, separator, name)
        start = len("".join(lines[:lines_before]).encode())
        words = SEPARATORS.get(separator, "spaces" if separator == " " else repr(separator))
        decisions = (
            Decision(None, f"Cells are separated by {words}.", "--separator", False),
            *layout.decisions,
        )
        while block is not None:
            arrays = _split(block, start, separator, len(layout.names), name, lines_before)
            yield Raw(layout.names, arrays, named=layout.named, separator=separator, decisions=decisions)
            following = next(blocks, None)
            if following is None:
                return
            lines_before += block.count(b"\n", start)
            block, start = following, 0


def _blocks(stream: Any, size: int | None) -> Iterator[bytes]:
    """At least one block. Each ends at the end of a line, and outside quotes if they pair up."""
    if size is None:
        yield stream.read()
        return
    block = stream.read(size)
    while True:
        parts = [block, stream.readline()]
        n_quotes = sum(part.count(b'"') for part in parts if b'"' in part)
        while n_quotes % 2 and parts[-1] and len(parts) < _LONGEST_CELL_LINES:
            parts.append(stream.readline())
            n_quotes += parts[-1].count(b'"')
        yield b"".join(parts)
        if not (block := stream.read(size)):
            return


def _head_lines(block: bytes, options: ReadOptions) -> list[str]:
    wanted = HEAD_ROWS + (options.header if isinstance(options.header, int) else 0)
    lines: list[str] = []
    n_characters = 0
    for line in io.TextIOWrapper(io.BytesIO(block), "utf-8", newline=""):
        if "\0" in line:
            raise UnicodeError
        lines.append(line)
        n_characters += len(line)
        if len(lines) >= wanted or (n_characters > HEAD_BYTES and len(lines) >= wanted - HEAD_ROWS + 3):
            break
    return lines


def _rows(lines: list[str], separator: str) -> list[Row]:
    reader = csv.reader(
        [line.strip() + "\n" for line in lines] if separator == " " else lines,
        delimiter=separator,
        skipinitialspace=True,
    )
    rows, line = [], 1
    for cells in reader:
        rows.append(Row(line, [cell.strip() for cell in cells]))
        line = reader.line_num + 1
    return rows


def _separate(lines: list[str], options: ReadOptions, name: str) -> tuple[str, list[Row]]:
    """The separator that gives the most rows one width, and the first rows as it splits them."""
    declared = re.fullmatch(r'"?sep=([!#-~\t])"?[,;\t]*\s*', lines[0]) if lines else None
    if declared:  # Excel's hint
        lines = ["\n", *lines[1:]]
    if separator := options.separator or (declared and declared[1]):
        return separator, _rows(lines, separator)
    splits = {mark: _rows(lines, mark) for mark in SEPARATORS if any(mark in line for line in lines)}
    agreeing = {mark: _n_agreeing(rows) for mark, rows in splits.items()}
    filled = [line.strip() for line in lines if line.strip()]
    best = max(agreeing, key=agreeing.__getitem__, default=",")
    if best == "," and agreeing.get(best) and _is_one_column(filled):
        return ";", _rows(lines, ";")
    if 2 * agreeing.get(best, 0) >= len(filled) or (best in splits and len(splits[best][0].cells) > 1):
        return best, splits.get(best, [])
    spaced = [row for row in _rows(lines, " ") if row.n_filled]
    if _n_agreeing(spaced) == len(spaced) > 1 and all(_has_number(row) for row in spaced[1:]):
        return " ", _rows(lines, " ")
    if agreeing.get(best, 0) > 1 and len(splits[best][-1].cells) > 1 and lines[0].strip() != filled[-1]:
        return best, splits[best]  # a short table under a long preamble
    return ",", _rows(lines, ",")


def _check_head(lines: list[str], rows: list[Row], n_lines: int, separator: str, name: str) -> None:
    """A quote left open in a title or the header would take rows of data into one cell."""
    for first, following in itertools.pairwise([*(row.line for row in rows), n_lines + 1]):
        text = "".join(lines[first - 1 : following - 1]).encode()
        if following > first + 1 and not _quotes_pair_up(pa.py_buffer(text), separator):
            raise _open_quote(f"Line {first} of {name}")


def _open_quote(where: str) -> DataError:
    return DataError(f"{where} has a quote that is never closed. Close it, or remove it.")


def _n_agreeing(rows: list[Row]) -> int:
    width = usual_width(rows)
    return sum(len(row.cells) == width and row.n_filled > 0 for row in rows) if width > 1 else 0


def _has_number(row: Row) -> bool:
    return any(QUANTITY.fullmatch(cell) for cell in row.cells)


def _is_one_column(lines: list[str]) -> bool:
    """Whether this is one name above numbers with decimal commas."""
    return "," not in lines[0] and all(re.fullmatch(r"-?[\d.]+(,\d+)?", line) for line in lines[1:])


def _split(block: bytes, start: int, separator: str, width: int, name: str, lines_before: int) -> list[Any]:
    """The block's columns as text. Any row that does not fit stops the reading."""
    has_quotes = block.find(b'"', start) >= 0
    if separator == " " or width == 1 or (has_quotes and _has_padded_quotes(block, separator)):
        block, start = _without_padding(block[start:], separator, width), 0
    if not block.endswith((b"\n", b"\r")) and has_quotes:
        block += b"\n"  # so that a quote left open in the last line shows as a cell with a line end
    body = pa.py_buffer(block)[start:]
    try:
        arrays = _arrow_split(body, separator, width, has_quotes, careful=False)
    except pa.ArrowInvalid:
        _find_bad_row(block[start:], separator, width, name, lines_before)
        try:
            arrays = _arrow_split(body, separator, width, has_quotes, careful=True)
        except pa.ArrowInvalid as error:
            raise DataError(f"Cannot split {name} into cells: {error}") from error
    if has_quotes and _has_line_ends(arrays) and not _quotes_pair_up(body, separator):
        _find_bad_row(block[start:], separator, width, name, lines_before)
    return arrays


def _arrow_split(body: Any, separator: str, width: int, has_quotes: bool, careful: bool) -> list[Any]:
    """A `careful` split takes lines of any length, and skips lines of nothing but spaces and separators."""
    if not len(body):
        return [pa.chunked_array([], pa.string())] * width
    names = list(map(str, range(width)))
    blank = separator + ' \t"'
    block_size = min(len(body) + 1 if careful else max(_ARROW_BLOCK, width * 2**12), 2**31 - 1)
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        arrow_csv.ReadOptions(
            column_names=names, block_size=block_size, use_threads=thread_count() > 1 and not careful
        ),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=has_quotes,
            ignore_empty_lines=width > 1,  # in a table of one column, an empty line is a gap
            invalid_row_handler=(lambda row: "error" if row.text.strip(blank) else "skip")
            if careful
            else None,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    return list(table.columns)


def _has_padded_quotes(block: bytes, separator: str) -> bool:
    return b' "' in block and re.search(re.escape(separator.encode()) + b' +"', block) is not None


def _without_padding(block: bytes, separator: str, width: int) -> bytes:
    """Drop the spaces that Arrow would take for cells or for the start of one, and empty lines at the end."""
    if separator == " ":
        padding = rb"(?<![^\r\n])[ \t]+|[ \t]+(?![^\r\n])|( )[ \t]*"
        return re.sub(rb"(%s)|%s" % (_QUOTED, padding), rb"\1\2", block)
    if width == 1:
        return (
            block.rstrip(b"\r\n") + b"\n" if block.strip() and block.endswith((b"\n\n", b"\n\r\n")) else block
        )
    return re.sub(rb"(?<![^%s\r\n]) *(%s)" % (re.escape(separator.encode()), _QUOTED), rb"\1", block)


def _has_line_ends(arrays: list[Any]) -> bool:
    chunks = (chunk for array in arrays for chunk in array.chunks)
    return any(text_bytes(chunk)[1].min(initial=255) <= ord("\r") for chunk in chunks)


def _quotes_pair_up(body: Any, separator: str) -> bool:
    """Whether every quoted cell closes just before a separator. If not, Arrow may have swallowed rows."""
    ends = rf"\x{ord(separator):02x}\r\n"
    cell = rf'(?:"(?:[^"]|"")*" *|[^"{ends}][^{ends}]*|)'
    offsets = pa.py_buffer(np.array([0, len(body)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return bool(matches(whole, rf"\A{cell}(?:[{ends}]{cell})*\z")[0])


def _find_bad_row(body: bytes, separator: str, width: int, name: str, lines_before: int) -> None:
    """Go through the rows slowly, and name the first that is too short, too long or wrongly quoted."""
    reader = csv.reader(
        io.TextIOWrapper(io.BytesIO(body), "utf-8", newline=""), delimiter=separator, strict=True
    )
    while True:
        first = reader.line_num + 1
        where = f"Line {lines_before + first} of {name}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            if reader.line_num == first and "expected after" in str(error):
                continue  # text after a closing quote harms no other row
            raise _open_quote(where) from None
        if cells is None:
            return
        if len(cells) != width and "".join(cells).strip():
            remedy = (
                "Add the missing cells" if len(cells) < width else f"Quote any cell that holds {separator!r}"
            )
            raise DataError(
                f"{where} has {len(cells)} cell{'s' * (len(cells) != 1)}, but the table has {width} "
                f"column{'s' * (width != 1)}. {remedy}, or remove the line."
            )
