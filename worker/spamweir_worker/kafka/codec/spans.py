"""Many byte strings in one buffer, so that kernels handle them with no Python for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]
Column = tuple[Bytes, Ints, Ints]

NULL = -1
"""The length of a missing key or value, here as on the wire."""


@dataclass(frozen=True, slots=True)
class Spans:
    buffer: bytes
    starts: Ints
    lengths: Ints

    @classmethod
    def of(cls, items: Sequence[bytes | None]) -> Self:
        lengths = np.array([NULL if item is None else len(item) for item in items], np.int64)
        return cls.packed(b"".join(filter(None, items)), lengths)

    @classmethod
    def packed(cls, buffer: bytes, lengths: Ints) -> Self:
        sizes = np.maximum(lengths, 0)
        return cls(buffer, np.cumsum(sizes) - sizes, lengths)

    @classmethod
    def of_lines(cls, lines: bytes) -> Self:
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        lengths = np.diff(ends, prepend=-1) - 1
        return cls(lines, ends - lengths, lengths)

    @property
    def sizes(self) -> Ints:
        """The lengths, with 0 for a null."""
        return np.maximum(self.lengths, 0)

    @property
    def column(self) -> Column:
        """The form that kernels take."""
        return np.frombuffer(self.buffer, np.uint8), self.starts, self.lengths

    def __getitem__(self, rows: Ints | Mask) -> "Spans":
        return Spans(self.buffer, self.starts[rows], self.lengths[rows])

    def tolist(self) -> list[bytes | None]:
        buffer = self.buffer
        bounds = zip(self.starts.data, (self.starts + self.lengths).data, strict=True)
        items: list[bytes | None] = [buffer[start:end] for start, end in bounds]
        for row in np.flatnonzero(self.lengths == NULL).tolist():
            items[row] = None
        return items


@kernel
def copy_bytes(source: Bytes, start: int, length: int, out: Bytes, at: int) -> int:
    """Copy into `out` and return the position after the copy. A null copies nothing."""
    length = max(length, 0)
    piece, target = source[start : start + length], out[at : at + length]
    for index in range(length):  # Several times as fast as Numba's slice assignment.
        target[index] = piece[index]
    return at + length
