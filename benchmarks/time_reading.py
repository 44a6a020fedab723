"""From a file or a frame to a table, beside pandas and scikit-learn."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import clearwood
from benchmarks.harness import race
from clearwood.cli.main import main

N_ROWS = 1_000_000


def mixed(n_rows: int) -> pd.DataFrame:
    """Four measurements, one with gaps, two counts and four text columns of 2 to 5,000 categories."""
    random = np.random.default_rng(0)
    columns = {f"mass{n}": random.normal(50, 30, n_rows).round(4) for n in range(4)}
    columns["mass0"][random.random(n_rows) < 0.1] = np.nan
    columns |= {f"count{n}": random.integers(0, 10 ** (2 + 3 * n), n_rows) for n in range(2)}
    for size in (2, 12, 200, 5000):
        words = pa.array([f"kind {number}" for number in range(size)])
        columns[f"text{size}"] = words.take(random.integers(size, size=n_rows)).to_pandas()
    return pd.DataFrame(columns)


def as_csv(frame: pd.DataFrame, quoting: str = "none", separator: str = ",") -> bytes:
    sink = pa.BufferOutputStream()
    csv.write_csv(pa.table(frame), sink, csv.WriteOptions(quoting_style=quoting, delimiter=separator))
    return sink.getvalue().to_pybytes()


def pandas_table(path: Path, **options) -> pd.DataFrame:
    frame = pd.read_csv(path, **options)
    return frame.astype(dict.fromkeys(frame.select_dtypes(["object", "string"]), "category"))


def race_reading(title: str, content: bytes, **told_to_pandas) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "table.csv")).write_bytes(content)
        race(title, lambda: clearwood.read(path), {"pandas": lambda: pandas_table(path, **told_to_pandas)})


def time_csv() -> None:
    race_reading("CSV, 1,000,000 × 10 mixed", as_csv(mixed(N_ROWS)))


def time_long_numbers() -> None:
    frame = mixed(N_ROWS)
    frame[list(frame.columns[:6])] = np.random.default_rng(3).normal(size=(N_ROWS, 6))
    race_reading("CSV, 1,000,000 × 10 with numbers at full precision", as_csv(frame))


def time_other_spellings() -> None:
    frame = mixed(N_ROWS)
    race_reading("the same with quoted text", as_csv(frame, "needed"))
    european = as_csv(frame, separator=";").replace(b".", b",")
    race_reading("the same with decimal commas", european, sep=";", decimal=",")


def time_hard_columns() -> None:
    random = np.random.default_rng(1)
    n_rows = N_ROWS // 4
    moments = pd.Series(random.integers(16 * 10**8, 17 * 10**8, n_rows).astype("M8[s]"))
    frame = mixed(n_rows)
    with_ids = frame.assign(id=[f"C{n:07}" for n in random.permutation(n_rows)])
    race_reading("250,000 rows with an identifier", as_csv(with_ids))
    race_reading("250,000 rows with ISO times", as_csv(frame.assign(at=moments)), parse_dates=["at"])
    days = as_csv(frame.assign(at=moments.dt.strftime("%d/%m/%Y %H:%M")))
    race_reading("250,000 rows with day-first times", days, parse_dates=["at"], dayfirst=True)
    money = as_csv(frame.assign(pay=[f"{n:,.2f}" for n in random.random(n_rows) * 1e6]), "needed")
    race_reading("250,000 rows with thousands marks", money, thousands=",")


def time_shapes() -> None:
    race_reading("CSV, 200 rows", as_csv(mixed(200)))
    wide = pd.DataFrame(np.random.default_rng(2).normal(size=(500, 5000)).round(4)).add_prefix("x")
    race_reading("CSV, 500 × 5,000", as_csv(wide))


def time_predict() -> None:
    frame = mixed(N_ROWS)
    X, y = (
        frame[:5000],
        (frame.mass1 > 50)[:5000] ^ (frame.text12 < "kind 4")[:5000] & (frame.count0 > 9)[:5000],
    )
    ours = clearwood.TreeClassifier().fit(X, y)
    encoder = make_column_transformer(
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), list(X.columns[6:])),
        remainder="passthrough",
    )
    peer = make_pipeline(encoder, DecisionTreeClassifier(max_leaf_nodes=max(2, ours.model_.size))).fit(X, y)
    for title, rows in (("one row of a mixed frame", frame[:1]), ("1,000,000 rows of a mixed frame", frame)):
        race(
            title,
            lambda rows=rows: ours.predict(rows),
            {"scikit-learn": lambda rows=rows: peer.predict(rows)},
        )
    with tempfile.TemporaryDirectory() as folder:
        data, model, out = (str(Path(folder, name)) for name in ("table.csv", "model.json", "out.csv"))
        Path(data).write_bytes(as_csv(frame))
        ours.model_.save(model)
        race(
            "clearwood predict, CSV to CSV, 1,000,000 rows",
            lambda: main(["predict", model, data, "--out", out]),
            {
                "pandas and scikit-learn": lambda: pd.Series(peer.predict(pd.read_csv(data))).to_csv(
                    out, index=False
                )
            },
        )
