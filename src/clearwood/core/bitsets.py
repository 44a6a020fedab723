"""Sets of rows as bits, 64 to a word: row `i` is bit `i % 64` of word `i // 64`."""

import numpy as np
from numpy.typing import NDArray

from clearwood.core.arrays import Flags, Indices
from clearwood.core.kernel import inner

Bits = NDArray[np.uint64]


def word_count(n_rows: int) -> int:
    return (n_rows + 63) // 64


def pack(flags: Flags) -> Bits:
    """Flags as words, along the last axis. The spare bits of the last word are 0."""
    octets = np.zeros((*flags.shape[:-1], 8 * word_count(flags.shape[-1])), np.uint8)
    octets[..., : (flags.shape[-1] + 7) // 8] = np.packbits(flags, axis=-1, bitorder="little")
    return octets.view("<u8").astype(np.uint64, copy=False)


def unpack(bits: Bits, n_rows: int) -> Flags:
    octets = np.ascontiguousarray(bits, "<u8").view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n_rows, bitorder="little").view(np.bool_)


def count(bits: Bits) -> Indices:
    """The rows in each set, along the last axis. Kernels use `count_both`."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


@inner(inline=True)
def popcount(word: np.uint64) -> np.int64:
    """The bits set in a uint64. LLVM turns this pattern into one instruction where the CPU has it."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return np.int64(np.multiply(word, np.uint64(0x0101010101010101)) >> np.uint64(56))


@inner(inline=True)
def lowest_bit(word: np.uint64) -> np.int64:
    """The position of the lowest bit set in a word that is not 0. `word & (word - 1)` clears it."""
    return popcount(~word & (word - np.uint64(1)))


@inner(inline=True)
def count_both(first: Bits, second: Bits) -> np.int64:
    """The rows that are in both sets."""
    total = np.int64(0)
    for index in range(len(first)):
        total += popcount(first[index] & second[index])
    return total


@inner(inline=True)
def intersect(first: Bits, second: Bits, out: Bits) -> np.int64:
    """Put the rows that are in both sets in `out`, and count them."""
    total = np.int64(0)
    for index in range(len(first)):
        word = first[index] & second[index]
        out[index] = word
        total += popcount(word)
    return total
