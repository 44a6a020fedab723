"""The formats of other tools."""

from datetime import date, datetime

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

import clearwood
from clearwood import ClearwoodError, DataError

ARFF = r"""% a comment
@RELATION shop
@attribute 'unit price' REAL
@attribute size {small, 'extra large', "?"}
@attribute sold date "dd/MM/yyyy HH:mm"
@attribute note string
@data
1.5, 'extra large', "01/02/2024 10:30", 'it\'s, 5%' % another
?,'?',?,?,{2.5}
{0 3, 3 plain}, {0.5}
"""
NAMES = """outcome.  | the target
id: label.
size: [ordered] small, large.
ratio\\: net: continuous.
double := ratio * 2.
since: date.
town: discrete 20.
note: ignore.
case weight: continuous.
outcome: good,
   very\\, very bad.
"""
DATA = "a1, large, 1.5, 2024/01/31, 007, x, 2, good.\na2, small, N/A, ?, 12, y, ?, very\\, very bad | why\n"
TAB = "name\tlegs\tsize\tw\ttype\ns\td\tsmall very\\ big\tc\td\nmeta\t\t\tweight\tclass\n"
TAB += "ant\t6\tsmall\t2\tbug\ncow\t?\tvery big\t1\tbeast\n"


def test_arff_with_dense_sparse_and_weighted_rows(read, contents):
    table = read(ARFF, "shop.arff")
    assert contents(table) == {
        "unit price": ("numeric", [1.5, None, 3]),
        "size": ("nominal", ["extra large", "?", "small"]),
        "sold": ("date", [datetime(2024, 2, 1, 10, 30), None, datetime(1970, 1, 1)]),
        "note": ("nominal", ["it's, 5%", None, "plain"]),
    }
    assert table.schema["size"].levels == ("small", "extra large", "?")
    assert table.weights.tolist() == [1, 2.5, 0.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("note string", "note relational", "Line 6 .*relational"),
        ("1.5, 'extra large'", "1.5, huge", "Line 8 .*'huge'"),
        ("1.5,", "", "Line 8 .*3 values"),
        ("{0 3,", "{9 3,", "Line 10 .*index"),
        ("'?',?", "'?,?", "Line 9 .*quote"),
    ],
)
def test_a_fault_in_arff_names_its_line(read, old, new, message):
    with pytest.raises(DataError, match=message):
        read(ARFF.replace(old, new), "shop.arff")


def test_c50_declarations_are_honoured(read, saved, contents):
    saved(DATA, "shop.data")
    table = read(NAMES, "shop.names")
    found = contents(table)
    assert found["id"][0] == "identifier"
    assert found["size"] == ("ordinal", ["large", "small"])
    assert found["ratio: net"] == ("numeric", [1.5, None])
    assert found["since"] == ("date", [datetime(2024, 1, 31), None])
    assert found["town"] == ("nominal", ["007", "12"])
    assert found["outcome"] == ("nominal", ["good", "very, very bad"])
    assert (table.target, table.ignored, table.weights.tolist()) == (
        "outcome",
        ("note", "case weight"),
        [2, 1],
    )
    assert any("'double'" in decision.text and decision.notable for decision in table.decisions)
    assert read(DATA.splitlines()[0], "shop.test").shape == (1, 8)


def test_c45_classes_come_last_and_prose_is_no_declaration(read, saved):
    saved("yes, no.\nx: continuous.\n", "a.names")
    assert read("1, no\n", "a.data")["class"].tolist() == ["no"]
    saved("1. Title: Iris Plants Database\n\n2. Sources:\n  (a) Creator: R.A. Fisher\n", "a.names")
    assert read("1,no\n2,yes\n", "a.data").names == ("column1", "column2")


def test_orange_types_and_roles(read, contents):
    table = read(TAB, "zoo.tab")
    assert contents(table)["legs"] == ("nominal", ["6", None])
    assert table.schema["size"].levels == ("small", "very big")
    assert (table.target, table.ignored, table.weights.tolist()) == ("type", ("name", "w"), [2, 1])
    short = read("x\tcD#y\n1\t0\n2\t1\n", "short.tab")
    assert (short.target, short["y"].tolist()) == ("y", ["0", "1"])
    assert read("a\tb\n1\t2\n3\t4\n", "plain.tab").shape == (2, 2)


def test_excel_sheets(tmp_path, contents):
    book = openpyxl.Workbook()
    book.active.append(["Cover"])
    sheet = book.create_sheet("Sales")
    rows = [
        ["Report"],
        [],
        ["n", "day", "zip", "ok"],
        [1.234, date(2024, 1, 2), "007", True],
        [None, None, 12, False],
    ]
    for row in rows:
        sheet.append([None, *row])
    book.save(path := tmp_path / "book.xlsx")
    assert contents(clearwood.read(path)) == {
        "n": ("numeric", [1.234, None]),
        "day": ("date", [datetime(2024, 1, 2), None]),
        "zip": ("nominal", ["007", "12"]),
        "ok": ("nominal", [True, False]),
    }
    assert clearwood.read(path, sheet=1).names == ("Cover",)
    with pytest.raises(DataError, match="Did you mean 'Sales'"):
        clearwood.read(path, sheet="sale")


def test_json_lines_and_arrays(read, contents):
    lines = ['{"n": 1, "at": {"city": "Rome"}, "tags": [1]}', '{"day": "2024-01-02", "n": "2.5", "at": null}']
    table = read("\n".join(lines), "a.jsonl")
    found = contents(table)
    assert (found["n"], found["at.city"]) == (("numeric", [1, 2.5]), ("nominal", ["Rome", None]))
    assert (found["day"][0], table.ignored) == ("date", ("tags",))
    assert contents(read(f"[{','.join(lines)}]", "a.json")) == found
    assert np.isnan(read('{"n": NaN}', "a.jsonl")["n"][0])
    with pytest.raises(DataError, match="holds numbers"):
        read('{"n": 1.234}\n{"n": "1,5"}', "a.jsonl")
    with pytest.raises(DataError, match="Line 2 "):
        read('{"n": 1}\n{"n": \n', "a.jsonl")


def test_a_folder_of_parquet_files(tmp_path, contents):
    for part, n in (("year=2024/b=7/part.10", [2.5]), ("year=2024/b=7/part.2", [1])):
        (path := tmp_path / f"{part}.parquet").parent.mkdir(parents=True, exist_ok=True)
        parquet.write_table(pa.table({"n": n, "b": pa.array([f"v{n[0]}"]).dictionary_encode()}), path)
    (tmp_path / "_SUCCESS").touch()
    assert contents(clearwood.read(tmp_path)) == {
        "n": ("numeric", [1, 2.5]),
        "b": ("nominal", ["v1", "v2.5"]),
        "year": ("numeric", [2024, 2024]),
    }
    parquet.write_table(pa.table({"n": [1]}), tmp_path / "other.parquet")
    with pytest.raises(DataError, match="column 'b'"):
        clearwood.read(tmp_path)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff", "a.jsonl", "a.zip"])
def test_a_file_of_another_format_is_refused(read, name):
    with pytest.raises(DataError, match=name):
        read("a,b\n1,2\n", name)


CSV = 'Title\n\nn;day;"a;b"\n1.234,5;13/01/2024;"x ""y"""\n(2,5);01/02/24 1:00 pm;NA\n5%;;007\n'
SAMPLES = {
    "a.arff": ARFF,
    "a.names": NAMES,
    "a.data": DATA,
    "a.tab": TAB,
    "a.csv": CSV,
    "a.jsonl": '{"a": {"b": 1}}\n',
}


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_a_table_or_our_own_error(read, saved, name):
    random = np.random.default_rng(11)
    saved(NAMES, "a.names"), saved(DATA, "a.data")
    debris = [b"", *(bytes([byte]) for byte in b"\0\xff\n\r\t ,;:.|\\'\"{}%?@-9e"), b"9" * 400, "é".encode()]
    refused = 0
    for _ in range(120):
        content = bytearray(SAMPLES[name].encode())
        for _ in range(random.integers(1, 4)):
            start = int(random.integers(len(content) + 1))
            content[start : start + int(random.choice([0, 1, 2, 40]))] = debris[random.integers(len(debris))]
        try:
            read(bytes(content), name)
        except ClearwoodError:
            refused += 1
    assert refused > 10
