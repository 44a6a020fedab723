"""The expression form as PMML 4.4.

A model that picks one leaf or rule becomes a TreeModel of its tests. Any other becomes derived fields,
since scorers differ on how PMML's own model types treat gaps, ties and costs.
"""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, indent, tostring

from clearwood.core.errors import ClearwoodError
from clearwood.core.version import VERSION
from clearwood.exports.levels import has_boolean_levels, has_number_levels, spellings
from clearwood.exports.pmml_expressions import Printer, data_type, element, field_ref, literal
from clearwood.exports.program import Program, UniqueNames
from clearwood.model.base import Model
from clearwood.model.expression import Cases, Expression, Lookup, Named, is_constant, needs
from clearwood.table.schema import Column

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(model: Model) -> str:
    root = _Document(Program(model)).root()
    indent(root)
    text = tostring(root, encoding="unicode").replace("\r", "&#13;")
    if found := _NOT_XML.search(text):
        raise ClearwoodError(
            f"A name or category holds the control character {found.group()!r}, which XML cannot. "
            "Remove it and fit again, or export as Python."
        )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class _Document:
    def __init__(self, program: Program) -> None:
        self.program, self.model = program, program.model
        self.columns = {index: program.schema[index] for index in program.columns}
        # Inputs, outputs and steps share one set of names, and only the inputs' names are fixed.
        unique = UniqueNames(column.name for column in self.columns.values())
        self.output_names = {name: unique.claim(name) for name in program.outputs}
        target = self.model.signature.target
        self.target_name = unique.claim(target.name if target else "cluster")
        self.answer_name = unique.claim("answer")
        names: dict[Named | int, str] = {step: unique.claim(program.names[step]) for step in program.steps}
        for index, column in self.columns.items():
            names[index] = unique.claim(f"{column.name} in seconds") if column.kind == "date" else column.name
        self.printer = Printer(program.schema, names)
        self.answer_type = data_type(program.outputs["prediction"])
        self.is_regression = self.answer_type == "double" and not self.model.classes

    def root(self) -> Element:
        application = element("Application", name="clearwood", version=VERSION)
        fields = [*map(_data_field, self.columns.values()), self._target_field()]
        choice = _sole_choice(self.program)
        return element(
            "PMML",
            element("Header", application, description=self.program.title),
            element("DataDictionary", *fields),
            self._tree(choice) if choice else self._formulas(),
            xmlns="http://www.dmg.org/PMML-4_4",
            version="4.4",
        )

    def _target_field(self) -> Element:
        values = [element("Value", value=literal(label)) for label in self.model.classes]
        return element(
            "DataField", *values, name=self.target_name, **_typed(self.answer_type, self.is_regression)
        )

    def _tree(self, choice: Named) -> Element:
        outputs = [self._output("prediction", feature="predictedValue")]
        for name, label in zip(self.program.probability_names, self.model.classes, strict=True):
            outputs.append(self._output(name, feature="probability", value=literal(label)))
        details = dict(self.program.lowered.details)
        for name in [name for name, value in details.items() if value is choice]:
            outputs.append(self._output(name, feature="entityId"))
            self.printer.names[details.pop(name)] = self.output_names[name]  # type: ignore[index]
        outputs += map(self._computed_output, details)
        return self._model("TreeModel", outputs, [], self._node(element("True"), choice.value))

    def _node(self, predicate: Element, expression: Expression) -> Element:
        if isinstance(expression, Cases):
            children = [
                self._node(self.printer.predicate(tests), value) for tests, value in expression.branches
            ]
            return element("Node", predicate, *children, self._node(element("True"), expression.otherwise))
        answer, *shares = (
            literal(self.program.outputs[name].values[expression])  # type: ignore[union-attr,index,arg-type]
            for name in ("prediction", *self.program.probability_names)
        )
        spread = [
            element("ScoreDistribution", value=literal(label), recordCount=share, probability=share)
            for label, share in zip(self.model.classes, shares, strict=True)
        ]
        return element("Node", predicate, *spread, id=str(expression), score=answer)

    def _formulas(self) -> Element:
        fields = [self._derived(self.printer.names[step], step.value) for step in self.program.steps]
        fields.append(self._derived(self.answer_name, self.program.lowered.answer))
        outputs = [self._output("prediction", feature="predictedValue")]
        outputs += map(self._computed_output, list(self.program.outputs)[1:])
        if self.is_regression:
            term = element("NumericPredictor", name=self.answer_name, coefficient="1")
            return self._model(
                "RegressionModel", outputs, fields, element("RegressionTable", term, intercept="0")
            )
        labels = self.model.classes or _possible_answers(self.program.lowered.answer)
        nodes = [
            element(
                "Node",
                element("SimplePredicate", field=self.answer_name, operator="equal", value=str(code)),
                score=literal(label),
            )
            for code, label in enumerate(labels)
        ]
        return self._model("TreeModel", outputs, fields, element("Node", element("True"), *nodes))

    def _model(self, tag: str, outputs: list[Element], fields: list[Element], body: Element) -> Element:
        inputs = [
            element(
                "MiningField",
                name=column.name,
                invalidValueTreatment="asIs" if column.is_category else "returnInvalid",
            )
            for column in self.columns.values()
        ]
        dates = [
            self._seconds(index, column) for index, column in self.columns.items() if column.kind == "date"
        ]
        return element(
            tag,
            element(
                "MiningSchema", *inputs, element("MiningField", name=self.target_name, usageType="target")
            ),
            element("Output", *outputs),
            element("LocalTransformations", *dates, *fields),
            body,
            functionName="regression" if self.is_regression else "classification",
        )

    def _seconds(self, index: int, column: Column) -> Element:
        seconds = element(
            "Apply", field_ref(column.name), self.printer.print(1970), function="dateSecondsSinceYear"
        )
        return element("DerivedField", seconds, name=self.printer.names[index], **_typed("double"))

    def _derived(self, name: str, value: Expression) -> Element:
        return element("DerivedField", self.printer.print(value), name=name, **_typed(data_type(value)))

    def _computed_output(self, name: str) -> Element:
        return self._output(name, self.printer.print(self.program.outputs[name]), feature="transformedValue")

    def _output(self, name: str, *content: Element, **attributes: str) -> Element:
        kind = data_type(self.program.outputs[name])
        typed = _typed(kind, self.is_regression or name != "prediction")
        return element("OutputField", *content, name=self.output_names[name], **typed, **attributes)


def _sole_choice(program: Program) -> Named | None:
    """The leaf or rule number, if it is the only step and all outputs are simply listed under it."""
    if len(program.steps) != 1:
        return None
    (choice,) = program.steps
    others = [value for value in program.outputs.values() if value is not choice]
    are_listed = all(isinstance(v, Lookup) and all(map(is_constant, v.values.values())) for v in others)
    is_given_out = len(others) < len(program.outputs) and program.outputs["prediction"] is not choice
    return choice if are_listed and is_given_out else None


def _possible_answers(answer: Expression) -> Sequence[int]:
    """The cluster numbers."""
    return range(len(answer.branches) + 1 if isinstance(answer, Cases) else 1)


def _data_field(column: Column) -> Element:
    if not column.is_category:
        kind = "dateTime" if column.kind == "date" else "double"
    else:
        kind = (
            "boolean" if has_boolean_levels(column) else "double" if has_number_levels(column) else "string"
        )
    gap_markers = [raw for raw, level in spellings(column).items() if level is None]
    values = [element("Value", value=raw, property="missing") for raw in gap_markers]
    return element("DataField", *values, name=column.name, **_typed(kind, not column.is_category))


def _typed(kind: str, is_quantity: bool = True) -> dict[str, str]:
    is_continuous = is_quantity and kind not in ("string", "boolean")
    return {"optype": "continuous" if is_continuous else "categorical", "dataType": kind}
