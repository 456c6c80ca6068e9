"""Where in the folded text each feature came from, for explaining and for spelling it out."""

from typing import NamedTuple

import numpy as np

from spamweir.compiled import kernel
from spamweir.features.tokens import OPENING_MARK, TRIGRAM_MARK, FeatureSlots
from spamweir.text.buffers import ScratchBuffers

NO_MARK = 0


class Source(NamedTuple):
    """The feature is the glyphs from `start` to `stop`, and then the character `mark`."""

    start: int
    stop: int
    mark: int
    is_typed: bool  # the glyphs count as they were typed, and not folded


@kernel
def source_of(buffers: ScratchBuffers, slots: FeatureSlots, slot: int) -> Source:
    """For any slot before the measures, which come from the text as a whole."""
    detail = np.int64(buffers.details[slot])
    if slot < slots.pairs:
        return _of_tokens(buffers, slot, slot, NO_MARK, False)
    if slot < slots.opening:
        token = slot - slots.pairs
        return _of_tokens(buffers, max(token - 1, 0), token, NO_MARK, False)
    if slot < slots.typed:
        token = slot - slots.opening
        return _of_tokens(buffers, token, token, OPENING_MARK, False)
    if slot < slots.trigrams:
        return _of_tokens(buffers, int(detail), int(detail), NO_MARK, True)
    return Source(int(detail), int(detail + 3), TRIGRAM_MARK, False)


@kernel
def _of_tokens(buffers: ScratchBuffers, first: int, last: int, mark: int, is_typed: bool) -> Source:
    start, stop = np.int64(buffers.starts[first]), np.int64(buffers.stops[last])
    return Source(int(start), int(stop), int(np.int64(mark)), bool(is_typed))
