"""The scikit-learn estimators, thin wrappers around the learners."""
