"""Naive Bayes in the form that kernels score with: for each bucket, which way it leans."""

from typing import Any

import numpy as np

from spamweir.compiled import inlined, kernel, prefetch
from spamweir.features.buffers import Desk
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import IDEOGRAPH_SHARE, NO_BUCKET, Layout, measure_bucket
from spamweir.text.glyphs import DIGIT, PUNCTUATION, kind_of

ALPHA = 0.3  # MultinomialNB's smoothing
SHARPNESS = 1.2  # the length to which a familiar text's row is scaled
ENOUGH_WEIGHT = 6.0  # of each class before the model has an opinion: eight or nine messages
HAM, SPAM = 0, 1

# A feature is known if its bucket holds this many times the mean. Merely being above zero proves
# nothing in a large model, where collisions have reached most buckets.
KNOWN_MASS = 2.0
# A text is foreign below the first share of known features and familiar above the second.
KNOWN_WORDS = 0.2, 0.5
KNOWN_TRIGRAMS = 0.7, 0.9
LONGEST_KNOWN = 8  # letters that one word vouches for, lest a line of base64 pass by a collision
LONGEST_NUMBER = 16  # numbers and punctuation belong to every language, and are not counted
FOREIGN = 0.1  # the share of its log-odds that a foreign text keeps
# A few spams in Chinese make its common characters known. Until good messages have been seen in
# it too, such a text keeps only this share, unless its trigrams show it to be a near copy.
ONE_SIDED = 0.3


# A function of the counts alone, so replicas with equal counts give equal scores.
_EVIDENCE = np.dtype(
    [
        # For each bucket: log((spam + ALPHA) / (ham + ALPHA)), and spam + ham.
        ("leans", np.float32, NO_BUCKET + 1),
        ("masses", np.float32, NO_BUCKET + 1),
        # For each class: the weight of its lessons, and the sum of its counts.
        ("class_weights", np.float64, 2),
        ("class_masses", np.float64, 2),
    ],
    align=True,
)

Evidence = Any  # one record of _EVIDENCE, like a Desk


def no_evidence() -> Evidence:
    return np.zeros(1, _EVIDENCE)[0]


def copy_of(evidence: Evidence) -> Evidence:
    return np.frombuffer(evidence, np.uint8).copy().view(_EVIDENCE)[0]


@kernel
def note_counts(evidence: Evidence, bucket: int, ham: float, spam: float) -> None:
    evidence.leans[bucket] = np.log((spam + ALPHA) / (ham + ALPHA))
    evidence.masses[bucket] = spam + ham


@kernel
def is_trained(evidence: Evidence) -> bool:
    return bool(min(evidence.class_weights[HAM], evidence.class_weights[SPAM]) >= ENOUGH_WEIGHT)


@kernel
def tilt_of(evidence: Evidence) -> float:
    """What the likelihoods' denominators add to each feature's lean."""
    smoothing, masses = ALPHA * N_BUCKETS, evidence.class_masses
    return float(np.log((masses[HAM] + smoothing) / (masses[SPAM] + smoothing)))


@kernel
def known_mass(evidence: Evidence) -> float:
    """The mass above which a feature is known. Never 0."""
    masses = evidence.class_masses
    return float(KNOWN_MASS * max(masses[HAM] + masses[SPAM], 1.0) / N_BUCKETS)


@kernel
def push_of(evidence: Evidence, bucket: int, tilt: float) -> float:
    """A feature's log likelihood ratio. One that leans neither way is left out of the row."""
    lean = evidence.leans[bucket]
    return float(lean + tilt) if lean else 0.0


@inlined
def send_for(evidence: Evidence, desk: Desk, layout: Layout) -> None:
    """Start loading what `odds_of` will look up, which lies scattered over megabytes."""
    for token in range(layout.pairs):
        prefetch(evidence.masses, desk.buckets[token])
    for slot in range(layout.measures):
        prefetch(evidence.leans, desk.buckets[slot])


@inlined
def odds_of(evidence: Evidence, desk: Desk, layout: Layout) -> tuple[float, float, int]:
    """The log-odds of the text on the desk, the scale of its row, and its number of features."""
    total, leaning, features = 0.0, 0, 0
    for slot in range(layout.end):
        lean = evidence.leans[desk.buckets[slot]]
        total += lean
        leaning += lean != 0
    for slot in range(layout.end):  # By itself, this one vectorises.
        features += desk.buckets[slot] != NO_BUCKET
    scale = SHARPNESS * _familiarity(evidence, desk, layout) / np.sqrt(features)
    return scale * (total + leaning * tilt_of(evidence)), scale, features


@inlined
def _familiarity(evidence: Evidence, desk: Desk, layout: Layout) -> float:
    """From FOREIGN to 1. Trigrams speak for texts with no spaces, whose words are all new."""
    least = known_mass(evidence)
    known = letters = 0
    for token in range(layout.pairs):
        bucket, start = desk.buckets[token], desk.starts[token]
        kind, length = kind_of(desk.glyphs[start]), np.int64(desk.stops[token] - start)
        is_number = (kind == DIGIT) & (length <= LONGEST_NUMBER)
        length *= (bucket != NO_BUCKET) & (kind != PUNCTUATION) & (not is_number)
        letters += length
        known += min(length, LONGEST_KNOWN) * (evidence.masses[bucket] > least)
    by_words = _ramp(known / max(letters, 1), KNOWN_WORDS)
    if desk.details[layout.measures + IDEOGRAPH_SHARE] > 1 and not _knows_good_ideographs(evidence):
        by_words = min(by_words, ONE_SIDED)
    if by_words == 1:
        return by_words
    known = trigrams = 0
    for slot in range(layout.trigrams, layout.measures):
        trigrams += desk.buckets[slot] != NO_BUCKET
        known += evidence.masses[desk.buckets[slot]] > least
    return max(by_words, _ramp(known / max(trigrams, 1), KNOWN_TRIGRAMS))


@kernel
def _knows_good_ideographs(evidence: Evidence) -> bool:
    """Whether enough of the ham's weight lies outside the messages that have no ideographs."""
    bucket = measure_bucket(IDEOGRAPH_SHARE, 0)
    odds = np.exp(np.float64(evidence.leans[bucket]))
    ham_without = (evidence.masses[bucket] + 2 * ALPHA) / (1 + odds) - ALPHA
    return bool(evidence.class_weights[HAM] - ham_without >= ENOUGH_WEIGHT / 2)


@kernel
def _ramp(share: float, ends: tuple[float, float]) -> float:
    return min(max((share - ends[0]) / (ends[1] - ends[0]), FOREIGN), 1.0)
