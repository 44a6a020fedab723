"""Tables, and ways to look into a fit, that the tests of the classic trees share."""

import numpy as np
import pandas as pd

from clearwood import TreeClassifier, TreeRegressor

TENNIS = pd.DataFrame(
    [
        day.split()
        for day in (
            "sunny hot high weak no",
            "sunny hot high strong no",
            "overcast hot high weak yes",
            "rain mild high weak yes",
            "rain cool normal weak yes",
            "rain cool normal strong no",
            "overcast cool normal strong yes",
            "sunny mild high weak no",
            "sunny cool normal weak yes",
            "rain mild normal weak yes",
            "sunny mild normal strong yes",
            "overcast mild high strong yes",
            "overcast hot normal weak yes",
            "rain mild high strong no",
        )
    ],
    columns=["outlook", "temperature", "humidity", "wind", "y"],
)


def from_counts(**counts):
    """A table of one category, from each value's numbers of yes and no."""
    rows = [(value, label) for value, (yes, no) in counts.items() for label in ["yes"] * yes + ["no"] * no]
    return pd.DataFrame(rows, columns=["x", "y"])


def mixed_table(seed, n_rows, gaps=0.0, n_classes=3):
    """Columns of each kind, and a noisy target `y`, which is a number if there are no classes."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "smooth": random.normal(size=n_rows),
            "tied": random.exponential(size=n_rows).round(2) * (random.random(n_rows) < 0.7),
            "steps": random.integers(0, 6, n_rows).astype(float),
            "colour": random.choice(list("abcde"), n_rows, p=[0.4, 0.3, 0.2, 0.07, 0.03]),
            "flag": random.choice(["no", "yes"], n_rows),
        }
    )
    signal = frame.smooth + frame.colour.isin(["a", "d"]) + frame.tied * (frame.flag == "no")
    signal += random.normal(size=n_rows)
    frame = frame.mask(random.random(frame.shape) < gaps * np.array([1, 0, 1, 1, 0]))
    return frame.assign(y=pd.qcut(signal, n_classes, labels=False) if n_classes else signal)


def fit_tree(frame, sample_weight=None, **settings):
    """The model of a greedy tree for the column `y`, unpruned unless the settings say otherwise."""
    estimator = TreeRegressor if frame.y.dtype.kind == "f" else TreeClassifier
    return estimator(**{"search": "greedy", "prune": None} | settings).fit(frame, "y", sample_weight).model_


def step_rows(model, title):
    """The rows of the first step of the working whose title starts so."""
    return next(step for step in model.working.steps if step.title.startswith(title)).records()
