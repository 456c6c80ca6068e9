"""MurmurHash3 as scikit-learn's `FeatureHasher` computes it, for text in UTF-32.

The hash takes four bytes at a step, which is one character. So a hash can be carried on from a
word to the pair that the word begins, and no feature is ever built as a string.
"""

import numpy as np
from sklearn.utils import murmurhash3_32

from spamweir.compiled import kernel

BUCKET_BITS = 20
N_BUCKETS = 2**BUCKET_BITS
ENCODING = "utf-32-le"
EMPTY = np.uint32(0)  # the state before the first character: scikit-learn's seed

State = np.uint32


def bucket_of(feature: str) -> int:
    """The bucket of a feature that is spelled out. For tables that kernels read."""
    return int(abs(murmurhash3_32(feature.encode(ENCODING))) % N_BUCKETS)


@kernel
def absorb(state: State, code: int) -> State:
    """The state after one more character."""
    return mix(state, scramble(code))


@kernel
def scramble(code: int) -> State:
    """The half of `absorb` that is the same for every feature that holds the character."""
    return np.uint32(_rotate(np.uint32(code * 0xCC9E2D51), 15) * 0x1B873593)


@kernel
def mix(state: State, scrambled: State) -> State:
    return np.uint32(_rotate(np.uint32(state ^ scrambled), 13) * 5 + 0xE6546B64)


@kernel
def bucket_for(state: State, characters: int) -> int:
    """The bucket of the feature whose `characters` led to this state."""
    mixed = np.uint32(state ^ 4 * characters)
    mixed = np.uint32((mixed ^ mixed >> 16) * 0x85EBCA6B)
    mixed = np.uint32((mixed ^ mixed >> 13) * 0xC2B2AE35)
    return int(abs(np.int32(mixed ^ mixed >> 16)) & N_BUCKETS - 1)


@kernel
def _rotate(value: State, bits: int) -> State:
    return np.uint32(value << bits | value >> 32 - bits)
