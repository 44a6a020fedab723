"""Moving the cells of one column so that they meet a condition, and what such a move costs."""

from collections.abc import Iterator, Sequence

import numpy as np

from clearwood.core.arrays import Floats
from clearwood.core.decimals import SECONDS_PER_DAY
from clearwood.model.condition import Condition
from clearwood.model.wording import one_line
from clearwood.table.schema import Column

# Fewer columns beat any distance, and erasing a value is the last resort.
MAX_DISTANCE = 1e3
COLUMN_COST = 1e6
ERASING_COST = 1e9
SECONDS_PER_YEAR = 365 * SECONDS_PER_DAY


class Axis:
    """A column, as the conditions of one model cut it up.

    A number's distance is measured in the span of its cuts, so it never depends on the other rows.
    """

    def __init__(self, column: Column, conditions: Sequence[Condition]) -> None:
        self.column, self.conditions = column, conditions
        self.cuts = sorted({cut for c in conditions for cut in (c.above, c.up_to) if cut is not None})
        self.just_above = {float(np.nextafter(cut, np.inf)): cut for cut in self.cuts}
        self.typical = self.cuts[len(self.cuts) // 2] if self.cuts else 0.0
        lone = SECONDS_PER_YEAR if column.kind == "date" else abs(self.typical) or 1.0
        self.span = self.cuts[-1] - self.cuts[0] if len(self.cuts) > 1 else lone
        if column.is_category:
            self.span = len(column.levels)

    def can_meet(self, condition: Condition) -> bool:
        return condition.gaps or self._takes_values(condition)

    def nearest(self, condition: Condition, cells: Floats) -> Floats:
        """The cells, each left as it is if it meets the condition, or else moved as little as will do."""
        matches = condition.matches(cells, self.column)
        if not self._takes_values(condition):
            return np.where(matches, cells, np.nan)
        if self.column.is_category:
            allowed = np.flatnonzero(condition.matching_levels(self.column))
            middles = (allowed[1:] + allowed[:-1]) / 2
            places = np.searchsorted(middles, np.nan_to_num(cells)) if self.column.kind == "ordinal" else 0
            return np.where(matches, cells, allowed[places])
        low = -np.inf if condition.above is None else np.nextafter(condition.above, np.inf)
        high = np.inf if condition.up_to is None else condition.up_to
        for_gap = high if high < np.inf else low if low > -np.inf else self.typical
        return np.where(matches, cells, np.where(np.isnan(cells), for_gap, cells.clip(low, high)))

    def cost(self, before: Floats, after: Floats) -> Floats:
        if self.column.kind == "nominal":
            distance: Floats | float = 1.0
        else:
            with np.errstate(invalid="ignore", over="ignore"):
                distance = np.minimum(np.abs(after - before) / self.span, MAX_DISTANCE)
            distance[~(before >= 0) if self.column.is_category else np.isnan(before)] = 1.0
        erased = np.isnan(after)
        costs = np.where(erased, ERASING_COST, COLUMN_COST + distance)
        costs[(before == after) | (erased & np.isnan(before))] = 0.0
        return costs

    def outside(self, condition: Condition) -> list[Condition]:
        """The ways to break a condition, other than by erasing the value."""
        index = condition.column
        if self.column.is_category:
            return [Condition.of_levels(index, ~condition.matching_levels(self.column))]
        below = [Condition(index, up_to=condition.above)] * (condition.above is not None)
        beyond = [Condition(index, above=condition.up_to)] * (condition.up_to is not None)
        return below + beyond if self._takes_values(condition) else [Condition(index)]

    def stretches(self) -> Iterator[Condition]:
        """Conditions that take a cell to the near end of each stretch that the model tells apart."""
        index = self.conditions[0].column
        yield Condition(index, values=(), gaps=True)
        if self.column.is_category:
            marks = np.array([condition.matching_levels(self.column) for condition in self.conditions])
            distinct = np.sort(np.unique(marks, axis=1, return_index=True)[1]).tolist()
            codes = range(len(self.column.levels)) if self.column.kind == "ordinal" else distinct
            yield from (Condition(index, values=(code,)) for code in codes)
            return
        for cut in self.cuts:
            yield from (Condition(index, up_to=cut), Condition(index, above=cut))
        yield Condition(index)

    def text(self, after: float, direction: int) -> str:
        """A change in words. `direction` is 1 for up, -1 for down and 0 from a gap."""
        name = one_line(self.column.name)
        if np.isnan(after):
            return f"leave out {name}"
        if self.column.is_category:
            return f"change {name} to {one_line(self.column.text(after))}"
        verb = ("set", "raise", "lower")[direction]
        if after in self.just_above:
            return f"{verb} {name} above {self.column.text(self.just_above[after])}"
        return f"{verb} {name} to {self.column.text(after)}"

    def _takes_values(self, condition: Condition) -> bool:
        if self.column.is_category:
            return bool(condition.matching_levels(self.column).any())
        return condition.values is None or condition.negated
