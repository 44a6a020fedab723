"""A forest that labels invented rows, so that a small table can teach a tree as a large one would."""

from dataclasses import dataclass, replace

import numpy as np

from clearwood.core.arrays import Floats, Indices
from clearwood.core.threads import parallel_map, thread_limit
from clearwood.table.dataset import Dataset
from clearwood.table.table import Table
from clearwood.trees.default.copies import Distinct
from clearwood.trees.default.invention import invent_rows
from clearwood.trees.grower import Growth, grow
from clearwood.trees.nodes import MEAN
from clearwood.trees.walking import descend, router_of

N_TREES = 24
IN_BAG = 0.8
COLUMN_SHARE = 0.3
# A row of the lesson weighs this much, so that its share of each class is a whole number.
ROW_WEIGHT = 8
# The forest must beat guessing by this many standard errors on rows that it has not seen.
LEAST_EVIDENCE = 2.3
# How many rows are invented for the lesson, as a multiple of the real ones and within limits.
INVENTED_PER_ROW, FEWEST_INVENTED, MOST_INVENTED = 12, 1500, 3000


@dataclass(frozen=True)
class Lesson:
    """Real and invented rows with the forest's answers, and more invented rows for an `exam`.

    `soft` has each row once for each class that it may be in, weighted by the probability. `sharp`
    has it once, with its best answer, weighted by how much better that is than the next.
    """

    soft: Dataset
    sharp: Dataset
    exam: Dataset


def prepare_lesson(distinct: Distinct, growth: Growth, random: np.random.Generator) -> Lesson | None:
    """None if the forest finds nothing to teach."""
    data = distinct.data
    n_real, n_taught = len(data), int(np.clip(INVENTED_PER_ROW * len(data), FEWEST_INVENTED, MOST_INVENTED))
    sources = np.r_[_spread(distinct, n_taught), _spread(distinct, n_taught // 2)]
    cells = np.vstack([data.table.matrix(), invent_rows(data, sources, random)])
    table = replace(Table.of(data.schema.columns, cells), schema=data.schema)
    truth = np.eye(data.n_classes)[data.y] if data.n_classes else data.y[:, None]
    votes, unseen_votes, unseen_weights = _consult_forest(distinct, table, growth, random)
    usual = np.average(truth, axis=0, weights=data.weights)
    trust = _trust(truth - usual, unseen_votes - usual, unseen_weights)
    if not trust:
        return None
    votes = usual + trust * (votes - usual)
    votes[:n_real] = truth
    weights = np.full(len(table), float(ROW_WEIGHT))
    weights[:n_real] *= data.weights / data.weights.mean()
    everything = Dataset(data.signature, table, np.empty(0), weights)
    taught, examined = np.arange(n_real + n_taught), np.arange(n_real + n_taught, len(table))
    soft, exam = (_soft(everything.subset(rows), votes[rows], random) for rows in (taught, examined))
    return Lesson(soft, _sharp(everything.subset(taught), votes[taught]) if data.n_classes else soft, exam)


def _spread(distinct: Distinct, count: int) -> Indices:
    """Row numbers, each as often as its weight deserves."""
    ends = np.cumsum(distinct.data.weights)
    return ends.searchsorted((np.arange(count) + 0.5) * ends[-1] / count)


def _consult_forest(
    distinct: Distinct, table: Table, growth: Growth, random: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """The mean vote for each row of the table; and for real rows, the vote and weight when left out."""
    data, units = distinct.data, distinct.units
    n_columns = len(data.schema)
    member = replace(
        growth,
        max_depth=None,
        directions=None,
        min_leaf=distinct.copies * max(len(data) // 2000, 0 if data.n_classes else 2),
        max_features=max(round(n_columns * COLUMN_SHARE), round(n_columns**0.5)) if n_columns < 200 else 80,
        exact=False,
        min_score=-np.inf,
    )
    in_bag = random.binomial(units, IN_BAG, (N_TREES, len(data)))
    in_bag[~in_bag.any(axis=1)] = units

    def vote(tree: int) -> Floats:
        nodes = grow(
            data.reweighted(data.weights * in_bag[tree] / units), replace(member, seed=growth.seed + tree)
        )
        totals = nodes.totals + 1e-300
        values = totals / totals.sum(axis=1, keepdims=True) if data.n_classes else totals[:, [MEAN]]
        return values.take(descend(router_of(nodes, data.schema), table), axis=0)

    with thread_limit(1 if data.whole.storage.size < 5000 else None):
        votes = np.array(parallel_map(vote, range(N_TREES)))
    left_out = units - in_bag
    unseen = (
        np.einsum("tr,trc->rc", left_out, votes[:, : len(data)])
        / np.maximum(left_out.sum(axis=0), 1)[:, None]
    )
    return votes.mean(axis=0), unseen, units * left_out.any(axis=0)


def _trust(truth: Floats, votes: Floats, weights: Floats) -> float:
    """How far the truth follows the votes on unseen rows, both centred; 0 if that could be luck."""
    agreement = (truth * votes).sum(axis=1)
    spread = weights @ (votes**2).sum(axis=1)
    luck = np.sqrt(
        np.trace((truth.T * weights) @ truth @ ((votes.T * weights) @ votes)) / max(weights.sum(), 1)
    )
    if weights @ agreement <= LEAST_EVIDENCE * luck:
        return 0.0
    return min(float(weights @ agreement / spread), 1.0)


def _soft(data: Dataset, votes: Floats, random: np.random.Generator) -> Dataset:
    if not data.n_classes:
        return replace(data, y=votes[:, 0].copy())
    # Rounding at a random offset keeps the share of a rare class right on average.
    ends = np.floor(
        np.cumsum(votes, axis=1) * data.weights[:, None] + random.uniform(0.01, 0.99, (len(data), 1))
    )
    shares = np.diff(ends, axis=1, prepend=0)
    rows, classes = np.nonzero(shares)
    assert data.rows is not None
    return replace(data, rows=data.rows[rows], y=classes.astype(np.int32), weights=shares[rows, classes])


def _sharp(data: Dataset, votes: Floats) -> Dataset:
    costs = data.target.costs
    risks = -votes if costs is None else votes @ np.array(costs)
    best, second = np.partition(risks, 1, axis=1)[:, :2].T
    margin = (second - best) / ((second - best).max() or 1.0)
    return replace(
        data, y=risks.argmin(axis=1).astype(np.int32), weights=np.ceil(margin * data.weights + 1e-9)
    )
