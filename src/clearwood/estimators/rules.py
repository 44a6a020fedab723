from clearwood.estimators.base import Classifier, settings_from
from clearwood.rules.learner import RuleSet
from clearwood.rules.lists.learner import DecisionList
from clearwood.rules.post_pruning import C45Rules


class RuleSetClassifier(Classifier):
    __init__ = settings_from(RuleSet)


class C45RulesClassifier(Classifier):
    __init__ = settings_from(C45Rules)


class DecisionListClassifier(Classifier):
    __init__ = settings_from(DecisionList)
