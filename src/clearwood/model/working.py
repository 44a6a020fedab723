"""The numbers behind each choice of a fit, kept as a list of small tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clearwood.model.display import Displayed
from clearwood.model.wording import one_line, text_table

Cell = str | int | float | bool | None


@dataclass(frozen=True)
class Step:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[Cell, ...], ...]
    outcome: str = ""

    def records(self) -> list[dict[str, Cell]]:
        return [dict(zip(self.header, row, strict=True)) for row in self.rows]

    def __str__(self) -> str:
        table = text_table(self.header, self.rows).splitlines() if self.rows else []
        body = [f"  {line}" for line in (*table, one_line(self.outcome)) if line]
        return "\n".join([one_line(self.title), *body])


class Working(Displayed):
    """What a learner recorded while it fitted with `working=True`."""

    def __init__(self) -> None:
        self.steps: list[Step] = []

    def add(
        self, title: str, header: Sequence[str] = (), rows: Iterable[Sequence[Any]] = (), outcome: str = ""
    ) -> None:
        cells = tuple(tuple(c.item() if isinstance(c, np.generic) else c for c in row) for row in rows)
        self.steps.append(Step(title, tuple(header), cells, outcome))

    def to_json(self) -> list[dict[str, Any]]:
        return [{"title": s.title, "rows": s.records(), "outcome": s.outcome} for s in self.steps]

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.steps))
