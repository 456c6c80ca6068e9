"""Putting words that were split in two together again: "fr ee pri ze", "fr-ee pri-ze".

As in `respacing`, the model's own counts are the dictionary, and lessons do without this step.
"""

from spamweir.compiled import at, borrowing, kernel
from spamweir.features.hashing import bucket_for, mix
from spamweir.features.tokens import FeatureSlots, drop_repeats, list_features
from spamweir.model.table import ScoringTable, known_total
from spamweir.text.buffers import ScratchBuffers
from spamweir.text.folding import drop_hidden
from spamweir.text.glyphs import IDEOGRAPH, INVISIBLE, LOWER, SPACE, kind_of

# Any text has neighbours such as "in to" that make a word by chance. It counts as split only if
# this share of its words are short and unknown, and this share are halves of known ones.
SUSPECT_SHARE = 0.25


@kernel
def may_be_split(words: int, fragments: int) -> bool:
    return words > 1 and fragments >= SUSPECT_SHARE * words


@borrowing
def rejoin(table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots) -> FeatureSlots:
    """If the text is split, close the gaps within its words and list its distinct features."""
    least = known_total(table)
    words = halves = 0
    for first in range(slots.pairs):
        words += _is_word(buffers, first)
        second = _neighbour(buffers, slots, first)
        if second and _make_known_word(table, buffers, first, second, least):
            buffers.glyphs[buffers.stops[first]] |= INVISIBLE
            halves += 2
    if not halves or halves < SUSPECT_SHARE * words:
        return slots
    # What is left over in twos was most likely a word that the model has not seen.
    for first in range(slots.pairs):
        second = _neighbour(buffers, slots, first)
        if second and max(_total(table, buffers, first), _total(table, buffers, second)) <= least:
            buffers.glyphs[buffers.stops[first]] |= INVISIBLE
    size = drop_hidden(buffers, buffers.stops[slots.pairs - 1] + 1)
    slots = list_features(buffers, size, slots.used)
    drop_repeats(buffers, slots)
    return slots


@kernel
def _is_word(buffers: ScratchBuffers, token: int) -> bool:
    return kind_of(buffers.glyphs[buffers.starts[at(token)]]) >= LOWER


@kernel
def _neighbour(buffers: ScratchBuffers, slots: FeatureSlots, first: int) -> int:
    """The word one space or sign after this word, if neither is joined to another yet. Or 0."""
    glyphs, gap = buffers.glyphs, buffers.stops[first]
    second = first + 1 + (kind_of(glyphs[gap]) != SPACE)
    if second >= slots.pairs or buffers.starts[second] != gap + 1:
        return 0
    is_joined = (glyphs[buffers.starts[first] - 1] | glyphs[buffers.stops[second]]) & INVISIBLE
    are_words = _is_word(buffers, first) and _is_word(buffers, second)
    return second if are_words and kind_of(glyphs[gap]) < IDEOGRAPH and not is_joined else 0


@kernel
def _make_known_word(
    table: ScoringTable, buffers: ScratchBuffers, first: int, second: int, least: float
) -> bool:
    """Whether the model knows the two joined, and better than it knows them as they stand."""
    start, stop, state = buffers.starts[first], buffers.stops[second], buffers.words[first]
    for place in range(buffers.starts[second], stop):
        state = mix(state, buffers.scrambled[at(place)])
    joined = table.totals[bucket_for(state, stop - start - 1)]
    pair = bucket_for(buffers.pairs[first + 1], buffers.stops[first + 1] - start)
    return bool(joined > least and joined > table.totals[pair])


@kernel
def _total(table: ScoringTable, buffers: ScratchBuffers, token: int) -> float:
    length = buffers.stops[token] - buffers.starts[token]
    return float(table.totals[bucket_for(buffers.words[token], length)])
