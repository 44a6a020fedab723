"""What can be shown, and the facts about it that pictures and pages share."""

from typing import Any

from clearwood.core.errors import ClearwoodError
from clearwood.core.picking import largest_first
from clearwood.model.base import Model
from clearwood.model.display import Displayed


def subject_of(given: Any) -> Displayed:
    """A model or a result as it is, or the model of a fitted estimator."""
    subject = getattr(given, "model_", given)
    if isinstance(subject, Displayed):
        return subject
    name = type(given).__name__
    if hasattr(given, "to_learner"):
        raise ClearwoodError(f"This {name} is not fitted yet. Call fit first.")
    raise ClearwoodError(f"A {name} cannot be shown. Pass a clearwood model, fitted estimator or result.")


def leading_columns(model: Model, most: int) -> dict[str, float]:
    """The importance of the columns that matter most, falling. It is empty if the model cannot say."""
    shares = model.importances()
    if shares is None:
        return {}
    leading = largest_first(shares, most).tolist()
    return {model.schema.names[index]: float(shares[index]) for index in leading if shares[index] > 0}
