"""The model that voting gives."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from clearwood.core.arrays import Array
from clearwood.ensembles.model import Ensemble
from clearwood.model.base import require
from clearwood.model.explanation import Coded
from clearwood.model.wording import counted, figure, one_line
from clearwood.table.table import Table


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class VotingModel(Ensemble):
    """Named members. Soft voting averages their probabilities; hard voting gives shares of the vote."""

    kind: ClassVar[str] = "voting"

    names: tuple[str, ...]
    voting: Literal["hard", "soft"]

    @property
    def hard(self) -> bool:
        return self.voting == "hard"

    def reasons(self, table: Table) -> dict[str, Array | Coded]:
        own = {
            f"{name} answer": Coded(member.answers(table), self.target.labels)
            for name, member in zip(self.names, self.members, strict=True)
        }
        return super().reasons(table) | own

    def describe(self) -> str:
        how = "vote with their answers" if self.hard else "average their probabilities"
        parts = [
            f"Voting for {one_line(self.target.name)}: {counted(len(self.members), 'member')}, which {how}"
        ]
        for name, vote, member in zip(self.names, self.votes, self.members, strict=True):
            parts.append(f"Member {one_line(name)}, with weight {figure(vote)}\n{member.describe()}")
        return "\n\n".join(parts)

    def check(self) -> None:
        super().check()
        require(self.classes, "voting needs classes")
        require(
            len(set(self.names)) == len(self.names) == len(self.members), "a member has no name of its own"
        )
