"""The options of `clearwood.read`, which are also the reading options of every command."""

from collections.abc import Sequence
from dataclasses import dataclass

from clearwood.core.settings import parse_list, setting


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    ignore: Sequence[str] = setting((), "Columns that no model may use.", parse=parse_list)
