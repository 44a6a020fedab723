"""`clearwood describe`."""

import argparse
from collections.abc import Sequence
from typing import Any

import numpy as np

from clearwood.cli import options as shared
from clearwood.cli.output import decision_text, print_json
from clearwood.core.arrays import Floats
from clearwood.model.wording import counted, one_line, text_table
from clearwood.table.reading.options import ReadOptions
from clearwood.table.schema import Column
from clearwood.table.table import Decision, Table

COMMONEST = 4
WIDEST_VALUE = 30


def declare(parser: argparse.ArgumentParser, words: Sequence[str]) -> None:
    shared.add_json(parser)
    shared.add_data(parser)


def run(options: argparse.Namespace) -> None:
    from clearwood.table.reading.read import read

    table = read(options.data, **shared.chosen_settings(options, ReadOptions))
    columns = [_facts(column, table.values(index)) for index, column in enumerate(table.schema.columns)]
    decisions = [*table.decisions, *_identifier_decisions(table)]
    if options.json:
        declared = {"target": table.target, "ignored": table.ignored, "weighted": table.weights is not None}
        listed = [{"column": d.column, "text": d.text, "override": d.override} for d in decisions]
        print_json({"rows": len(table), "columns": columns, **declared, "decisions": listed})
    else:
        print(_text(table, columns, decisions))


def _facts(column: Column, cells: Floats) -> dict[str, Any]:
    known = cells[~np.isnan(cells)]
    facts: dict[str, Any] = {"name": column.name, "kind": column.kind, "missing": len(cells) - len(known)}
    if not len(known):
        return facts
    if column.levels:
        counts = np.bincount(known.astype(np.intp))
        commonest = [code for code in np.argsort(-counts, kind="stable")[:COMMONEST] if counts[code]]
        listed = [{"value": column.levels[code], "rows": int(counts[code])} for code in commonest]
        return facts | {"distinct": int(np.count_nonzero(counts)), "commonest": listed}
    shown = column.text if column.kind == "date" else float
    return facts | {"min": shown(known.min()), "max": shown(known.max())}


def _identifier_decisions(table: Table) -> list[Decision]:
    explained = {decision.column for decision in table.decisions if "--kinds" in decision.override}
    return [
        Decision(
            column.name,
            "It names rows rather than describes them, so models set it aside.",
            f"--kinds {column.name}={'nominal' if column.levels else 'numeric'}",
        )
        for column in table.schema.columns
        if column.kind == "identifier" and column.name not in explained
    ]


def _text(table: Table, columns: list[dict[str, Any]], decisions: list[Decision]) -> str:
    roles = dict.fromkeys(table.ignored, " (ignored)") | {table.target: " (target)"}
    rows = [
        [facts["name"], facts["kind"] + roles.get(facts["name"], ""), f"{facts['missing']:,}", _values(facts)]
        for facts in columns
    ]
    parts = [
        f"{counted(len(table), 'row')}, {counted(len(columns), 'column')}",
        text_table(["column", "kind", "missing", "values"], rows),
    ]
    if decisions:
        parts.append("\n".join(["How it was read:", *(f"  {one_line(decision_text(d))}" for d in decisions)]))
    return "\n\n".join(parts)


def _values(facts: dict[str, Any]) -> str:
    if "min" in facts:
        return " to ".join(str(facts[end]).removesuffix(".0") for end in ("min", "max"))
    if "commonest" not in facts:
        return "none"
    shown = [f"{_clipped(str(entry['value']))} ({entry['rows']:,})" for entry in facts["commonest"]]
    others = facts["distinct"] - len(shown)
    return ", ".join(shown) + (f" and {others:,} more" if others else "")


def _clipped(text: str) -> str:
    return text if len(text) <= WIDEST_VALUE else text[: WIDEST_VALUE - 3] + "..."
