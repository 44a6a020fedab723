import logging

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    """Two worker processes, which every test here shares."""
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=str(tmp_path_factory.mktemp("workers")),
        silence_logs=logging.CRITICAL,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="package")
def split(client):
    """Makes a Dask DataFrame that keeps pandas' own types."""
    import dask
    import dask.dataframe as dd

    def split(frame, n_partitions=5):
        with dask.config.set({"dataframe.convert-string": False}):
            return dd.from_pandas(frame, npartitions=n_partitions)

    return split


@pytest.fixture(scope="package")
def frame():
    """Every kind of column, with gaps and few distinct values. The last rows alone have a purple."""
    random, n = np.random.default_rng(0), 6000
    frame = pd.DataFrame(
        {
            "customer_id": np.arange(n),
            "age": random.integers(18, 80, n).astype(float),
            "debt": random.integers(0, 100, n) / 100,
            "colour": random.choice(["red", "green", "blue", "grey"], n),
            "grade": pd.Categorical.from_codes(
                random.integers(0, 3, n), ["low", "mid", "high"], ordered=True
            ),
            "owner": random.random(n) < 0.4,
            "joined": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 90, n), "D"),
        }
    )
    frame.loc[n - 300 :, "colour"] = "purple"
    for name in ("age", "colour"):
        frame.loc[random.random(n) < 0.1, name] = None
    amount = (
        3 * frame.debt
        + 1.5 * frame.colour.isin(["red", "purple"])
        + frame.age.fillna(90) / 40
        + 0.7 * frame.grade.cat.codes * frame.owner
        + random.normal(0, 0.4, n)
    )
    return frame.assign(
        amount=amount,
        risk=np.where(amount > 4.2, "bad", "good"),
        band=np.digitize(amount, [3, 4.5]),
        weight=random.integers(0, 4, n) * 0.7,
    )


@pytest.fixture(scope="package")
def X(frame):
    return frame.drop(columns=["amount", "risk", "band", "weight"])


@pytest.fixture(scope="package")
def folder(frame, X, tmp_path_factory):
    path = tmp_path_factory.mktemp("parts")
    for number in range(3):
        part = X.assign(risk=frame.risk)[number * 2000 : (number + 1) * 2000]
        part.to_parquet(path / f"part.{number}.parquet", index=False, row_group_size=700)
    return path
