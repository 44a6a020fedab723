from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from clearwood.clusters.kmeans.learner import KMeansClustering
from clearwood.core.arrays import Array, Floats
from clearwood.core.threads import thread_limit
from clearwood.estimators.base import settings_from
from clearwood.estimators.clusterer import Clusterer
from clearwood.table.libraries import is_dask_frame


class KMeans(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Clusterer):
    __init__ = settings_from(KMeansClustering)

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        super().fit(X, y, sample_weight)
        self.inertia_, self.n_iter_ = self.model_.inertia, self.model_.n_iter
        if (
            sample_weight is not None
            and not np.isscalar(sample_weight)
            and getattr(sample_weight, "ndim", True)
        ):
            # The model rescales fractional weights; scikit-learn's inertia takes them as given.
            total = (
                sample_weight.sum().compute() if is_dask_frame(X) else np.asarray(sample_weight, float).sum()
            )
            self.inertia_ *= total / self.model_.profiles.sizes.sum()
        self.cluster_centers_: Array = self.model_.centre_cells()
        self._n_features_out = self.n_clusters_
        return self

    def transform(self, X: Any) -> Floats:
        """Each row's distance from each centre, after scaling."""
        with thread_limit(self.n_jobs):
            table = self._model().conform(X)
            return self.model_.centre_distances(table)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """Minus the inertia of these rows."""
        squares = np.asarray(self.transform(X)).min(axis=1) ** 2
        return -float(np.sum(squares if sample_weight is None else squares * np.asarray(sample_weight)))
