import shutil

import pytest

from tests.exports import engines


@pytest.fixture(scope="session")
def postgresql():
    pytest.importorskip("psycopg")
    if engines.POSTGRES is None:
        pytest.skip("needs PostgreSQL")
    with engines.postgres_server() as connection:
        yield engines.postgres_runner(connection)


def runner(request):
    if request.param == "postgresql":
        return request.getfixturevalue("postgresql")
    if request.param == "duckdb":
        pytest.importorskip("duckdb")
    if request.param == "pmml":
        pytest.importorskip("pypmml")
        if not shutil.which("java"):
            pytest.skip("needs Java")
    return getattr(engines, f"run_{request.param}")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "python", "pmml"])
def run(request):
    """Each export in turn, on its own engine."""
    return runner(request)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def run_sql(request):
    return runner(request)
