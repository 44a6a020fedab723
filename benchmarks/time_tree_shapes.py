"""Every job of a tree on awkward tables, beside scikit-learn's."""

import tempfile
from functools import partial
from pathlib import Path

import joblib
from sklearn.tree import DecisionTreeClassifier, export_text

import clearwood
from benchmarks.harness import seconds
from benchmarks.tables import awkward_tables
from benchmarks.time_trees import as_codes, plain

DEPTH = 12


def time_jobs():
    """Times as fast as scikit-learn. Its trees are depth-limited, and it takes categories as numbers."""
    with tempfile.TemporaryDirectory() as folder:
        for title, X, y in awkward_tables():
            jobs = _jobs(X, y, Path(folder) / "ours.json", Path(folder) / "theirs.joblib")
            timed = {job: [seconds(side, budget=0.2) for side in sides] for job, sides in jobs.items()}
            default = seconds(partial(clearwood.TreeClassifier().fit, X, y), budget=0.2)
            ratios = ", ".join(f"{job} {theirs / ours:.1f}x" for job, (ours, theirs) in timed.items())
            print(
                f"{title}: {ratios}; default fit {default:.3g} s, {timed['fit'][1] / default:.1f}x",
                flush=True,
            )


def _jobs(X, y, our_file, their_file):
    ours, theirs = plain(max_depth=DEPTH), DecisionTreeClassifier(criterion="entropy", max_depth=DEPTH)
    row = X[:1]
    return {
        "fit": (lambda: ours.fit(X, y), lambda: theirs.fit(as_codes(X), y)),
        "predict": (lambda: ours.predict(X), lambda: theirs.predict(as_codes(X))),
        "one row": (lambda: ours.predict(row), lambda: theirs.predict(as_codes(row))),
        "explain": (lambda: ours.explain(X), lambda: theirs.decision_path(as_codes(X))),
        "print": (lambda: str(ours.model_), lambda: export_text(theirs, max_depth=DEPTH, show_weights=True)),
        "save": (lambda: ours.model_.save(our_file), lambda: joblib.dump(theirs, their_file)),
        "load": (lambda: clearwood.load(our_file), lambda: joblib.load(their_file)),
    }
