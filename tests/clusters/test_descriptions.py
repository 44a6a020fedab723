import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import nan_euclidean_distances, silhouette_samples, silhouette_score

import clearwood
from clearwood import DataError, KMeans, ModelFileError
from clearwood.clusters import description
from clearwood.clusters.points import euclidean_matrix
from clearwood.clusters.silhouette import silhouettes


@pytest.fixture(scope="module")
def customers():
    random = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], [150, 100, 50])
    frame = pd.DataFrame(
        {
            "spend": np.array([10, 50, 90])[groups] + random.normal(size=300),
            "plan": np.array(["basic", "plus", "pro"], object)[groups],
            "joined": np.datetime64("2024-01-01") + groups * 100 + random.integers(9, size=300),
            "stamp": 1.7e9 + groups * 10 + random.random(300),
        }
    )
    frame.loc[::17, "spend"], frame.loc[::23, "plan"] = np.nan, None
    return frame, groups


@pytest.fixture(scope="module")
def model(customers):
    return KMeans().fit(customers[0]).model_


def test_profiles_are_in_original_units(customers, model):
    frame, groups = customers
    profiles = model.profiles
    assert (model.labels == groups).all()
    assert profiles.sizes.tolist() == [150, 100, 50]
    for index, name in [(0, "spend"), (3, "stamp")]:
        by_group = frame[name].groupby(groups)
        assert profiles.typical[:, index] == pytest.approx([*by_group.mean(), frame[name].mean()], rel=1e-13)
        assert profiles.spread[:3, index] == pytest.approx(by_group.std(ddof=0).to_numpy(), rel=1e-5)
    assert profiles.missing[:3, 0] == pytest.approx(frame.spend.isna().groupby(groups).mean().to_numpy())
    assert profiles.share[:3, 1] == pytest.approx(frame.plan.notna().groupby(groups).mean().to_numpy())
    assert [record["plan"] for record in model.profile_records()] == ["basic", "plus", "pro"]
    assert all(words in str(model) for words in ["2024-04-1", "1700000020.", "well apart", "chosen"])


def test_fidelity_is_that_of_the_printed_rule():
    wine = clearwood.example("wine")
    fitted = KMeans(4).fit(wine)
    frame = pd.DataFrame({f"c{index}": wine[name] for index, name in enumerate(wine.names[:-1])})
    explained = fitted.explain(wine)["reason"]
    for cluster, rule in enumerate(fitted.model_.rules):
        text = rule.text(fitted.model_.schema)
        for name in sorted(wine.names[:-1], key=len, reverse=True):
            text = text.replace(name, f"c{wine.names.index(name)}")
        matched, members = frame.eval(text).to_numpy(), fitted.labels_ == cluster
        assert (rule.coverage, rule.purity) == pytest.approx(
            (matched[members].mean(), members[matched].mean())
        )
        assert rule.fidelity > 0.6 and len(rule.conditions) <= 4
        assert ["within" in reason for reason in explained[members]] == matched[members].tolist()


def test_a_sample_keeps_small_clusters_and_not_the_callers_array(monkeypatch):
    monkeypatch.setattr(description, "SAMPLE_ROWS", 1000)
    points = np.random.default_rng(0).normal(size=(20_000, 2))
    points[:3] += 500
    model = KMeans(2, scale=None).fit(points).model_
    points[:] = 0
    assert model.profiles.sizes.tolist() == [19_997, 3]
    assert [rule.fidelity for rule in model.rules] == pytest.approx([1, 1], abs=1e-3)
    assert "of the 20,000 training rows" in str(model)


def test_silhouettes_equal_scikit_learns_with_weights_as_repeats():
    random = np.random.default_rng(0)
    points, labels, weights = (
        random.normal(size=(60, 3)),
        random.integers(4, size=60),
        random.integers(1, 4, 60),
    )
    labels[0], weights[0] = 9, 1
    assert euclidean_matrix(points) == pytest.approx(cdist(points, points))
    expected = silhouette_samples(np.repeat(points, weights, axis=0), np.repeat(labels, weights))
    assert np.repeat(silhouettes(cdist(points, points), labels, weights * 1.0), weights) == pytest.approx(
        expected
    )


def test_distances_with_gaps_equal_scikit_learns():
    points = np.random.default_rng(0).normal(size=(30, 5))
    points[::3, 1] = points[::4, 2:4] = np.nan
    assert euclidean_matrix(points) == pytest.approx(nan_euclidean_distances(points))


def test_the_curve_holds_the_inertia_and_silhouette():
    points = clearwood.example("iris").drop("target").matrix()
    fitted = KMeans(scale=None).fit(points)
    curve = fitted.model_.curve
    assert curve.scatters[curve.best - 1] == pytest.approx(fitted.inertia_)
    assert curve.silhouettes[curve.best - 1] == pytest.approx(silhouette_score(points, fitted.labels_))


@pytest.mark.parametrize("n_columns", [1, 2, 10])
@pytest.mark.parametrize("shape", ["normal", "uniform", "gumbel"])
def test_formless_data_is_called_so(shape, n_columns):
    points = getattr(np.random.default_rng(0), shape)(size=(400, n_columns))
    assert "no clear groups" in str(KMeans().fit(points).model_)
    points[:200] += 8
    assert "no clear groups" not in str(KMeans().fit(points).model_)


def test_cluster_then_label(customers, model):
    frame, groups = customers
    typical = model.typical_rows(frame, 2)
    assert [groups[rows].tolist() for rows in typical] == [[0, 0], [1, 1], [2, 2]]
    remoteness = KMeans().fit(frame).transform(frame)[:150, 0] + frame[:150].isna().any(axis=1).to_numpy()
    assert typical[0].tolist() == np.argsort(remoteness)[:2].tolist()
    known = {rows[0]: name for rows, name in zip(typical, "xyz", strict=True)}
    assert model.spread_labels(frame, known).tolist() == np.array(list("xyz"))[groups].tolist()
    sparse = [7, 7, 8] + [None] * 297
    assert model.spread_labels(frame, sparse).tolist() == [7, 7, 8] + [7] * 147 + [None] * 150
    for wrong in ({300: "x"}, {}, ["x"]):
        with pytest.raises(DataError):
            model.spread_labels(frame, wrong)


def test_files_and_pickles_hold_the_description_and_no_rows(customers, model, tmp_path):
    model.save(tmp_path / "model.json")
    for copy in (clearwood.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert (str(copy), copy.sample) == (str(model), None)
        assert (copy.predict(customers[0]) == model.labels).all()
    assert "labels" not in json.loads((tmp_path / "model.json").read_text())["model"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda fields: fields["centres"].update(shape=fields["centres"]["shape"][::-1]),
        lambda fields: fields["described"]["rules"][0]["conditions"][0].update(column=99),
        lambda fields: fields["profiles"]["typical"]["cells"].__setitem__(1, 50),
        lambda fields: fields.update(described=None),
    ],
)
def test_damaged_files_are_refused(model, tmp_path, damage):
    path = tmp_path / "model.json"
    model.save(path)
    document = json.loads(path.read_text())
    damage(document["model"])
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError):
        clearwood.load(path)
