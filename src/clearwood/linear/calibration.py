"""Probabilities for methods whose scores are not log-odds."""

import numpy as np

from clearwood.core.arrays import Codes, Floats
from clearwood.core.softmax import probabilities_of

MAX_STEPS = 30


def fit_sharpness(totals: Floats, y: Codes, weights: Floats) -> float:
    """The factor that makes the softmax of the totals likeliest, to three digits. It changes no answer.

    As in Platt's method, the labels count as slightly uncertain, so separable rows give a finite factor.
    """
    by_class = np.hstack([np.zeros_like(totals), totals]) if totals.shape[1] == 1 else totals
    by_class = by_class - by_class.mean(axis=1, keepdims=True)
    size = float(np.abs(by_class).mean())
    if not size:
        return 1.0
    by_class /= size
    certainty = weights.sum() / (weights.sum() + by_class.shape[1] ** 2)
    wanted = certainty * weights @ by_class[np.arange(len(y)), y]
    # The expected total rises with the factor ever more slowly, so Newton's steps approach from below.
    factor = 0.0
    for _ in range(MAX_STEPS):
        terms = probabilities_of(by_class * factor) * by_class
        expected = terms @ np.ones(terms.shape[1])
        variance = weights @ (np.einsum("ij,ij->i", terms, by_class) - expected**2)
        step = (wanted - weights @ expected) / variance
        if not step > 1e-3 * factor:
            break
        factor += step
    return float(f"{max(factor, 1e-3) / size:.3g}")
