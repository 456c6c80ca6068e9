"""Sums of buckets that were stored before traditional Chinese was folded.

A lesson keeps its text and is folded anew, but a sample of traffic keeps only its buckets. Left as
it is, it would lack the features that spam lessons now have, and good messages would be blocked.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.features.hashing import EMPTY, N_BUCKETS, absorb, bucket_for
from spamweir.features.tokens import OPENING_MARK
from spamweir.text.chinese import simplified

Buckets = NDArray[np.uint32]
Tallies = NDArray[np.uint8]
Numbers = NDArray[np.int64]

CHARACTERS = [*range(0x4E00, 0xA000), *map(ord, ",.!?:。、")]
# Every pair of a sum's characters is tried, and some are found by collision. With this many
# characters, those add about as many buckets as the sum has.
MOST_CHARACTERS = 1024
CHANCE_MARGIN = 10  # buckets, beyond twice those that collisions explain


def refolded(buckets: Buckets, tallies: Tallies) -> tuple[Buckets, Tallies]:
    """A sum in traditional script gains the simplified words and pairs. Others stay as they are."""
    old, new, words, is_traditional = _tables()
    by_chance = len(buckets) * np.count_nonzero(old != new) / N_BUCKETS
    if np.count_nonzero(is_traditional[buckets]) <= 2 * by_chance + CHANCE_MARGIN:
        return buckets, tallies
    counts = np.zeros(N_BUCKETS, np.uint8)
    counts[buckets] = tallies
    found = np.flatnonzero(counts[words])
    commonest = found[np.argsort(counts[words[found]], kind="stable")[-MOST_CHARACTERS:]]
    counts = _with_simplified(counts, old[commonest], new[commonest])
    buckets = np.flatnonzero(counts > 0).astype(np.uint32)
    return buckets, counts[buckets]


def warm_up() -> None:
    """Compile the kernels, which only a stored sum would call."""
    old, new, _, _ = _tables()
    _with_simplified(np.zeros(N_BUCKETS, np.uint8), old[:1], new[:1])


@cache
def _tables() -> tuple[Numbers, Numbers, Numbers, NDArray[np.bool_]]:
    """Each character, its simplified form and its bucket; and the buckets of those that differ."""
    old, new = np.array(CHARACTERS), np.array([ord(simplified(chr(it))) for it in CHARACTERS])
    words, is_traditional = _word_buckets(old), np.zeros(N_BUCKETS, np.bool_)
    is_traditional[words[old != new]] = True
    return old, new, words, is_traditional


@kernel
def _word_buckets(codes: Numbers) -> Numbers:
    return np.array([bucket_for(absorb(EMPTY, code), 1) for code in codes])


@kernel
def _with_simplified(counts: Tallies, old: Numbers, new: Numbers) -> Tallies:
    more = counts.copy()

    def copy_count(source: int, target: int) -> None:
        more[target] = max(more[target], counts[source])

    # An opening word hashes as a pair with its mark.
    old_seconds, new_seconds = np.append(old, OPENING_MARK), np.append(new, OPENING_MARK)
    for first in range(len(old)):
        was, now = absorb(EMPTY, old[first]), absorb(EMPTY, new[first])
        copy_count(bucket_for(was, 1), bucket_for(now, 1))
        for second in range(len(old_seconds)):
            source = bucket_for(absorb(was, old_seconds[second]), 2)
            copy_count(source, bucket_for(absorb(now, new_seconds[second]), 2))
    return more
