"""What every learner of clusters shares: its settings, choosing the count, and the common fields."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from clearwood.clusters.description import Sample
from clearwood.clusters.profiles import Profiles
from clearwood.clusters.silhouette import SILHOUETTE_ROWS, CountCurve, try_counts
from clearwood.core.arrays import Array, Codes, Floats, Indices
from clearwood.core.errors import DataError
from clearwood.core.settings import setting
from clearwood.model.learner import Learner
from clearwood.model.wording import counted
from clearwood.table.dataset import Dataset
from clearwood.table.encoding import Encoding
from clearwood.table.table import Table


def count_setting() -> Any:
    """`n_clusters`. A learner declares it again as its first field, so that it may be given without its name."""
    return setting(None, "The number of clusters; by default the silhouette chooses.", at_least=1)


@dataclass(frozen=True, kw_only=True)
class Clustering(Learner):
    """A learner of clusters. Its `learn` ends with `SomeClusterModel(**self.findings(...), ...)`."""

    n_clusters: int | None = count_setting()
    max_clusters: int = setting(20, "The most clusters to try when choosing their number.", at_least=2)
    scale: Literal["standard", "range"] | None = setting(
        "standard", "How numbers are made comparable; None leaves them as they are."
    )

    def prepare(self, X: Any, y: Any = None, weights: Any = None) -> Dataset:
        """Clusters are found without the answer, so a target that the table declares is set aside."""
        if not isinstance(X, Table) or X.target is None or X.target in X.ignored:
            return super().prepare(X, None, weights)
        data = super().prepare(replace(X, ignored=(*X.ignored, X.target)), None, weights)
        set_aside = data.signature.set_aside | {X.target: "the target"}
        return replace(data, signature=replace(data.signature, set_aside=set_aside))

    def encoding_for(self, data: Dataset) -> Encoding:
        return Encoding.learn(data.table, data.weights, scale=self.scale)

    def require_rows(self, data: Dataset, n_clusters: int | None) -> None:
        if n_clusters is not None and n_clusters > len(data):
            raise DataError(
                f"Cannot find {n_clusters:,} clusters in {counted(len(data), 'row')} (n_samples={len(data)}). "
                "Ask for fewer."
            )

    def trial_rows(self, data: Dataset) -> Indices:
        """The rows on which to choose the number of clusters, in rising order."""
        return np.sort(self.random().choice(len(data), min(len(data), SILHOUETTE_ROWS), replace=False))

    def try_counts(
        self, labels_for: Callable[[int], Array], distances: Floats, weights: Floats
    ) -> CountCurve:
        """Score each count. All three arguments concern only the `trial_rows`."""
        return try_counts(labels_for, distances, weights, self.max_clusters)

    def findings(
        self, data: Dataset, encoding: Encoding, labels: Array, curve: CountCurve | None = None
    ) -> dict[str, Any]:
        """The fields that all models of clusters have. Every label from 0 to the largest must be in use."""
        labels = labels.astype(np.int32, copy=False)
        n_found, notes = int(labels.max()) + 1, []
        if self.n_clusters is not None and n_found < self.n_clusters:
            notes.append(
                f"Found only {counted(n_found, 'cluster')} of the {self.n_clusters:,} asked for: "
                "there are too few distinct rows for more."
            )
        if curve is not None and curve.best == self.max_clusters:
            notes.append("The best number of clusters is the largest tried. Raise max_clusters to try more.")
        return {
            "signature": data.signature,
            "notes": tuple(notes),
            "encoding": encoding,
            "profiles": Profiles.of(data.table, data.weights, labels, n_found),
            "curve": curve,
            "labels": labels,
            "sample": Sample.draw(data, labels, n_found, self.random()),
        }


def by_size(labels: Array, weights: Floats) -> tuple[Codes, Indices]:
    """Labels renumbered from the heaviest cluster down, and the old number of each cluster in use."""
    sizes = np.bincount(labels, weights)
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order).astype(np.int32)[labels], order[: np.count_nonzero(sizes)]
