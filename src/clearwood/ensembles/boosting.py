"""AdaBoost.M1 (Freund and Schapire), and SAMME (Zhu, Zou, Rosset and Hastie) for many classes."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from clearwood.core.arrays import Codes, Flags, Floats, Indices
from clearwood.core.kernel import kernel
from clearwood.core.progress import progress
from clearwood.core.settings import setting
from clearwood.ensembles.boosted import BoostedModel
from clearwood.model.members import SEEDS, fit_member, member_learner, for_members
from clearwood.ensembles.stumps import BoostedStumpsModel, is_stump
from clearwood.ensembles.weak_trees import BoostingTree, Stump
from clearwood.model.base import Model
from clearwood.model.learner import Classification, Learner
from clearwood.model.wording import percent
from clearwood.model.working import Working
from clearwood.table.dataset import Dataset
from clearwood.trees.learners import ClassificationTree

# Reweighting leaves the last member exactly at chance, and rounding must not make it look better.
CHANCE_TOLERANCE = 1e-9


class Round(NamedTuple):
    member: Model
    error: float
    vote: float
    training_error: float


@dataclass(frozen=True, kw_only=True)
class AdaBoost(Classification):
    """Members fitted in turn, each with more weight on the rows that the one before got wrong."""

    estimator: str | Learner | None = setting(
        None, "The member: stump, a learner's name or an estimator. By default, a tree made for boosting."
    )
    n_estimators: int = setting(50, "The most rounds.", at_least=1)
    max_depth: int | None = setting(None, "The depth of each member tree; 1 gives stumps.", at_least=1)
    learning_rate: float = setting(1.0, "A factor on every vote.", above=0, at_most=100)
    algorithm: Literal["SAMME", "M1"] = setting(
        "SAMME", "M1 needs each member to get half the weight right; SAMME only to beat chance."
    )

    def learn(self, data: Dataset, working: Working | None) -> BoostedModel:
        trained = np.bincount(data.y, minlength=data.n_classes) > 0
        n_rivals = max(int(trained.sum()) - 1, 1) if self.algorithm == "SAMME" else 1
        rounds, ending = self._boost(for_members(data), n_rivals, working)
        members, errors, votes, training_errors = zip(*rounds, strict=True)
        if working and ending:
            working.add("End", outcome=ending)
        model_class = BoostedStumpsModel if all(map(is_stump, members)) else BoostedModel
        return model_class(
            signature=data.signature,
            notes=(ending,) if ending else (),
            members=members,
            votes=np.array(votes),
            errors=np.array(errors),
            training_errors=np.array(training_errors),
            trained=trained,
        )

    def _boost(self, data: Dataset, n_rivals: int, working: Working | None) -> tuple[list[Round], str]:
        """The rounds, and why they ended early if they did."""
        learner, random = self._member(data), self.random()
        weights, total = data.weights, data.weights.sum()
        poll = Poll(data)
        rounds: list[Round] = []
        with progress("Boosting", self.n_estimators) as bar:
            for number in range(1, self.n_estimators + 1):
                member = fit_member(learner, data.reweighted(weights), random.integers(SEEDS))
                answers = member.answers(data.table)
                wrong = answers != data.y
                error = float((weights * wrong).sum() / total)
                if error >= n_rivals / (n_rivals + 1) - CHANCE_TOLERANCE:
                    return rounds or [Round(member, error, 1.0, error)], _too_weak(number, error, n_rivals)
                if error == 0:
                    vote = _deciding_vote(rounds, total, n_rivals)
                    ending = (
                        f"Boosting ended at round {number}, whose member gets every row right and so decides."
                    )
                    return [*rounds, Round(member, 0.0, vote, poll.add(answers, vote))], ending
                vote = self.learning_rate * (math.log1p(-error) - math.log(error) + math.log(n_rivals))
                rounds.append(Round(member, error, vote, poll.add(answers, vote)))
                weights = weights * np.array([math.exp(-vote), 1.0]).take(wrong)
                weights *= total / weights.sum()
                if working:
                    _record(working, rounds, wrong, weights / total)
                bar.advance()
        return rounds, ""

    def _member(self, data: Dataset) -> Learner:
        if self.estimator == "stump":
            return member_learner(Stump(), data, max_depth=None if self.max_depth == 1 else self.max_depth)
        given = BoostingTree() if self.estimator is None else self.estimator
        learner = member_learner(given, data, max_depth=self.max_depth)
        if learner == BoostingTree(max_depth=1):
            return Stump()
        if isinstance(learner, ClassificationTree) and learner.max_depth == 1:
            # One test leaves nothing to search for, and pruning it away would end the boosting.
            return replace(learner, search="greedy", prune=None if learner.prune == "auto" else learner.prune)
        return learner


class Poll:
    """The votes so far on each training row, and its leading class. The first class wins a tie."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.totals = np.zeros((len(data), data.n_classes))
        self.leaders = np.zeros(len(data), np.int64)

    def add(self, answers: Indices, vote: float) -> float:
        """Count one more member, and return the training error."""
        answers = np.require(answers, np.int64, "CW")
        y, weights = (np.require(array, requirements="CW") for array in (self.data.y, self.data.weights))
        return _count_vote(answers, vote, y, weights, self.totals, self.leaders)


@kernel
def _count_vote(
    answers: Indices, vote: float, y: Codes, weights: Floats, totals: Floats, leaders: Indices
) -> float:
    wrong = whole = 0.0
    for row in range(len(answers)):
        answer, leader = np.uint64(answers[row]), np.uint64(leaders[row])
        totals[row, answer] += vote
        lead = totals[row, answer] - totals[row, leader]
        leaders[row] += ((lead > 0) | ((lead == 0) & (answer < leader))) * (answers[row] - leaders[row])
        wrong += weights[row] * (leaders[row] != y[row])
        whole += weights[row]
    return wrong / whole


def _deciding_vote(earlier: list[Round], total: float, n_rivals: int) -> float:
    """In place of a perfect member's infinite vote: all the others, plus its vote if half a row were wrong."""
    return sum(one.vote for one in earlier) + math.log(n_rivals * (2 * total + 1))


def _too_weak(number: int, error: float, n_rivals: int) -> str:
    cause = f"error of {percent(error)} is not below {percent(n_rivals / (n_rivals + 1))}"
    outcome = "It is left out." if number > 1 else "It stands alone; try a stronger member."
    return f"Boosting ended at round {number}, whose member's {cause}. {outcome}"


def _record(working: Working, rounds: list[Round], wrong: Flags, shares: Floats) -> None:
    last = rounds[-1]
    groups = [
        (name, int(rows.sum()), shares[rows].sum(), shares[rows].mean())
        for name, rows in (("right", ~wrong), ("wrong", wrong))
    ]
    outcome = f"Error {last.error:.4f}, vote {last.vote:.4f}; training error {percent(last.training_error)}."
    working.add(f"Round {len(rounds)}", ["rows", "count", "new weight", "mean new weight"], groups, outcome)
