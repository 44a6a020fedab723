"""Pictures beside scikit-learn's and SciPy's, from a fitted model to a written file; and reports."""

import tempfile
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from scipy.cluster.hierarchy import dendrogram
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, plot_tree

import clearwood
from benchmarks.harness import race, seconds


def trees(n_leaves):
    X, y = make_classification(20_000, 20, n_informative=10, flip_y=0.05, random_state=0)
    ours = clearwood.TreeClassifier(search="greedy", prune=None, max_leaf_nodes=n_leaves).fit(X, y)
    return ours, DecisionTreeClassifier(max_leaf_nodes=n_leaves, random_state=0).fit(X, y)


def race_pictures(title, model, peer_name, draw, ending):
    """The peer keeps Matplotlib's usual figure size, which is far fewer pixels than ours for a large tree."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"picture.{ending}")

        def theirs():
            figure = FigureCanvasAgg(Figure()).figure
            draw(figure.add_subplot())
            figure.savefig(path)

        race(f"{title}, {ending}", lambda: clearwood.plot(model, path), {peer_name: theirs})


def time_trees():
    for n_leaves in (3, 30, 300):
        ours, theirs = trees(n_leaves)

        def draw(axes, theirs=theirs):
            plot_tree(theirs, filled=True, ax=axes)

        for ending in ("svg", "png", "pdf"):
            race_pictures(f"tree of {n_leaves} leaves", ours, "scikit-learn", draw, ending)


def time_dendrogram():
    model = clearwood.HierarchicalClustering(5).fit(np.random.default_rng(0).random((100_000, 3))).model_

    def draw(axes):
        dendrogram(model.linkage_matrix, 30, "lastp", ax=axes)

    race_pictures("dendrogram of 100000 rows", model, "SciPy", draw, "svg")


def time_reports():
    """No peer writes a report, so these are seconds and sizes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        for n_leaves in (30, 300, 2000):
            tree = trees(n_leaves)[0]
            taken = seconds(lambda tree=tree: clearwood.report(tree, path))
            print(f"report of {tree.model_.size} leaves: {taken:.3g} s, {path.stat().st_size / 1e6:.2f} MB")
