"""The model that bagging gives."""

from dataclasses import dataclass, field
from typing import ClassVar

from clearwood.core.arrays import Floats
from clearwood.ensembles.model import Ensemble
from clearwood.model.base import UNSAVED, require
from clearwood.model.wording import counted, one_line, percent, text_table

SHOWN_COLUMNS = 15


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class BaggedModel(Ensemble):
    """The mean of members that were fitted to random samples. Every vote is 1.

    `oob_score` is the accuracy or R² of each training row's mean over the members that never saw it,
    and `oob_baseline` that of always giving the commonest class or the mean. `oob_scores` holds those
    means, with NaN for a row that every member saw.
    """

    kind: ClassVar[str] = "bagged"

    oob_score: float | None = None
    oob_baseline: float | None = None
    oob_scores: Floats | None = field(default=None, metadata=UNSAVED)

    def describe(self) -> str:
        size = "" if self.size is None else f" of average size {self.size / len(self.members):,.1f}"
        members = counted(len(self.members), "member")
        lines = [f"Bagging for {one_line(self.target.name)}: the mean of {members}{size}"]
        if self.oob_score is not None and self.oob_baseline is not None:
            name, shown = ("accuracy", percent) if self.classes else ("R²", "{:.3f}".format)
            lines.append(f"Out-of-bag {name}: {shown(self.oob_score)} (baseline {shown(self.oob_baseline)})")
        if shares := self.leading_columns(SHOWN_COLUMNS):
            rows = [(name, percent(share)) for name, share in shares.items()]
            lines += ["", text_table(["column", "importance"], rows)]
        return "\n".join(lines)

    def check(self) -> None:
        super().check()
        require((self.votes == 1).all(), "a bagged member's vote is not 1")
