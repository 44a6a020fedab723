import csv
import json

import numpy as np

import clearwood

# Formats' own types, and text with another value in every row.
ALSO = {"string": {"nominal", "identifier"}, "label": {"identifier"}}


def test_each_public_file_matches_its_manifest(shared_data):
    folder = shared_data / "formats"
    entries = list(csv.DictReader((folder / "manifest.csv").read_text().splitlines()))
    assert entries
    for entry in entries:
        table = clearwood.read(folder / entry["file"])
        assert table.shape == (int(entry["rows"]), int(entry["columns"])), entry["file"]
        assert np.isnan(table.matrix()).sum() == int(entry["missing_cells"]), entry["file"]
        assert table.target == (entry["target"] or None), entry["file"]
        if entry["column_names"]:
            assert list(table.names) == json.loads(entry["column_names"])
        for column, kind in zip(table.schema.columns, entry["column_types"].split(), strict=True):
            unique = f"{column.name} is unique" in entry["notes"]
            assert column.kind in ALSO.get("label" if unique else kind, {kind}), (entry["file"], column.name)
