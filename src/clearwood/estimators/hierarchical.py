import numpy as np

from clearwood.clusters.hierarchical.learner import Hierarchical
from clearwood.estimators.base import settings_from
from clearwood.estimators.clusterer import Clusterer
from clearwood.model.base import Model


class HierarchicalClustering(Clusterer):
    __init__ = settings_from(Hierarchical)

    def _adopt(self, model: Model) -> None:
        super()._adopt(model)
        self.linkage_matrix_ = self.model_.linkage_matrix.copy()
        self.children_ = self.linkage_matrix_[:, :2].astype(np.intp)
        self.distances_ = self.linkage_matrix_[:, 2].copy()
        self.n_leaves_ = model.held_rows
