"""Messages as rows of hashed, binary features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spamweir.compiled import kernel
from spamweir.features.buffers import MOST_SLOTS, Desks, own_desks
from spamweir.features.tokens import MEASURES, NO_BUCKET, read
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs, code_points

FEATURES_VERSION = 2  # goes up whenever a text's buckets change

Bounds = NDArray[np.int64]  # item i of a batch runs from bounds[i] to bounds[i + 1]
Buckets = NDArray[np.int32]


@dataclass(frozen=True)
class Counts:
    """The weighted sum of some rows: `values[i]` in `buckets[i]`, from `weight` in all."""

    buckets: Buckets
    values: NDArray[np.float64]
    weight: float


@dataclass(frozen=True)
class Rows:
    """A batch of messages, ready for the kernels.

    It holds code points, not buckets, because the part that decides a score depends on the model.
    """

    codes: Codes
    bounds: Bounds

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def codes_of(self, row: int) -> Codes:
        return self.codes[self.bounds[row] : self.bounds[row + 1]]

    @cached_property
    def sparse(self) -> tuple[Buckets, Bounds]:
        """Every row's distinct buckets, end to end, and the bounds of each row among them."""
        return _list_buckets(GLYPH_TABLE, self.codes, self.bounds, own_desks())

    def buckets(self, row: int) -> Buckets:
        buckets, bounds = self.sparse
        return buckets[bounds[row] : bounds[row + 1]]

    def wording(self, row: int) -> Buckets:
        """The buckets without the measures, which unrelated messages of one length share."""
        return self.buckets(row)[:-MEASURES]

    def summed(self, weights: ArrayLike) -> Counts:
        """The sum of the rows, each times its weight."""
        by_row = np.asarray(weights, np.float64)
        listed, bounds = self.sparse
        buckets, where = np.unique(listed, return_inverse=True)
        values = np.bincount(where, np.repeat(by_row, np.diff(bounds)), len(buckets))
        return Counts(buckets[values != 0], values[values != 0], float(by_row.sum()))


def featurise(texts: Sequence[str]) -> Rows:
    """The rows of `texts`, which take four bytes a character."""
    bounds = np.zeros(len(texts) + 1, np.int64)
    np.add.accumulate(np.fromiter(map(len, texts), np.int64, len(texts)), out=bounds[1:])
    return Rows(code_points("".join(texts)), bounds)


@kernel
def _list_buckets(
    table: Glyphs, codes: Codes, bounds: Bounds, desks: Desks
) -> tuple[Buckets, Bounds]:
    desk, size = desks[0], 0
    listed, ends = np.empty(MOST_SLOTS, np.int32), np.zeros(len(bounds), np.int64)
    for row in range(len(bounds) - 1):
        end = read(table, codes[bounds[row] : bounds[row + 1]], desk).end
        if size + end > len(listed):
            listed = np.concatenate((listed, listed))
        for slot in range(end):
            listed[size] = desk.buckets[slot]
            size += desk.buckets[slot] != NO_BUCKET
        ends[row + 1] = size
    return listed[:size].copy(), ends
