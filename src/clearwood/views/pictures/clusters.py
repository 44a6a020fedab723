"""Profiles, the choice of the number of clusters, the dendrogram and the self-organising map."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from clearwood.clusters.hierarchical.model import HierarchyModel
from clearwood.clusters.model import ClusterModel
from clearwood.clusters.networks.model import NetworkModel
from clearwood.clusters.text import profile_cell
from clearwood.core.arrays import Codes
from clearwood.model.wording import amount, counted
from clearwood.views.colours import BLUE, INK, MUTED, PALETTE, RED, numbered_colour
from clearwood.views.pictures.charts import WIDE, as_count, as_figures, key_below, shaded_table, titled
from clearwood.views.pictures.lettering import clipped

MOST_COLUMNS, MOST_CLUSTERS = 20, 12
FEWEST_MERGES, MOST_MERGES = 29, 59
# In standard deviations of the whole table.
DARKEST_CONTRAST = 2.5


def draw_profiles(model: ClusterModel) -> Figure:
    columns = np.argsort(-model.importances(), kind="stable")[:MOST_COLUMNS].tolist()
    clusters, profiles = range(min(model.size, MOST_CLUSTERS)), model.profiles
    texts = [[amount(size) for size in (profiles.sizes.sum(), *profiles.sizes[clusters])]]
    texts += [
        [clipped(profile_cell(profiles, row, index, model.schema[index]), 22) for row in (-1, *clusters)]
        for index in columns
    ]
    shades = np.pad(profiles.contrasts[np.ix_(clusters, columns)].T / DARKEST_CONTRAST, ((1, 0), (1, 0)))
    names = ["rows", *(model.schema.names[index] for index in columns)], ["all", *map(str, clusters)]
    title = "Cluster profiles" + f": the first {len(clusters)} of {model.size}" * (len(clusters) < model.size)
    figure, axes = shaded_table(title, names, shades, texts, cmap="RdBu_r", vmin=-1)
    axes.set_xlabel("cluster (red is above all rows, blue below)")
    return figure


def draw_counts(model: ClusterModel) -> Figure:
    curve = model.curve
    assert curve is not None
    figure = titled(f"Choosing the number of clusters, on {counted(curve.n_rows, 'row')}", (WIDE[0], 3.2))
    panels = {"scatter within clusters (elbow)": curve.scatters, "silhouette": curve.silhouettes}
    for axes, (name, values) in zip(figure.subplots(1, 2, sharex=True), panels.items(), strict=True):
        axes.plot(curve.counts, values, "o-", c=BLUE, ms=4)
        chosen = axes.axvline(curve.best, c=RED, lw=1)
        axes.set(xlabel="clusters", ylabel=name)
        axes.grid(axis="y")
        as_count(axes.xaxis)
        as_figures(axes.yaxis)
    chosen.set_label(f"chosen: {curve.best}, which has the highest silhouette")
    key_below(figure)
    return figure


def draw_dendrogram(model: HierarchyModel, max_leaves: int | None = None) -> Figure:
    """Only the last merges are drawn, so the picture is the same size for any number of rows."""
    n_merges = max_leaves - 1 if max_leaves else int(np.clip(2 * model.size, FEWEST_MERGES, MOST_MERGES))
    branches = model.dendrogram(n_merges)
    tips = [branch for branch in branches if not branch.parts]
    title = f"Dendrogram of {counted(branches[0].n_rows, 'row')}, {model.linkage} linkage"
    title += f": the last {counted(len(tips) - 1, 'merge')}" * (len(tips) < branches[0].n_rows)
    figure = titled(title, (WIDE[0], 1.6 + 0.16 * len(tips)))
    axes, sizes = figure.subplots(1, 2, sharey=True, width_ratios=[5, 1])

    links, colours = [], []
    for merge in branches:
        for part in (branches[index] for index in merge.parts):
            end = part.height if part.parts else 0
            links.append(
                [(merge.height, merge.position), (merge.height, part.position), (end, part.position)]
            )
            colours.append(_colour(part.cluster))
    axes.add_collection(LineCollection(links, colors=colours, linewidths=1.4))
    if 1 < model.size <= len(tips):
        axes.axvline(model.cut_height, c=INK, ls="--", lw=0.8, label=f"cut into {model.size} clusters")
        key_below(figure)
    top = max(branch.height for branch in branches) or 1
    axes.set(xlim=(1.03 * top, 0), ylim=(len(tips) - 0.4, -0.6), xlabel="height of the merge", yticks=[])
    axes.spines["left"].set_visible(False)

    bars = sizes.barh(
        range(len(tips)), [tip.n_rows for tip in tips], 0.7, color=[_colour(t.cluster) for t in tips]
    )
    texts = [f"{tip.n_rows:,}" if tip.n_rows > 1 else f"row {tip.node + 1:,}" for tip in tips]
    sizes.bar_label(bars, texts, padding=3, size=8)
    sizes.set(xticks=[], xlabel="rows", frame_on=False, xlim=(0, 1.9 * max(tip.n_rows for tip in tips)))
    for cluster in {tip.cluster for tip in tips} - {None}:
        middle = np.mean([tip.position for tip in tips if tip.cluster == cluster])
        across = sizes.get_yaxis_transform()
        sizes.text(1.05, middle, f"cluster {cluster}", transform=across, va="center", size=8, weight="bold")
    return figure


def draw_map(model: NetworkModel) -> Figure:
    assert model.grid is not None
    n_down, n_across = model.grid
    height = 1.3 + float(np.clip(3.1 * n_down / n_across, 0.8, 6))
    figure = titled(f"Self-organising map of {n_down} by {n_across} nodes", (7.4, height))
    owners, distances = figure.subplots(1, 2, subplot_kw={"xticks": [], "yticks": [], "frame_on": False})
    down, across = np.divmod(np.arange(len(model.nodes)), n_across)
    widest = 0.88 * 72 * min(3.1 / n_across, (height - 1.3) / n_down)
    for cluster in range(model.size):
        own = model.owners == cluster
        areas = widest**2 * model.hits[own] / model.hits.max()
        dots = owners.scatter(across[own] + 0.5, down[own] + 0.5, areas, numbered_colour(cluster), lw=0)
        if model.size <= len(PALETTE):
            owners.plot([], [], "o", c=dots.get_facecolor()[0], label=f"cluster {cluster}")
        elif own.any():
            fullest = np.flatnonzero(own)[model.hits[own].argmax()]
            owners.text(across[fullest] + 0.5, down[fullest] + 0.5, str(cluster), ha="center", va="center")
    mesh = distances.pcolormesh(model.neighbour_distances.reshape(model.grid), cmap="Blues")
    figure.colorbar(mesh, ax=distances, shrink=0.7).outline.set_visible(False)
    for axes, name in (
        (owners, "clusters; area shows rows"),
        (distances, "distance to neighbours (U-matrix)"),
    ):
        _draw_borders(axes, model.owners.reshape(model.grid))
        axes.set(xlim=(0, n_across), ylim=(n_down, 0), aspect="equal", xlabel=name)
    if model.size <= len(PALETTE):
        key_below(figure, 5)
    return figure


def _draw_borders(axes: Axes, owners: Codes) -> None:
    upright = [[(x + 1, y), (x + 1, y + 1)] for y, x in np.argwhere(np.diff(owners, axis=1))]
    level = [[(x, y + 1), (x + 1, y + 1)] for y, x in np.argwhere(np.diff(owners, axis=0))]
    axes.add_collection(LineCollection(upright + level, colors=INK, linewidths=0.9))


def _colour(cluster: int | None) -> str:
    return MUTED if cluster is None else numbered_colour(cluster)
