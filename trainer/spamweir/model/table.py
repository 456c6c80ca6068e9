"""Naive Bayes in the form that kernels score with: a log ratio of counts for each bucket."""

from typing import Any, NamedTuple

import numpy as np

from spamweir.compiled import at, inlined, kernel, prefetch
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import IDEOGRAPH_SHARE, MEASURE_BUCKETS, NO_BUCKET, FeatureSlots
from spamweir.text.buffers import ScratchBuffers
from spamweir.text.glyphs import DIGIT, PUNCTUATION, kind_of

ALPHA = 0.3  # MultinomialNB's smoothing
SHARPNESS = 1.2  # the length to which a familiar text's row is scaled
ENOUGH_WEIGHT = 6.0  # of each class before the model has an opinion: eight or nine messages
HAM, SPAM = 0, 1

# Shape (the measures) may tip a verdict, but never make one. Towards ham and towards spam, the
# log-odds stay within SHAPE_ALONE, which is unsure, plus SHAPE_GAIN times those of the words.
SHAPE_ALONE = 0.8, 0.4
SHAPE_GAIN = 4.0, 1.5
BRIEF = 0.5  # a text with under this share of the usual features counts for less as spam

# A feature is known if its bucket holds this many times the mean. Merely being above zero proves
# nothing in a large model, where collisions have reached most buckets.
KNOWN_TOTAL = 2.0
# A text is foreign below the first share of known features and familiar above the second.
KNOWN_WORDS = 0.1, 0.3
KNOWN_TRIGRAMS = 0.7, 0.9
LONGEST_KNOWN = 8  # letters that a word counts for, so that one collision cannot excuse base64
LONGEST_NUMBER = 16  # numbers and punctuation belong to every language, and are not counted
SHORT_WORD = 5  # letters; an unknown word up to this long may be half of a split one
FOREIGN = 0.1  # the share of its log-odds that a foreign text keeps
# A few spams in Chinese make its common characters known. Until good messages have been seen in
# it too, such a text keeps only this share, unless its trigrams show it to be a near copy.
ONE_SIDED = 0.3


# A function of the counts alone, so replicas with equal counts give equal scores.
TABLE = np.dtype(
    [
        # For each bucket: log((spam + ALPHA) / (ham + ALPHA)), and spam + ham.
        ("log_ratios", np.float32, NO_BUCKET + 1),
        ("totals", np.float32, NO_BUCKET + 1),
        # For each class: the weight of its lessons, and the sum of its counts.
        ("class_weights", np.float64, 2),
        ("class_totals", np.float64, 2),
    ],
    align=True,
)

ScoringTable = Any  # one record of TABLE, which kernels pass as a bare pointer


class RowOdds(NamedTuple):
    log_odds: float
    words: float  # the log-odds without the measures
    unbounded: float  # naive Bayes' own, before shape is bounded
    scale: float  # the value of each feature in the row
    features: int


@kernel
def update_bucket(table: ScoringTable, bucket: int, ham: float, spam: float) -> None:
    table.log_ratios[bucket] = np.log((spam + ALPHA) / (ham + ALPHA))
    table.totals[bucket] = spam + ham


@kernel
def is_trained(table: ScoringTable) -> bool:
    return bool(min(table.class_weights[HAM], table.class_weights[SPAM]) >= ENOUGH_WEIGHT)


@kernel
def normaliser_of(table: ScoringTable) -> float:
    """What the likelihoods' denominators add to each feature's log ratio."""
    smoothing, totals = ALPHA * N_BUCKETS, table.class_totals
    return float(np.log((totals[HAM] + smoothing) / (totals[SPAM] + smoothing)))


@kernel
def known_total(table: ScoringTable) -> float:
    """The total above which a feature is known. Never 0."""
    totals = table.class_totals
    return float(KNOWN_TOTAL * max(totals[HAM] + totals[SPAM], 1.0) / N_BUCKETS)


@kernel
def contribution_of(table: ScoringTable, bucket: int, normaliser: float) -> float:
    """A feature's log likelihood ratio. One with equal counts is left out of the row."""
    log_ratio = table.log_ratios[bucket]
    return float(log_ratio + normaliser) if log_ratio else 0.0


@inlined
def prefetch_features(table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots) -> None:
    """Start loading what `weigh_row` will look up, which lies scattered over megabytes."""
    for token in range(slots.pairs):
        prefetch(table.totals, buffers.buckets[token])
    for slot in range(slots.measures):
        prefetch(table.log_ratios, buffers.buckets[slot])


@kernel
def usual_features(table: ScoringTable) -> float:
    """The mean number of features in what the model has learned, or 0 before it has learned."""
    weight = table.class_weights[HAM] + table.class_weights[SPAM]
    return float((table.class_totals[HAM] + table.class_totals[SPAM]) / weight) if weight else 0.0


@inlined
def weigh_row(table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots) -> RowOdds:
    """The log-odds of the text in the buffers, after `count_words`."""
    features = 0
    for slot in range(slots.end):  # By itself, this loop vectorises.
        features += buffers.buckets[slot] != NO_BUCKET
    normaliser = normaliser_of(table)
    words = _sum_contributions(table, buffers, 0, slots.measures, normaliser)
    both = words + _sum_contributions(table, buffers, slots.measures, slots.end, normaliser)
    # A few words are scant evidence of spam to a model whose messages are far longer.
    length = max(features, BRIEF * usual_features(table)) if both > 0 else features
    scale = SHARPNESS * _familiarity(table, buffers, slots) / np.sqrt(length)
    words, both = scale * words, scale * both
    return RowOdds(bound_shape(words, both), words, both, scale, features)


@kernel
def bound_shape(words: float, unbounded: float) -> float:
    """The log-odds of a text, from those of its words alone and those with its shape too."""
    lowest = -SHAPE_ALONE[HAM] + SHAPE_GAIN[HAM] * min(words, 0.0)
    highest = SHAPE_ALONE[SPAM] + SHAPE_GAIN[SPAM] * max(words, 0.0)
    return min(max(unbounded, lowest), highest)


@inlined
def _sum_contributions(
    table: ScoringTable, buffers: ScratchBuffers, start: int, stop: int, normaliser: float
) -> float:
    total, informative = 0.0, 0
    for slot in range(start, stop):
        log_ratio = table.log_ratios[buffers.buckets[at(slot)]]
        total += log_ratio
        informative += log_ratio != 0
    return total + informative * normaliser


@inlined
def count_words(
    table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots
) -> tuple[int, int]:
    """How many distinct words the text has, and how many of them are short and unknown.

    The same pass sets `buffers.known_share`, which `weigh_row` needs.
    """
    least = known_total(table)
    words = fragments = known = letters = 0
    for token in range(slots.pairs):
        bucket, start = buffers.buckets[token], buffers.starts[token]
        length = np.int64(buffers.stops[token] - start) * (bucket != NO_BUCKET)
        kind, is_known = kind_of(buffers.glyphs[start]), table.totals[bucket] > least
        words += length > 1
        fragments += (length > 1) & (length <= SHORT_WORD) & (not is_known)
        is_number = (kind == DIGIT) & (length <= LONGEST_NUMBER)
        length *= (kind != PUNCTUATION) & (not is_number)
        letters += length
        known += min(length, LONGEST_KNOWN) * is_known
    buffers.known_share = known / max(letters, 1)
    return words, fragments


@inlined
def _familiarity(table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots) -> float:
    """From FOREIGN to 1. Trigrams decide for a text with no spaces, whose words are all new."""
    by_words = _ramp(buffers.known_share, KNOWN_WORDS)
    if buffers.details[slots.measures + IDEOGRAPH_SHARE] > 1 and not _knows_good_ideographs(table):
        by_words = min(by_words, ONE_SIDED)
    if by_words == 1:
        return by_words
    least = known_total(table)
    known = trigrams = 0
    for slot in range(slots.trigrams, slots.measures):
        trigrams += buffers.buckets[slot] != NO_BUCKET
        known += table.totals[buffers.buckets[slot]] > least
    return max(by_words, _ramp(known / max(trigrams, 1), KNOWN_TRIGRAMS))


@kernel
def _knows_good_ideographs(table: ScoringTable) -> bool:
    """Whether enough of the ham's weight lies outside the messages that have no ideographs."""
    bucket = MEASURE_BUCKETS[IDEOGRAPH_SHARE, 0]
    odds = np.exp(np.float64(table.log_ratios[bucket]))
    ham_without = (table.totals[bucket] + 2 * ALPHA) / (1 + odds) - ALPHA
    return bool(table.class_weights[HAM] - ham_without >= ENOUGH_WEIGHT / 2)


@kernel
def _ramp(share: float, ends: tuple[float, float]) -> float:
    return min(max((share - ends[0]) / (ends[1] - ends[0]), FOREIGN), 1.0)
