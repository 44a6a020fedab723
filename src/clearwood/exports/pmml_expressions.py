"""Expressions and conditions as PMML elements."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from clearwood.exports.levels import has_boolean_levels, has_number_levels, level_set, only_gaps
from clearwood.model.condition import Condition
from clearwood.model.expression import (
    AtLeast,
    Branch,
    ByLevel,
    Cases,
    Constant,
    Expression,
    Input,
    Lookup,
    Named,
    Operation,
    Test,
    is_constant,
)
from clearwood.table.schema import Schema, level_text

# Each branch nests in the one before it, and scorers recurse, so a longer choice is made in groups.
MAX_BRANCHES = 24
_DATA_TYPES = {bool: "boolean", int: "integer", str: "string"}
_FUNCTIONS = {"+": "sum", "*": "product"}


def element(tag: str, *children: Element, **attributes: str) -> Element:
    made = Element(tag, attributes)
    made.extend(children)
    return made


def field_ref(name: str) -> Element:
    return element("FieldRef", field=name)


def literal(value: Constant) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def data_type(expression: Expression) -> str:
    while isinstance(expression, Named | Lookup | Cases):
        if isinstance(expression, Lookup):
            expression = next(iter(expression.values.values()))
        else:
            expression = expression.value if isinstance(expression, Named) else expression.otherwise
    return _DATA_TYPES.get(type(expression), "double")


class Printer:
    """`names` has the field that stands for each step and column."""

    def __init__(self, schema: Schema, names: dict[Named | int, str]) -> None:
        self.schema, self.names = schema, names
        self._spelled: dict[int, dict[int, list[Constant]]] = {}

    def print(self, expression: Expression) -> Element:
        if isinstance(expression, Constant):
            return _holding("Constant", literal(expression), dataType=data_type(expression))
        if isinstance(expression, Named | Input):
            return field_ref(self.names[expression if isinstance(expression, Named) else expression.column])
        if isinstance(expression, Operation):
            return _apply(
                _FUNCTIONS.get(expression.operator, expression.operator),
                *map(self.print, expression.operands),
            )
        if isinstance(expression, ByLevel):
            rows = [
                (raw, value)
                for code, value in enumerate(expression.values)
                for raw in self._levels(expression.column, [code])
            ]
            others = {"mapMissingTo": literal(expression.gap), "defaultValue": literal(expression.unseen)}
            return _mapping(self.names[expression.column], rows, dataType="double", **others)
        if isinstance(expression, Lookup):
            return self._lookup(expression.key, sorted(expression.values.items()))
        return self._choice(expression.branches, self.print(expression.otherwise))

    def predicate(self, tests: Sequence[Test]) -> Element:
        """The tests of a node. A comparison with a gap is unknown, which a node takes for false."""
        return _compound("and", [self._predicate(test) for test in tests if isinstance(test, Condition)])

    def _predicate(self, condition: Condition) -> Element:
        name, column = self.names[condition.column], self.schema[condition.column]
        if column.is_category:
            codes, passes = level_set(condition, column)
            parts = [_among(name, self._levels(condition.column, codes), passes)] if codes else []
        else:
            passes = not only_gaps(condition)
            parts = [
                _simple(name, operator, value=level_text(bound)) for operator, bound in _bounds(condition)
            ]
        if not parts:
            if passes == condition.gaps:
                return element(str(passes))
            return _simple(name, "isNotMissing" if passes else "isMissing")
        if condition.gaps:
            return _compound("or", [_simple(name, "isMissing"), _compound("and", parts)])
        return _compound("and", parts)

    def _lookup(self, key: Named, entries: list[tuple[int, Expression]]) -> Element:
        if len(entries) == 1:
            return self.print(entries[0][1])
        constants = [(number, value) for number, value in entries if isinstance(value, Constant)]
        if len(constants) == len(entries):
            return _mapping(self.names[key], constants, dataType=data_type(entries[0][1]))
        low, high = entries[: len(entries) // 2], entries[len(entries) // 2 :]
        is_low = _apply("lessOrEqual", self.print(key), self.print(low[-1][0]))
        return _apply("if", is_low, self._lookup(key, low), self._lookup(key, high))

    def _choice(self, branches: Sequence[Branch], otherwise: Element) -> Element:
        size = math.isqrt(len(branches)) if len(branches) > MAX_BRANCHES else 1
        for start in reversed(range(0, len(branches), size)):
            *others, (_, last) = group = branches[start : start + size]
            any_holds = _applied_to_all("or", [self._all(tests) for tests, _ in group])
            otherwise = _apply("if", any_holds, self._choice(others, self.print(last)), otherwise)
        return otherwise

    def _all(self, tests: Sequence[Test]) -> Element:
        return _applied_to_all("and", [self._test(test) for test in tests])

    def _test(self, test: Test) -> Element:
        """A test that is true or false, never missing."""
        if isinstance(test, AtLeast):
            return _apply("greaterOrEqual", self.print(test.left), self.print(test.right))
        name, column = self.names[test.column], self.schema[test.column]
        if column.is_category:
            codes, passes = level_set(test, column)
            levels = map(self.print, self._levels(test.column, codes))
            parts = [_apply("isNotIn" if passes else "isIn", field_ref(name), *levels)] if codes else []
        else:
            passes = not only_gaps(test)
            parts = [
                _apply(operator, field_ref(name), self.print(bound)) for operator, bound in _bounds(test)
            ]
        is_missing = _apply("isMissing", field_ref(name))
        if not parts and not passes and test.gaps:
            return is_missing
        known = _applied_to_all("and", parts) if parts else self.print(passes)
        return _apply("if", is_missing, self.print(test.gaps), known)

    def _levels(self, index: int, codes: Iterable[int]) -> list[Constant]:
        """The values that stand for these levels, in the field's own type and with every merged spelling."""
        column = self.schema[index]
        if has_number_levels(column):
            return [float(column.levels[code]) for code in codes]
        if has_boolean_levels(column):
            return [column.levels[code] for code in codes]
        if index not in self._spelled:
            self._spelled[index] = defaultdict(list)
            for text, cell in column.codes.items():
                if not math.isnan(cell):
                    self._spelled[index][int(cell)].append(text)
        return [text for code in codes for text in self._spelled[index][code]]


def _bounds(condition: Condition) -> list[tuple[str, float]]:
    bounds = (("greaterThan", condition.above), ("lessOrEqual", condition.up_to))
    return [(operator, float(bound)) for operator, bound in bounds if bound is not None]


def _among(name: str, levels: list[Constant], negated: bool) -> Element:
    """Scorers split an array's text in different ways, so only plain words and numbers go in one."""
    texts = [literal(level) for level in levels]
    if (
        len(levels) == 1
        or isinstance(levels[0], bool)
        or not all(re.fullmatch(r'[^\s"\\]+( [^\s"\\]+)*', text) for text in texts)
    ):
        tests = [_simple(name, "notEqual" if negated else "equal", value=text) for text in texts]
        return _compound("and" if negated else "or", tests)
    are_text = isinstance(levels[0], str)
    listed = " ".join(f'"{text}"' if are_text else text for text in texts)
    array = _holding("Array", listed, type="string" if are_text else "real", n=str(len(texts)))
    return element("SimpleSetPredicate", array, field=name, booleanOperator="isNotIn" if negated else "isIn")


def _mapping(name: str, rows: Iterable[tuple[Constant, Constant]], **attributes: str) -> Element:
    table = (
        element("row", _holding("key", literal(key)), _holding("value", literal(value)))
        for key, value in rows
    )
    pair = element("FieldColumnPair", field=name, column="key")
    return element("MapValues", pair, element("InlineTable", *table), outputColumn="value", **attributes)


def _holding(tag: str, text: str, **attributes: str) -> Element:
    made = Element(tag, attributes)
    made.text = text
    return made


def _apply(function: str, *arguments: Element) -> Element:
    return element("Apply", *arguments, function=function)


def _applied_to_all(function: str, parts: list[Element]) -> Element:
    return parts[0] if len(parts) == 1 else _apply(function, *parts)


def _simple(name: str, operator: str, **value: str) -> Element:
    return element("SimplePredicate", field=name, operator=operator, **value)


def _compound(operator: str, parts: list[Element]) -> Element:
    return parts[0] if len(parts) == 1 else element("CompoundPredicate", *parts, booleanOperator=operator)
