"""Results go to standard output, and notes to standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from clearwood.model.wording import one_line


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {one_line(note)}", file=sys.stderr)


def print_json(result: Any) -> None:
    import msgspec

    content = msgspec.json.encode(result, enc_hook=lambda array: array.tolist())
    print(msgspec.json.format(content, indent=2).decode())
