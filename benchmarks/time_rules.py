"""Rule learners beside C5.0's rules and JRip."""

from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import race
from benchmarks.outside_peers import outside_seconds
from benchmarks.tables import awkward_tables, named_table, numbers
from clearwood import C45RulesClassifier, DecisionListClassifier, RuleSetClassifier

LEARNERS = [RuleSetClassifier, DecisionListClassifier, C45RulesClassifier]


def time_adult():
    X, y = named_table("adult")
    peers = outside_seconds(["C5.0 rules", "JRip"], X, y)
    for learner in LEARNERS:
        race(learner.__name__, lambda learner=learner: learner().fit(X, y), peers)


def time_other_tables():
    for name in ("200x10", "credit-g", "letter"):
        X, y = named_table(name)
        race(name, lambda X=X, y=y: RuleSetClassifier().fit(X, y), outside_seconds(["C5.0 rules"], X, y))


def time_awkward_tables():
    for name, X, y in awkward_tables():
        for learner in LEARNERS[:2]:
            race(f"{name}, {learner.__name__}", lambda X=X, y=y, learner=learner: learner().fit(X, y), {})


def time_prediction():
    X, y = numbers(500_000, 20)
    ours = RuleSetClassifier(max_rules=20).fit(X[:10_000], y[:10_000])
    theirs = DecisionTreeClassifier(max_leaf_nodes=ours.model_.n_conditions).fit(X[:10_000], y[:10_000])
    for rows in (X, X[:1]):
        peers = {"scikit-learn's tree": lambda rows=rows: theirs.predict(rows)}
        race(f"{len(rows):,} rows", lambda rows=rows: ours.predict(rows), peers)
