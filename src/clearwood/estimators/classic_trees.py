from clearwood.estimators.base import Classifier, settings_from
from clearwood.trees.classic.presets import C45


class C45Classifier(Classifier):
    __init__ = settings_from(C45)
