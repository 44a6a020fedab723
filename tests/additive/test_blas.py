import numpy as np
from threadpoolctl import threadpool_limits

from clearwood import LinearClassifier
from clearwood.core.blas import blas_threads, thread_pools


def thread_counts():
    return {library["num_threads"] for library in thread_pools().select(user_api="blas").info()}


def test_overlapping_limits_apply_the_lowest_and_then_restore_the_libraries():
    with threadpool_limits(3, "blas"):
        first, second = blas_threads(1), blas_threads(2)
        first.__enter__(), second.__enter__()
        assert thread_counts() <= {1}
        first.__exit__(None, None, None)
        assert thread_counts() <= {2}
        second.__exit__(None, None, None)
        assert thread_counts() <= {3}


def test_a_fit_over_several_spans_is_the_same_on_any_number_of_threads():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(40_000, 20)), random.integers(3, size=40_000)
    assert (
        LinearClassifier(n_jobs=1).fit(X, y).loss_curve_ == LinearClassifier(n_jobs=3).fit(X, y).loss_curve_
    )
