"""The scikit-learn contract for learners of clusters."""

import warnings
from typing import Any, Self

from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from clearwood.estimators.base import Estimator
from clearwood.table.libraries import is_dask_frame, is_partitioned


class Clusterer(ClusterMixin, Estimator):
    n_clusters: int | None

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the clusters in any table. `y` is ignored, and rows of weight 0 are assigned as new rows."""
        if is_partitioned(X):
            super().fit(X, None, sample_weight)
            # A frame's labels are lazy. A folder's might not fit in memory, so they wait for `predict`.
            self.labels_ = self.model_.predict(X) if is_dask_frame(X) else None
        else:
            learner = self.to_learner()
            data = self._prepare(learner, X, None, sample_weight)
            self._adopt(learner.fit(data))
            self.labels_ = self.model_.training_labels(X, data.kept)
        self.n_clusters_ = self.model_.size
        if self.n_clusters is not None and self.n_clusters_ < self.n_clusters:
            warnings.warn(" ".join(self.model_.notes), ConvergenceWarning, stacklevel=2)
        return self
