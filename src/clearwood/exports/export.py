"""`clearwood.export`."""

from collections.abc import Sequence
from typing import Any

from clearwood.core.errors import ClearwoodError, SettingError, suggest
from clearwood.core.names import resolve
from clearwood.model.base import Model

FORMATS = {
    "sql": "exports.sql:to_sql",
    "python": "exports.python:to_python",
    "pmml": "exports.pmml:to_pmml",
    "dot": "exports.dot:to_dot",
}


def export(
    model: Any,
    format: str = "sql",
    *,
    dialect: str | None = None,
    table: str | Sequence[str] | None = None,
    keep: str | Sequence[str] | None = None,
) -> str:
    """A model or a fitted estimator as the text of a SQL query, a Python module, PMML or a DOT graph.

    The other arguments are for SQL. `dialect` is "duckdb" (the default), "sqlite" or "postgresql".
    `table` is the table to score: "loans", "schema.loans", or a list of parts if one holds a dot.
    `keep` names columns to copy into the result; by default, those that the fit took for identifiers.
    """
    name = str(format).lower()
    if name not in FORMATS:
        raise SettingError(f"There is no export format {format!r}. {suggest(format, FORMATS)}")
    given = {"dialect": dialect, "table": table, "keep": keep}
    options = {option: value for option, value in given.items() if value is not None}
    if options and name != "sql":
        raise SettingError(f"The option {next(iter(options))} is for SQL only. Leave it out for {name}.")
    text: str = resolve(FORMATS[name])(_model_of(model), **options)
    return text


def _model_of(candidate: Any) -> Model:
    model = getattr(candidate, "model_", candidate)
    if isinstance(model, Model):
        return model
    name = type(candidate).__name__
    if hasattr(candidate, "learner_class") and not hasattr(candidate, "n_features_in_"):
        raise ClearwoodError(f"This {name} is not fitted yet. Call fit first.")
    raise ClearwoodError(
        f"A {name} cannot be exported. Pass a clearwood model or a fitted clearwood estimator."
    )
