import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

import clearwood
from clearwood import DataError, KMeans, SettingError
from clearwood.clusters.kmeans import partition
from clearwood.clusters.kmeans.lloyd import lloyd
from clearwood.clusters.kmeans.partition import Partition, nearest_centres
from clearwood.clusters.kmeans.seeding import Seeder
from clearwood.clusters.kmeans.sums import Strays, Sums


def blobs(n_rows, n_columns, n_groups, apart, seed=0):
    random = np.random.default_rng(seed)
    groups = random.integers(n_groups, size=n_rows)
    centres = apart * random.normal(size=(n_groups, n_columns))
    return centres[groups] + random.normal(size=(n_rows, n_columns)), groups


def plain_squares(points, centres):
    return sum(
        np.nan_to_num(points[:, [column]] - centres[:, column]) ** 2 for column in range(points.shape[1])
    )


def test_textbook_iterations():
    points = np.array([[0, 0], [1, 0], [3, 2], [4, 3]])
    fitted = KMeans(init=points[:2], scale=None, working=True).fit(points)
    outcomes = [step.outcome for step in fitted.model_.working.steps]
    assert [outcome.split()[4] for outcome in outcomes] == ["26.", "4.778.", "1.5."]
    assert fitted.cluster_centers_ == pytest.approx(np.array([[0.5, 0], [3.5, 2.5]]))


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("shape", [(500, 1, 3, 1), (3000, 5, 9, 0.5), (2000, 33, 17, 5)])
def test_equals_scikit_learn_from_the_same_centres(shape, tol):
    points, _ = blobs(*shape)
    weights = np.random.default_rng(1).uniform(0.1, 5, len(points))
    settings = {"n_clusters": shape[2], "init": points[: shape[2]], "tol": tol}
    for given in (None, weights)[: 1 + (tol == 0)]:
        ours = KMeans(**settings, scale=None).fit(points, sample_weight=given)
        theirs = cluster.KMeans(**settings).fit(points, sample_weight=given)
        assert (ours.labels_ == theirs.labels_).all()
        assert (ours.inertia_, ours.n_iter_) == (pytest.approx(theirs.inertia_, rel=1e-10), theirs.n_iter_)
        assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
        assert ours.transform(points[:50]) == pytest.approx(theirs.transform(points[:50]))
        assert ours.score(points) == pytest.approx(theirs.score(points))


@pytest.mark.parametrize("n_empty", [1, 3])
def test_empty_clusters_are_repaired(n_empty):
    points, _ = blobs(400, 3, 4, 4)
    start = np.vstack([points[:4], 1000 + points[:n_empty]])
    ours, theirs = (
        KMeans(init=start, scale=None).fit(points),
        cluster.KMeans(len(start), init=start).fit(points),
    )
    assert ours.n_clusters_ == len(start)
    assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1


@pytest.mark.parametrize(
    ("unit", "offset"), [(1, 0), (1e-25, 0), (1e25, 0), (1, 1.7e9), (1e-19, 0), (1e18, 0)]
)
def test_screening_finds_what_float64_finds(unit, offset):
    random = np.random.default_rng(0)
    centres = random.integers(-3, 4, (13, 6)).astype(float)
    pairs = random.integers(13, size=(2, 3000))
    nudges = random.normal(size=(3000, 6)) * random.choice([0, 1e-12, 1e-7, 1e-5, 1], (3000, 1))
    points = ((centres[pairs[0]] + centres[pairs[1]]) / 2 + nudges) * unit + offset
    centres = centres * unit + offset
    assert (nearest_centres(points, centres) == plain_squares(points, centres).argmin(axis=1)).all()


def test_skipped_rows_and_running_sums_stay_exact(monkeypatch):
    monkeypatch.setattr(partition, "BLOCK_CELLS", 1)
    random = np.random.default_rng(0)
    points, weights = blobs(4000, 4, 6, 2)[0], random.uniform(0.5, 2, 4000)
    points[8:][random.random((3992, 4)) < 0.1] = np.nan
    points[7] = 1e14
    rows, centres = Partition(points, weights, 6), points[:6].copy()
    for step in range(40):
        centres += random.normal(size=centres.shape) * random.choice([0, 0.01, 0.3], (6, 1))
        if step == 10:
            centres[5] = points[7]
        sums, squares = rows.sums(centres), plain_squares(points, centres)
        assert (rows.labels == squares.argmin(axis=1)).all()
        assert sums.weights == pytest.approx(np.bincount(rows.labels, weights, 6))
        if step < 10:
            continue
        offsets = np.nan_to_num(points - centres[rows.labels]) * weights[:, None]
        assert sums.totals[:5, 0] == pytest.approx(np.bincount(rows.labels, offsets[:, 0])[:5], abs=1e-6)
        assert sums.inertia == pytest.approx(squares.min(axis=1) @ weights)


def test_gaps_are_left_out_rather_than_forming_clusters():
    points, groups = blobs(600, 6, 4, 8)
    points[np.random.default_rng(0).random(points.shape) < 0.3] = np.nan
    fitted = KMeans(tol=0).fit(points)
    assert adjusted_rand_score(groups, fitted.labels_) > 0.95
    means = [np.nanmean(points[fitted.labels_ == cluster], axis=0) for cluster in range(4)]
    assert fitted.cluster_centers_ == pytest.approx(np.array(means))
    assert fitted.score(points) == pytest.approx(-fitted.inertia_)


def test_partitions_merge_to_the_same_run():
    points, _ = blobs(900, 3, 5, 1)
    start = np.vstack([points[:4], [[99, 99, 99]]])
    parts = [Partition(part, np.ones(len(part)), 5) for part in np.split(points, [0, 10, 500])]

    class Merged:
        def sums(self, centres):
            return Sums.merge([part.sums(centres) for part in parts if len(part.labels)])

        def strays(self, centres, most):
            return Strays.merge([part.strays(centres, most) for part in parts if len(part.labels)], most)

    whole = lloyd(Partition(points, np.ones(900), 5), start, 300, 0)
    assert lloyd(Merged(), start, 300, 0).centres == pytest.approx(whole.centres)


def test_seeding_equals_plain_greedy_seeding():
    seeder = Seeder(blobs(600, 3, 8, 6)[0], np.random.default_rng(0).uniform(1, 3, 600))
    points, weights, random = seeder.points, seeder.weights, np.random.default_rng(5)
    squares, chances, expected = np.full(600, np.inf), np.cumsum(weights), []
    for n_draws in [1] + [4] * 7:
        draws = chances.searchsorted((1 - random.random(n_draws)) * chances[-1])
        trials = np.minimum(squares[:, None], plain_squares(points, points[draws]))
        best = (weights @ trials).argmin()
        squares, chances = trials[:, best], np.cumsum(weights * trials[:, best])
        expected.append(points[draws[best]])
    assert (seeder.spread_rows(8, np.random.default_rng(5)) == expected).all()


def test_wine_cultivars_come_back_by_default():
    wine = clearwood.example("wine")
    fitted = KMeans().fit(wine)
    assert "target" in fitted.model_.signature.set_aside
    assert adjusted_rand_score(wine["target"], fitted.labels_) >= 0.85


@pytest.mark.parametrize("n_groups", [2, 5, 14])
def test_the_count_is_chosen(n_groups):
    points, groups = blobs(600, 8, n_groups, 12)
    assert adjusted_rand_score(groups, KMeans().fit_predict(points)) == 1


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_duplicates(init):
    points = np.repeat([[0, 0], [5, 5], [9, 0]], 10, axis=0)
    assert KMeans(3, init=init).fit(points).inertia_ == 0
    with pytest.warns(ConvergenceWarning, match="only 3 clusters"):
        fitted = KMeans(5, init=init).fit(points)
    assert sorted(fitted.cluster_centers_.round(9).tolist()) == [[0, 0], [5, 5], [9, 0]]


def test_threads_row_order_and_repeats_change_nothing(monkeypatch):
    monkeypatch.setattr(partition, "BLOCK_CELLS", 1)
    points, _ = blobs(1500, 3, 4, 1)
    weights = np.random.default_rng(0).integers(0, 3, len(points))
    one, two = (KMeans(4, n_jobs=n_jobs).fit(points, sample_weight=weights) for n_jobs in (1, 2))
    assert (one.cluster_centers_ == two.cluster_centers_).all()
    repeated = KMeans(4).fit(np.repeat(points, weights, axis=0)[::-1])
    assert (repeated.predict(points) == one.labels_).all()


def test_few_and_many_rows_are_assigned_alike():
    points = np.random.default_rng(0).integers(0, 3, (3000, 12))
    fitted = KMeans(init=points[:7], max_iter=1).fit(points)
    assert (fitted.predict(points) == fitted.labels_).all()
    assert (fitted.predict(points[:100]) == fitted.labels_[:100]).all()
    assert "still moving" in fitted.model_.notes[0]


def test_mixed_centres_are_given_and_returned_in_original_units():
    frame = pd.DataFrame({"kind": ["a"] * 5 + ["b"] * 5, "size": [1, 3, 1, 3, 2] + [100] * 5, "same": 7})
    fitted = KMeans(init=frame.iloc[[9, 0]]).fit(frame)
    assert fitted.cluster_centers_.tolist() == [["b", pytest.approx(100), 7], ["a", pytest.approx(2), 7]]
    assert fitted.predict({"size": [None, 90], "kind": ["a", "new"]}).tolist() == [1, 0]


def test_exports_assign_rows_with_gaps_and_new_categories_alike():
    loans = clearwood.example("loans")[:400]
    names = ["amount", "income", "debt_ratio", "late_payments", "purpose", "housing"]
    model = KMeans(4).fit(loans[names]).model_
    frame = pd.DataFrame({name: loans[name] for name in names})
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < 0.4).replace({"car": "boat"})
    with sqlite3.connect(":memory:") as database:
        frame.to_sql("loans", database)
        exported = pd.read_sql(clearwood.export(model, "sql", dialect="sqlite", table="loans"), database)
    assert exported.prediction.tolist() == model.predict(frame).tolist()


@pytest.mark.parametrize(
    ("settings", "error", "words"),
    [
        ({"n_clusters": 9}, DataError, "Ask for fewer"),
        ({"n_clusters": 0}, SettingError, "at least 1"),
        ({"init": "best"}, SettingError, "init must be"),
        ({"init": np.zeros((2, 5))}, SettingError, "does not suit"),
        ({"init": np.zeros((2, 2)), "n_clusters": 3}, SettingError, "Make them agree"),
        ({"scale": None}, DataError, "too large"),
    ],
)
def test_mistakes(settings, error, words):
    with pytest.raises(error, match=words):
        KMeans(**settings).fit(np.arange(8.0).reshape(4, 2) * 1e200)
