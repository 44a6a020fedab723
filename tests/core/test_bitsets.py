import numpy as np
import pytest

from clearwood.core import bitsets
from clearwood.core.bitsets import count_both, intersect, lowest_bit
from clearwood.core.kernel import kernel


@kernel
def compiled(first, second, out):
    return count_both(first, second), intersect(first, second, out)


@pytest.mark.parametrize("n_rows", [0, 1, 63, 64, 65, 1000])
def test_bits_agree_with_flags(n_rows):
    flags = np.random.default_rng(n_rows).random((2, n_rows)) < 0.7
    bits, both = bitsets.pack(flags), flags[0] & flags[1]
    out = np.empty_like(bits[0])
    assert compiled(bits[0], bits[1], out) == (both.sum(), both.sum())
    assert (bitsets.unpack(out, n_rows) == both).all()
    assert (bitsets.count(bits) == flags.sum(axis=1)).all()


def test_lowest_bit_is_the_first_row():
    for row in range(64):
        assert lowest_bit(bitsets.pack(np.arange(64) >= row)[0]) == row
