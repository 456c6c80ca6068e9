"""Finding the words again in "f r e e e n t r y", which closing up has run together.

The model's own counts are the dictionary. Lessons are counted without this step, since their
features must not depend on the model.
"""

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.features.buffers import Desk
from spamweir.features.hashing import EMPTY, bucket_for, mix
from spamweir.features.tokens import Layout, lay_out
from spamweir.model.table import Evidence, known_mass
from spamweir.text.folding import BLANK
from spamweir.text.glyphs import AFTER_GAP

ONE_WORD = 8  # a token up to this long is left whole
LONGEST_WORD = 12
CUT_COST = 1.5  # in letters; without it every word would fall apart into common short ones
MOST_FAME = 3.0  # a word gains with its length and with the log of its count, up to this


@kernel
def respace(evidence: Evidence, desk: Desk, layout: Layout) -> Layout:
    """Put spaces into the gaps of the text on the desk that lie between words, and lay it out."""
    size = desk.stops[layout.pairs - 1] + 1
    cuts = np.zeros(size, np.bool_)
    for token in range(layout.pairs):
        start = desk.starts[token]
        length = np.int64(desk.stops[token] - start)
        if length > ONE_WORD and desk.glyphs[start + 1] & AFTER_GAP:
            _mark_cuts(desk, start, _word_lengths(evidence, desk, start, int(length)), cuts)
    shift = added = np.count_nonzero(cuts)
    if not added:
        return layout
    for place in range(size - 1, 0, -1):
        desk.glyphs[place + shift] = desk.glyphs[place]
        desk.origins[place + shift] = desk.origins[place]
        if cuts[place]:
            shift -= 1
            desk.glyphs[place + shift] = BLANK
    return lay_out(desk, size + added, layout.used)


@kernel
def _word_lengths(evidence: Evidence, desk: Desk, start: int, size: int) -> NDArray[np.int64]:
    """For each place of a token, the first word of the best reading from there on, or 0."""
    least = known_mass(evidence)
    gains, lengths = np.zeros(size + 1), np.zeros(size, np.int64)
    for first in range(size - 1, -1, -1):
        gains[first], state = gains[first + 1], EMPTY
        for length in range(1, min(LONGEST_WORD, size - first) + 1):
            state = mix(state, desk.scrambled[start + first + length - 1])
            mass = evidence.masses[bucket_for(state, length)]
            if mass > least:
                fame = min(np.log(mass / least), MOST_FAME)
                gain = (length - CUT_COST) * fame + gains[first + length]
                if gain > gains[first]:
                    gains[first], lengths[first] = gain, length
    return lengths


@kernel
def _mark_cuts(desk: Desk, start: int, lengths: NDArray[np.int64], cuts: NDArray[np.bool_]) -> None:
    """Cut on both sides of each word, though only where a separator stood."""
    first = 0
    while first < len(lengths):
        if lengths[first]:
            for edge in (first, first + lengths[first]):
                if 0 < edge < len(lengths) and desk.glyphs[start + edge] & AFTER_GAP:
                    cuts[start + edge] = True
        first += max(lengths[first], 1)
