"""Running each export where it is meant to run. Every runner takes an Arrow table and gives columns."""

import json
import os
import pwd
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import pyarrow as pa

from clearwood import export
from clearwood.exports.check import fetched

POSTGRES = max(Path("/usr/lib/postgresql").glob("*/bin"), default=None)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


def plain(data):
    """The table with categories as their values, as a database would hold them."""
    arrays = [a.cast(a.type.value_type) if pa.types.is_dictionary(a.type) else a for a in data.columns]
    return pa.table(arrays, data.column_names)


def rows_of(data):
    return list(zip(*(array.to_pylist() for array in data.columns), strict=True))


def with_iso_dates(data):
    arrays = [a.cast(pa.string()) if pa.types.is_temporal(a.type) else a for a in data.columns]
    return pa.table(arrays, data.column_names)


def run_sqlite(model, data, keep=()):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"CREATE TABLE data ({', '.join(map(quoted, data.column_names))})")
        marks = ", ".join("?" * data.num_columns)
        connection.executemany(f"INSERT INTO data VALUES ({marks})", rows_of(with_iso_dates(plain(data))))
        return fetched(connection.execute(export(model, "sql", dialect="sqlite", keep=keep)))


def run_duckdb(model, data, keep=()):
    import duckdb

    with duckdb.connect(config={"threads": 2}) as connection:
        connection.execute("SET TimeZone = 'Asia/Tokyo'")
        connection.from_arrow(data).create("data")
        return fetched(connection.execute(export(model, "sql", dialect="duckdb", keep=keep)))


def run_python(model, data):
    module = {}
    exec(export(model, "python"), module)
    results = [module["explain"](row) for row in data.to_pylist()]
    return {name: [result[name] for result in results] for name in results[0]}


def run_pmml(model, data):
    import pypmml

    scorer = pypmml.Model.fromString(export(model, "pmml"))
    names = [name for name in data.column_names if name in scorer.inputNames] or data.column_names[:1]
    rows = [[_pmml_cell(cell) for cell in row] for row in rows_of(data.select(names))]
    result = json.loads(scorer.predict(json.dumps({"columns": names, "data": rows})))
    outputs = [name.removesuffix("_2") if name[:-2] in names else name for name in result["columns"]]
    return dict(zip(outputs, zip(*result["data"], strict=True), strict=True))


def _pmml_cell(cell):
    return cell.isoformat() if hasattr(cell, "isoformat") else None if cell != cell else cell


def postgres_runner(connection):
    def run_postgresql(model, data, keep=()):
        data = plain(data)
        columns = ", ".join(f"{quoted(field.name)} {_postgres_type(field.type)}" for field in data.schema)
        with connection.transaction(force_rollback=True), connection.cursor() as cursor:
            cursor.execute(f"CREATE TABLE data ({columns})")
            with cursor.copy("COPY data FROM STDIN") as copy:
                for row in rows_of(data):
                    copy.write_row(row)
            return fetched(cursor.execute(export(model, "sql", dialect="postgresql", keep=keep)))

    return run_postgresql


def _postgres_type(kind):
    if pa.types.is_timestamp(kind):
        return "timestamptz" if kind.tz else "timestamp"
    if pa.types.is_integer(kind):
        return "bigint"
    return {"bool": "boolean", "double": "float8", "float": "real", "date32[day]": "date"}.get(
        str(kind), "text"
    )


@contextmanager
def postgres_server():
    """A connection to a throwaway server on loopback. PostgreSQL will not run as root."""
    import psycopg

    folder = Path(tempfile.mkdtemp(prefix="clearwood-postgres-"))
    password, user = os.urandom(16).hex(), pwd.getpwnam("nobody") if os.geteuid() == 0 else None
    (folder / "password").write_text(password)
    if user:
        os.chown(folder, user.pw_uid, user.pw_gid)

    def run(program, *arguments):
        identity = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {}
        command = [POSTGRES / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL, **identity)

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    settings = f"-h 127.0.0.1 -p {port} -k '' -F -c timezone=Asia/Tokyo -c jit=off"
    try:
        run(
            "initdb",
            "-U",
            "test",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "--no-locale",
            "-N",
        )
        run("pg_ctl", "start", "-w", "-l", "log", "-o", settings)
        try:
            login = {"user": "test", "password": password, "dbname": "postgres"}
            with psycopg.connect(host="127.0.0.1", port=port, autocommit=True, **login) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
    finally:
        shutil.rmtree(folder)
