"""Results go to standard output, and notes to standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from clearwood.model.wording import one_line
from clearwood.table.schema import Target
from clearwood.table.summary import decision_text
from clearwood.table.table import Decision

SHOWN_DECISIONS = 12


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {one_line(note)}", file=sys.stderr)


def print_decisions(decisions: Iterable[Decision]) -> None:
    """Note the reader's notable decisions. A wide table may have thousands, which `describe` lists."""
    notable = [decision_text(decision) for decision in decisions if decision.notable]
    print_notes(notable[:SHOWN_DECISIONS])
    if len(notable) > SHOWN_DECISIONS:
        print_notes([f"`clearwood describe` lists {len(notable) - SHOWN_DECISIONS:,} more such decisions."])


def print_task(target: Target) -> None:
    print_notes([f"The task is {target.task} of {target.name}; --task overrides that."])


def print_json(result: Any) -> None:
    import msgspec

    content = msgspec.json.encode(result, enc_hook=lambda array: array.tolist())
    print(msgspec.json.format(content, indent=2).decode())
