import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def mixed():
    """A frame with every kind of column and gaps in each, a number to predict, and three classes."""
    random = np.random.default_rng(0)
    n_rows = 400
    frame = pd.DataFrame(
        {
            "size": random.normal(50, 10, n_rows),
            "visits": random.poisson(3, n_rows).astype(float),
            "joined": pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(700, size=n_rows), "D"),
            "colour": random.choice(["red", "green", "blue"], n_rows),
            "grade": pd.Categorical.from_codes(random.integers(3, size=n_rows), ["low", "mid", "high"], True),
        }
    )
    number = (
        frame["size"] / 10
        - frame.visits / 2
        + frame.joined.dt.year * 2
        + 2 * (frame.colour == "red")
        + frame.grade.cat.codes
        + random.normal(size=n_rows)
    )
    classes = pd.qcut(number, 3, ["a", "b", "c"]).astype(str)
    return frame.mask(random.random(frame.shape) < 0.1), number.rename("number"), classes.rename("kind")


@pytest.fixture(scope="session")
def strangers(mixed):
    """Rows with gaps and with categories that no model has met."""
    rows = mixed[0].head(40).astype({"colour": object, "grade": object})
    rows.loc[::3, "colour"], rows.loc[::4, "grade"] = "violet", "top"
    return rows
