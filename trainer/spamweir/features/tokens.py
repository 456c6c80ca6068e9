"""The tokeniser: from glyphs to buckets. Scores, lessons and explanations all come from here.

A token is a run of letters and digits, or one ideograph or sign. A text's features are listed in
the scratch buffers, one to a slot and family after family:

    words      each token, folded
    pairs      each token with the one before it
    opening    the first few words again, marked
    typed      numbers and words in capitals, as they were typed
    trigrams   three glyphs in a row
    measures   the text's length, and how much of it is digits, capitals and so on

Features are present or absent: the slot of a repeat holds NO_BUCKET.

A new family needs a field in `FeatureSlots`, an `_add` step in `list_features`, a case in
`sources.source_of`, and a new `FEATURES_VERSION`.
"""

from typing import NamedTuple

import numpy as np

from spamweir.compiled import at, borrowing, inlined, kernel
from spamweir.features.hashing import EMPTY, N_BUCKETS, absorb, bucket_for, bucket_of, mix, scramble
from spamweir.text.buffers import MAX_PLACES, ScratchBuffers, whole_vectors
from spamweir.text.folding import fold
from spamweir.text.glyphs import (
    DIGIT,
    IDEOGRAPH,
    KINDS,
    SPACE,
    UPPER,
    Codes,
    Glyphs,
    ends_token,
    folded_of,
    kind_of,
    typed_of,
)

# Goes up when plain text gets other buckets. Stored samples of traffic then stop counting, which
# blocks good messages until they are drawn again: prefer a step in `migration`.
FEATURES_VERSION = 2
NO_BUCKET = N_BUCKETS
OPENING_TOKENS = 8
LENGTHS = 4
MEASURES = LENGTHS + 2 * KINDS
IDEOGRAPH_SHARE = LENGTHS + KINDS + IDEOGRAPH  # its place among the measures
SHARE_STEPS = 6
LAST_STAMP = 255
# A mark keeps a family's features apart from words. Folded text never holds one of these.
OPENING_MARK, TRIGRAM_MARK, MEASURE_MARK = map(ord, "＾…＃")
FIRST_MEASURE, FIRST_VALUE = map(ord, "a0")
# int(4 * log2(count + 1)), in integers so that every machine agrees.
QUARTER_OCTAVES = np.array([(n**4).bit_length() - 1 for n in range(1, MAX_PLACES)], np.uint8)


def spell_measure(measure: int, value: int) -> str:
    return chr(FIRST_MEASURE + measure) + chr(FIRST_VALUE + value) + chr(MEASURE_MARK)


# Every text has all the measures, and they take few values, so each is hashed only once.
MEASURE_BUCKETS = np.array(
    [
        [bucket_of(spell_measure(measure, value)) for value in range(QUARTER_OCTAVES[-1] + 1)]
        for measure in range(MEASURES)
    ],
    np.uint32,
)


class FeatureSlots(NamedTuple):
    """The slot at which each family after the words begins, and how much text was read."""

    pairs: int  # which is also the number of tokens
    opening: int
    typed: int
    trigrams: int
    measures: int
    end: int
    used: int  # in code points


@borrowing
def extract_features(glyph_table: Glyphs, codes: Codes, buffers: ScratchBuffers) -> FeatureSlots:
    """Fold the first section of `codes`, and list its distinct features in the buffers."""
    size, used = fold(glyph_table, codes, buffers)
    slots = list_features(buffers, size, used)
    drop_repeats(buffers, slots)
    return slots


@kernel
def list_features(buffers: ScratchBuffers, size: int, used: int) -> FeatureSlots:
    """List the features of the glyphs in the buffers, repeats included."""
    tokens = _find_tokens(buffers, size)
    typed = _add_words(buffers, tokens)
    trigrams = _add_typed(buffers, tokens, typed)
    measures = _add_trigrams(buffers, size, trigrams)
    end = _add_measures(buffers, size, measures)
    return FeatureSlots(tokens, 2 * tokens, typed, trigrams, measures, end, used)


@inlined
def _find_tokens(buffers: ScratchBuffers, size: int) -> int:
    for place in range(whole_vectors(size)):
        buffers.scrambled[place] = scramble(folded_of(buffers.glyphs[place]))
    # A branch at each token's end would cost more than the hashing does, so every glyph is
    # written down as if it were its token's last.
    word = pair = EMPTY
    tokens, start = 0, 1
    for place in range(1, size - 1):
        glyph, scrambled, token = (
            buffers.glyphs[at(place)],
            buffers.scrambled[at(place)],
            at(tokens),
        )
        buffers.words[token] = word = mix(word, scrambled)
        buffers.pairs[token] = pair = mix(pair, scrambled)
        buffers.starts[token], buffers.stops[token] = start, place + 1
        is_boundary = ends_token(glyph, buffers.glyphs[at(place + 1)])
        is_end = is_boundary & (kind_of(glyph) != SPACE)
        tokens += is_end
        pair = word if is_end else pair
        word = EMPTY if is_boundary else word
        start = place + 1 if is_boundary else start
    return tokens


@inlined
def _add_words(buffers: ScratchBuffers, tokens: int) -> int:
    """Add the words, the pairs and the opening. Like each `_add`, returns the next free slot."""
    starts, stops, buckets = buffers.starts, buffers.stops, buffers.buckets
    for token in range(tokens):
        buckets[token] = bucket_for(buffers.words[token], stops[token] - starts[token])
    buckets[tokens] = NO_BUCKET
    for token in range(1, tokens):
        length = stops[at(token)] - starts[at(token - 1)]
        buckets[at(tokens + token)] = bucket_for(buffers.pairs[at(token)], length)
    opening = min(tokens, OPENING_TOKENS)
    for token in range(opening):
        state = absorb(buffers.words[token], OPENING_MARK)
        buckets[at(2 * tokens + token)] = bucket_for(state, stops[token] - starts[token] + 1)
    return 2 * tokens + opening


@inlined
def _add_typed(buffers: ScratchBuffers, tokens: int, first: int) -> int:
    end = first
    # As in `_find_tokens`, each is written down, and kept by moving on.
    for token in range(tokens):
        last = kind_of(buffers.glyphs[at(buffers.stops[token] - 1)])
        buffers.details[at(end)] = token
        end += (last == DIGIT) | (last == UPPER)
    for slot in range(first, end):
        token = buffers.details[at(slot)]
        start, stop, state = buffers.starts[token], buffers.stops[token], EMPTY
        for place in range(start, stop):
            state = absorb(state, typed_of(buffers.glyphs[at(place)]))
        buffers.buckets[at(slot)] = bucket_for(state, stop - start)
    return end


@inlined
def _add_trigrams(buffers: ScratchBuffers, size: int, first: int) -> int:
    for start in range(whole_vectors(size - 2)):
        state = EMPTY
        for offset in range(3):
            state = mix(state, buffers.scrambled[at(start + offset)])
        buffers.buckets[at(first + start)] = bucket_for(absorb(state, TRIGRAM_MARK), 4)
    # Overlapping trigrams say much the same and would drown the words: keep the odd buckets.
    slot = first
    for start in range(size - 2):
        bucket = buffers.buckets[at(first + start)]
        buffers.buckets[at(slot)], buffers.details[at(slot)] = bucket, start
        slot += bucket & 1
    return slot


@inlined
def _add_measures(buffers: ScratchBuffers, size: int, first: int) -> int:
    values, length = buffers.details[first:], max(size - 2, 0)
    # Steps of several widths, out of line with each other, so that near lengths share most.
    quarters = QUARTER_OCTAVES[length]
    values[0], values[1] = quarters // 4, (quarters + 2) // 4
    values[2], values[3] = (quarters + 1) // 2, quarters
    tallies = _tally_kinds(buffers.glyphs, size)
    step = SHARE_STEPS / (length + 1)
    for kind in range(KINDS):
        count = tallies[kind // 4] >> 16 * (kind % 4) & 0xFFFF
        values[LENGTHS + kind] = QUARTER_OCTAVES[count] // 4
        values[LENGTHS + KINDS + kind] = np.ceil(count * step)
    for measure in range(MEASURES):
        buffers.buckets[at(first + measure)] = MEASURE_BUCKETS[measure, values[measure]]
    return first + MEASURES


@inlined
def _tally_kinds(glyphs: Glyphs, size: int) -> tuple[int, int]:
    """How many glyphs are of each kind: four 16-bit counts to an integer, which vectorises."""
    low = high = 0
    for place in range(1, size - 1):
        kind = kind_of(glyphs[at(place)])
        one = 1 << 16 * (kind % 4)
        low += one * (kind < 4)
        high += one * (kind >= 4)
    return low, high


@inlined
def drop_repeats(buffers: ScratchBuffers, slots: FeatureSlots) -> None:
    if buffers.stamp == LAST_STAMP:
        buffers.stamps[:], buffers.stamp = 0, 0
    buffers.stamp = stamp = np.uint8(buffers.stamp + 1)
    for slot in range(slots.end):
        bucket = buffers.buckets[slot]
        buffers.buckets[slot] = NO_BUCKET if buffers.stamps[bucket] == stamp else bucket
        buffers.stamps[bucket] = stamp
