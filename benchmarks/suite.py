"""Score a learner over the suite beside a peer: `python -m benchmarks.suite tree max_leaf_nodes=8`."""

import argparse
import time

import numpy as np
import pandas as pd

from benchmarks.tables import SUITE, suite_folds, suite_names, suite_table
from clearwood.core.names import learner_class
from clearwood.core.settings import settings_of
from clearwood.core.threads import parallel_map

DEFAULT_PEERS = {"classification": "c50_tree", "regression": "weka_reptree"}


def score_set(learner, name):
    """Accuracy or R² over the pooled out-of-fold predictions, with the mean size of the folds' models."""
    data, folds = learner.prepare(*suite_table(name)), suite_folds(name)
    scores = np.empty((len(data), data.n_classes) if data.n_classes else len(data))

    def run_fold(fold):
        model = learner.fit(data.subset(np.flatnonzero(folds != fold)))
        scores[folds == fold] = model.scores(data.table.take(folds == fold))
        return getattr(model, "size", np.nan), getattr(model, "n_conditions", np.nan)

    started = time.perf_counter()
    size, conditions = np.mean(parallel_map(run_fold, np.unique(folds)), axis=0)
    result = {
        "rows": len(data),
        "size": size,
        "conditions": conditions,
        "seconds": time.perf_counter() - started,
    }
    if not data.n_classes:
        return {"score": 1 - np.mean((scores - data.y) ** 2) / data.y.var(), **result}
    brier = ((scores - np.eye(data.n_classes)[data.y]) ** 2).sum(axis=1).mean()
    return {"score": np.mean(scores.argmax(axis=1) == data.y), **result, "brier": brier}


def beside_peer(results, peer):
    peers = pd.read_csv(SUITE / "peers.csv").query("system == @peer").set_index("dataset")
    table = results.join(peers[["score", "size", "conditions"]].add_prefix("peer_"))
    if peer == "c50_tree":
        table["peer_brier"] = pd.read_csv(SUITE / "c50_brier.csv").set_index("dataset").brier
    table = table.dropna(axis=1, how="all")
    table["lead"] = table.score - table.peer_score
    sizes = [column for column in table if column.endswith(("size", "conditions"))]
    overall = table.mean()
    overall[sizes] = np.exp(np.log(table[sizes].clip(lower=1)).mean())
    table.loc["mean (geometric for sizes)"] = overall
    return table


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    parser.add_argument("learner")
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE")
    parser.add_argument("--task", choices=DEFAULT_PEERS, default="classification")
    parser.add_argument("--peer", help="A system of peers.csv.")
    parser.add_argument("--sets", help="Some of the sets, with commas between.")
    options = parser.parse_intermixed_args()
    owner = learner_class(options.learner, options.task)
    declared = {setting.name: setting for setting in settings_of(owner)}
    given = dict(pair.split("=", 1) for pair in options.settings)
    learner = owner(**{name: declared[name].from_text(text) for name, text in given.items()})
    names = options.sets.split(",") if options.sets else suite_names(options.task)
    results = pd.DataFrame({name: score_set(learner, name) for name in names}).T
    table = beside_peer(results, options.peer or DEFAULT_PEERS[options.task])
    print(
        table.round(4)
        .round(dict.fromkeys(["size", "peer_size", "conditions", "peer_conditions"], 1))
        .to_string()
    )


if __name__ == "__main__":
    main()
