import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import clearwood
from clearwood import HierarchicalClustering, ModelFileError, SettingError
from clearwood.core.errors import ClearwoodWarning

LINKAGES = ["single", "complete", "average", "ward", "divisive"]


@pytest.fixture(scope="module")
def groups():
    random = np.random.default_rng(0)
    truth = np.repeat([0, 1, 2], [60, 40, 20])
    frame = pd.DataFrame({"x": 10 * truth + random.normal(size=120), "kind": np.array(list("abc"))[truth]})
    frame.loc[70, "x"] = np.nan
    return frame, truth


def saved(model, folder):
    with pytest.warns(ClearwoodWarning, match="training rows"):
        model.save(folder / "hierarchy.json")
    return folder / "hierarchy.json"


@pytest.mark.parametrize("linkage", LINKAGES)
def test_the_count_is_chosen_and_clusters_are_numbered_by_size(groups, linkage):
    frame, truth = groups
    fitted = HierarchicalClustering(linkage=linkage).fit(frame)
    assert np.array_equal(fitted.labels_, truth)
    assert np.array_equal(fitted.predict(frame), truth)
    assert fitted.predict({"x": [19, None], "kind": ["new", "b"]}).tolist() == [2, 1]


@pytest.mark.parametrize("cut", [{"n_clusters": 5}, {"n_clusters": None, "distance_threshold": 300}])
@pytest.mark.parametrize("linkage", LINKAGES[1:4])
def test_cuts_are_scikit_learns(cut, linkage):
    X = load_wine().data
    ours = HierarchicalClustering(linkage=linkage, scale=None, **cut).fit(X)
    theirs = AgglomerativeClustering(linkage=linkage, compute_distances=True, **cut).fit(X)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    assert np.array_equal(ours.children_, theirs.children_)
    np.testing.assert_allclose(ours.distances_, theirs.distances_)


def test_a_loaded_model_can_be_cut_again(groups, tmp_path):
    frame, _ = groups
    model = HierarchicalClustering(2).fit(frame).model_
    loaded = clearwood.load(saved(model, tmp_path))
    assert str(loaded) == str(model)
    fresh = HierarchicalClustering(5).fit(frame)
    for again in (loaded.cut(5), loaded.cut(height=fresh.model_.cut_height)):
        assert np.array_equal(again.predict(frame), fresh.labels_)
        assert str(again) == str(fresh.model_)


def test_the_dendrogram_is_plain_data():
    model = HierarchicalClustering(2, linkage="single", scale=None).fit([[0], [1], [3], [10], [14]]).model_
    found = [(b.height, b.n_rows, b.position, b.parts, b.cluster) for b in model.dendrogram(2)]
    assert found == [
        (7, 5, 0.75, (1, 2), None),
        (2, 3, 0, (), 0),
        (4, 2, 1.5, (3, 4), 1),
        *[(0, 1, at, (), 1) for at in (1, 2)],
    ]
    assert "5 rows at 7\n|   3 rows at 2 -> cluster 0\n" in str(model)
    assert model.cut_height == 5.5


def test_a_chain_thousands_deep_needs_no_recursion(tmp_path):
    X = np.arange(3000.0)[:, None] ** 2
    model = HierarchicalClustering(3, linkage="single", scale=None).fit(X).model_
    assert np.array_equal(model.linkage_matrix[:, 2], np.arange(1, 5998, 2))
    loaded = clearwood.load(saved(model, tmp_path))
    assert loaded.cut(4).profiles.sizes.tolist() == [2997, 1, 1, 1]
    assert max(branch.depth for branch in loaded.dendrogram(5000)) == 2999
    assert len(str(loaded).splitlines()) < 60


@pytest.mark.parametrize("linkage", LINKAGES)
def test_equal_rows_never_part(linkage):
    X = np.repeat([[0, 0], [5, 5], [9, 0]], 10, axis=0)
    with pytest.warns(ConvergenceWarning, match="only 3 clusters"):
        assert HierarchicalClustering(5, linkage=linkage).fit(X).model_.profiles.sizes.tolist() == [10] * 3


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("n_rows", [1, 6, 2100])
def test_rows_that_are_all_alike_make_one_cluster(linkage, n_rows, tmp_path):
    model = HierarchicalClustering(linkage=linkage).fit(np.ones((n_rows, 2))).model_
    assert model.predict([[1, 7]]) == 0 and "1 cluster of" in str(model)


def test_row_order_does_not_renumber_clusters_of_equal_size():
    X = np.array([[0.0], [1], [10], [12], [30], [33]])
    assert HierarchicalClustering(3).fit(X[::-1]).labels_.tolist() == [2, 2, 1, 1, 0, 0]


def test_the_working_lists_the_merges():
    fitted = HierarchicalClustering(1, linkage="complete", scale=None, working=True).fit([[0], [1], [5]])
    assert fitted.model_.working.steps[0].rows == ((1, "row 1", "row 2", 1, 2), (2, "row 3", "merge 1", 5, 3))


@pytest.mark.parametrize("settings", [{"metric": "cosine"}, {"distance_threshold": 1, "n_clusters": 2}])
def test_settings_that_clash_are_named(settings):
    with pytest.raises(SettingError, match=next(iter(settings))):
        HierarchicalClustering(**settings).fit([[0], [1], [5]])


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("linkage_matrix", 0, 500),
        ("linkage_matrix", 2, 99),
        ("linkage_matrix", 3, 7),
        ("roots", 0, 999),
        ("cells", 1, 3),
    ],
)
def test_a_damaged_file_is_refused(groups, tmp_path, name, cell, value):
    path = saved(HierarchicalClustering(3).fit(groups[0]).model_, tmp_path)
    document = json.loads(path.read_text())
    document["model"][name]["cells"][cell] = value
    path.write_text(json.dumps(document))
    with pytest.raises(ModelFileError, match="damaged"):
        clearwood.load(path)


def test_the_command_line(cli, tmp_path):
    words = [
        "cluster",
        "example:loans",
        "--method",
        "hierarchical",
        "--linkage",
        "average",
        "--metric",
        "gower",
        "-k",
        "3",
        "--out",
    ]
    result = cli(*words, tmp_path / "m.json")
    assert "Average linkage" in result.out and "-> cluster 2" in result.out
    assert "Note: The model file holds the" in result.err
