"""Itemsets and rules beside mlxtend, from a frame of flags to a frame of rules."""

import numpy as np
import pandas as pd

import clearwood
from benchmarks.harness import race
from benchmarks.tables import flights


def shopping(n_rows, n_items):
    """Baskets of a few popular items and two of 200 bundles, each item of which is usually bought."""
    random = np.random.default_rng(0)
    flags = random.random((n_rows, n_items), np.float32) < 0.6 / np.arange(2, n_items + 2)
    bundles = random.integers(n_items, size=(200, 4))
    bought = bundles[random.integers(200, size=(n_rows, 2))].reshape(n_rows, -1)
    flags[np.arange(n_rows)[:, None], bought] |= random.random(bought.shape) < 0.85
    return pd.DataFrame(flags, columns=[f"item {item}" for item in range(n_items)])


def mine(title, frame, min_support, methods=("apriori", "fpgrowth"), min_confidence=0.6):
    from mlxtend import frequent_patterns

    found = {}

    def ours():
        settings = {"min_support": min_support, "min_confidence": min_confidence}
        found["ours"] = clearwood.associate(frame, **settings).to_pandas()

    def theirs(method):
        itemsets = getattr(frequent_patterns, method)(frame, min_support, use_colnames=True)
        # Its confidence is a ratio of rounded shares, which can fall just short of a threshold that is met.
        found["theirs"] = frequent_patterns.association_rules(itemsets, min_threshold=min_confidence - 1e-12)

    race(title, ours, {f"mlxtend {method}": lambda method=method: theirs(method) for method in methods})
    own, peer = (
        {*zip(*(map(frozenset, found[who].iloc[:, side]) for side in (0, 1)), strict=True)} for who in found
    )
    print(f"  {len(own):,} rules; {len(own ^ peer)} differ")


def time_rules():
    mine("1000 baskets of 30 items", shopping(1000, 30), 0.02)
    mine("10000 baskets of 170 items", shopping(10_000, 170), 0.005)
    # Its apriori would need over 10 GB here.
    mine("100000 baskets of 500 items", shopping(100_000, 500), 0.002, ["fpgrowth"])
    mine(
        "flights, as flags",
        pd.get_dummies(flights()[0][["month", "carrier", "origin", "dest"]].astype(str)),
        0.01,
    )
    digits = pd.DataFrame(clearwood.example("digits").drop("target").matrix() > 8).add_prefix("pixel ")
    mine("digits, as flags", digits, 0.15)
