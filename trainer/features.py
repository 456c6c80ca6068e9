"""Texts to rows of hashed, binary features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainer.compiled import kernel

FEATURES_VERSION = 1
N_BUCKETS = 2**20


@dataclass(frozen=True)
class Counts:
    """The weighted sum of some rows: `values[i]` in `buckets[i]`, from `weight` in all."""

    buckets: NDArray[np.int32]
    values: NDArray[np.float64]
    weight: float


@dataclass(frozen=True)
class Rows:
    """Featurised messages."""

    starts: NDArray[np.int64]
    indices: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> "Rows":
        """One message, as a copy that does not keep the batch alive."""
        buckets = self.buckets(row).copy()
        return Rows(np.array([0, len(buckets)]), buckets)

    @staticmethod
    def join(batches: Sequence["Rows"]) -> "Rows":
        sizes = np.concatenate([[0], *(np.diff(rows.starts) for rows in batches)])
        return Rows(np.cumsum(sizes), np.concatenate([rows.indices for rows in batches]))

    def buckets(self, row: int) -> NDArray[np.int32]:
        """The distinct buckets of one message, in no order."""
        return self.indices[self.starts[row] : self.starts[row + 1]]

    def summed(self, weights: ArrayLike) -> Counts:
        """The sum of the rows, each times its weight."""
        by_row = np.asarray(weights, np.float64)
        buckets, where = np.unique(self.indices, return_inverse=True)
        values = np.bincount(where, np.repeat(by_row, np.diff(self.starts)), len(buckets))
        return Counts(buckets[values != 0], values[values != 0], float(by_row.sum()))


def featurise(texts: Sequence[str]) -> Rows:
    """The rows of `texts`."""
    lower = [text.lower() for text in texts]
    ends = np.cumsum([0, *map(len, lower)])
    codes = np.frombuffer("".join(lower).encode("utf-32-le", "surrogatepass"), np.uint32)
    return Rows(*_featurise(codes, ends))


@kernel
def _mix(state: int, code: int) -> int:
    state = ((state ^ code) * 0x2545F491) & 0xFFFFFFFF
    return state ^ (state >> 15)


@kernel
def _featurise(
    codes: NDArray[np.uint32], ends: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    starts = np.zeros(len(ends), np.int64)
    out = np.empty(3 * len(codes) + len(ends), np.int32)
    seen = np.zeros(N_BUCKETS // 8, np.uint8)
    n = 0
    for row in range(len(ends) - 1):
        first = n
        out[n] = _mix(7, int(2 * np.log2(ends[row + 1] - ends[row] + 1))) % N_BUCKETS
        n += 1
        word = previous = a = b = 0
        for i in range(ends[row], ends[row + 1]):
            c = 48 if 48 <= codes[i] <= 57 else int(codes[i])
            out[n] = _mix(_mix(_mix(1, a), b), c) % N_BUCKETS
            n += 1
            a, b = b, c
            if c > 32:
                word = _mix(word + 2, c)
            joins = c == 48 or 97 <= c <= 122 or 0xC0 <= c < 0x2000
            if word and (not joins or i + 1 == ends[row + 1]):
                out[n] = word % N_BUCKETS
                out[n + 1] = _mix(_mix(previous, 3), word) % N_BUCKETS
                n += 2
                previous, word = word, 0
        last, n = n, first
        for bucket in out[first:last]:
            if not seen[bucket >> 3] >> (bucket & 7) & 1:
                seen[bucket >> 3] |= 1 << (bucket & 7)
                out[n] = bucket
                n += 1
        for bucket in out[first:n]:
            seen[bucket >> 3] = 0
        starts[row + 1] = n
    return starts, out[:n].copy()
