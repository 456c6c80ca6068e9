"""The HashingVectorizer: messages in, the rows that they are learned as out."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import HashingVectorizer

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, TextBatch
from spamweir.features.buffers import MAX_SLOTS, BufferPair, thread_buffers
from spamweir.features.hashing import ENCODING, N_BUCKETS
from spamweir.features.sources import NO_MARK, source_of
from spamweir.features.tokens import NO_BUCKET, extract_features, spell_measure
from spamweir.messages import MessagesLike
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs, folded_of, typed_of

Buckets = NDArray[np.int32]


class Feature(bytes):
    """A feature as it is hashed, which is in UTF-32. It prints as the text that it is."""

    def __str__(self) -> str:
        return self.decode(ENCODING)

    def __repr__(self) -> str:
        return f"Feature({str(self)!r})"


class FoldingVectorizer(HashingVectorizer):  # type: ignore[misc]
    """A stock `HashingVectorizer` with these settings and this analyzer gives the same matrix.

    `transform` gets there in one kernel, which never builds a feature as a string.
    """

    def __init__(self) -> None:
        super().__init__(n_features=N_BUCKETS, alternate_sign=False, binary=True, norm=None)

    def build_analyzer(self) -> Callable[[str], list[Feature]]:
        return _analyze

    def transform(self, X: MessagesLike) -> csr_matrix:
        """Binary rows, each with its indices in the tokeniser's order: the measures come last."""
        batch = TextBatch.of(X)
        buckets, bounds = _list_buckets(GLYPH_TABLE, batch.codes, batch.bounds, thread_buffers())
        return csr_matrix((np.ones(len(buckets)), buckets, bounds), (len(batch), N_BUCKETS))


VECTORIZER = FoldingVectorizer()  # It has no state, so one serves every thread.


@kernel
def _list_buckets(
    glyph_table: Glyphs, codes: Codes, bounds: Bounds, scratch: BufferPair
) -> tuple[Buckets, Bounds]:
    """Every row's distinct buckets, end to end, and the bounds of each row among them."""
    buffers, size = scratch[0], 0
    listed, ends = np.empty(MAX_SLOTS, np.int32), np.zeros(len(bounds), np.int64)
    for row in range(len(bounds) - 1):
        end = extract_features(glyph_table, codes[bounds[row] : bounds[row + 1]], buffers).end
        if size + end > len(listed):
            listed = np.concatenate((listed, listed))
        for slot in range(end):
            listed[size] = buffers.buckets[slot]
            size += buffers.buckets[slot] != NO_BUCKET
        ends[row + 1] = size
    return listed[:size].copy(), ends


def _analyze(text: str) -> list[Feature]:
    return [Feature(spelling, ENCODING) for spelling in _spellings(text)]


def _spellings(text: str) -> Iterator[str]:
    """Spell out the features that the tokeniser found, from the places that it recorded."""
    buffers = thread_buffers()[0]
    slots = extract_features(GLYPH_TABLE, TextBatch.of([text]).codes, buffers)
    for slot in np.flatnonzero(buffers["buckets"][: slots.end] != NO_BUCKET).tolist():
        if slot < slots.measures:
            start, stop, mark, is_typed = source_of(buffers, slots, slot)
            codes = map(typed_of if is_typed else folded_of, buffers["glyphs"][start:stop].tolist())
            yield "".join(map(chr, codes)) + ("" if mark == NO_MARK else chr(mark))
        else:
            yield spell_measure(slot - slots.measures, buffers["details"][slot])
