from clearwood.estimators.base import Classifier, Regressor, settings_from
from clearwood.trees.learners import ClassificationTree, RegressionTree


class TreeClassifier(Classifier):
    __init__ = settings_from(ClassificationTree)


class TreeRegressor(Regressor):
    __init__ = settings_from(RegressionTree)
