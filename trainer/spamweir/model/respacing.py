"""Finding the words again in "f r e e e n t r y", which closing up has run together.

The model's own counts are the dictionary. Lessons are counted without this step, since their
features must not depend on the model.
"""

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.features.hashing import EMPTY, bucket_for, mix
from spamweir.features.tokens import FeatureSlots, list_features
from spamweir.model.table import ScoringTable, known_total
from spamweir.text.buffers import ScratchBuffers
from spamweir.text.folding import BLANK
from spamweir.text.glyphs import AFTER_GAP

ONE_WORD = 8  # a token up to this long is left whole
LONGEST_WORD = 12
CUT_COST = 1.5  # in letters; without it every word would fall apart into common short ones
MAX_FREQUENCY_BONUS = 3.0  # a word gains with its length and with the log of its count, up to this


@kernel
def respace(table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots) -> FeatureSlots:
    """Put spaces into the gaps that lie between words, and list the text's features again."""
    size = buffers.stops[slots.pairs - 1] + 1
    cuts = np.zeros(size, np.bool_)
    for token in range(slots.pairs):
        start = buffers.starts[token]
        length = np.int64(buffers.stops[token] - start)
        if length > ONE_WORD and buffers.glyphs[start + 1] & AFTER_GAP:
            _mark_cuts(buffers, start, _word_lengths(table, buffers, start, int(length)), cuts)
    shift = added = np.count_nonzero(cuts)
    if not added:
        return slots
    for place in range(size - 1, 0, -1):
        buffers.glyphs[place + shift] = buffers.glyphs[place]
        buffers.origins[place + shift] = buffers.origins[place]
        if cuts[place]:
            shift -= 1
            buffers.glyphs[place + shift] = BLANK
    return list_features(buffers, size + added, slots.used)


@kernel
def _word_lengths(
    table: ScoringTable, buffers: ScratchBuffers, start: int, size: int
) -> NDArray[np.int64]:
    """For each place of a token, the first word of the best reading from there on, or 0."""
    least = known_total(table)
    gains, lengths = np.zeros(size + 1), np.zeros(size, np.int64)
    for first in range(size - 1, -1, -1):
        gains[first], state = gains[first + 1], EMPTY
        for length in range(1, min(LONGEST_WORD, size - first) + 1):
            state = mix(state, buffers.scrambled[start + first + length - 1])
            total = table.totals[bucket_for(state, length)]
            if total > least:
                bonus = min(np.log(total / least), MAX_FREQUENCY_BONUS)
                gain = (length - CUT_COST) * bonus + gains[first + length]
                if gain > gains[first]:
                    gains[first], lengths[first] = gain, length
    return lengths


@kernel
def _mark_cuts(
    buffers: ScratchBuffers, start: int, lengths: NDArray[np.int64], cuts: NDArray[np.bool_]
) -> None:
    """Cut on both sides of each word, though only where a separator stood."""
    first = 0
    while first < len(lengths):
        if lengths[first]:
            for edge in (first, first + lengths[first]):
                if 0 < edge < len(lengths) and buffers.glyphs[start + edge] & AFTER_GAP:
                    cuts[start + edge] = True
        first += max(lengths[first], 1)
