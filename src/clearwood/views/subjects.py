"""What can be shown."""

from typing import Any

from clearwood.core.errors import ClearwoodError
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
