"""Error weights: a lesson counts for as much as the model was wrong about it.

This is discriminative multinomial naive Bayes (Su, Zhang, Ling and Matwin, ICML 2008), with a
margin: a message that the model only just got right still teaches it.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, Buckets, Counts, Rows, featurise
from spamweir.features.buffers import Desk, Desks, own_desks
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import NO_BUCKET, read
from spamweir.model.scoring import Floats, Judgement, Scorer, judge, score_of, score_rows
from spamweir.model.table import (
    ENOUGH_WEIGHT,
    HAM,
    SPAM,
    Evidence,
    copy_of,
    is_trained,
    no_evidence,
    note_counts,
)
from spamweir.store.lessons import Entry, Lesson, Traffic
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs

WEIGHT_STEP = 1 / 1024  # sums of whole steps are exact, so they can be undone in any order
MARGINS = 1.0, 1.4  # for ham and spam: the log-odds of being right at which the weight is a half
CHUNK = 200  # lessons featurised at once

Labels = NDArray[np.int64]


class Weigher:
    """A shadow of the model's counts that changes in microseconds. For one thread at a time."""

    def __init__(self) -> None:
        self._counts = np.zeros((N_BUCKETS, 2))
        self._evidence = no_evidence()

    @property
    def trained(self) -> bool:
        return is_trained(self._evidence)

    def scorer(self) -> Scorer:
        """The same snapshot as a `Model` with these lessons gives."""
        return Scorer(copy_of(self._evidence))

    def score(self, rows: Rows) -> Floats:
        return score_rows(self._evidence, rows)

    def score_row(self, rows: Rows, row: int) -> float:
        return self._assess(rows, row, False)[0]

    def error_weight(self, rows: Rows, row: int, is_spam: bool) -> float:
        """The error weight, from 0 to 1, that this lesson would get now. Changes nothing."""
        return self._assess(rows, row, is_spam)[1]

    def add_row(self, rows: Rows, row: int, is_spam: bool, weight: float) -> None:
        """Count one lesson. The negative of its weight removes it exactly."""
        lesson = rows.codes_of(row), int(is_spam), float(weight)
        _add(GLYPH_TABLE, *lesson, self._counts, self._evidence, own_desks())

    def add_entries(self, entries: Iterable[tuple[Entry, int]]) -> None:
        """Count each entry whose sign is 1, and remove each whose sign is -1."""
        lessons: list[tuple[Lesson, int]] = []
        for entry, sign in entries:
            if isinstance(entry, Lesson) and entry.weight:
                lessons.append((entry, sign))
            elif isinstance(entry, Traffic) and entry.usable:
                self.add_counts(entry.counts(), sign)
        for start in range(0, len(lessons), CHUNK):
            self._add_lessons(lessons[start : start + CHUNK])

    def add_counts(self, counts: Counts, sign: int = 1) -> None:
        """Count summed messages as ham, or with a `sign` of -1 remove them."""
        values = sign * np.asarray(counts.values, np.float64)
        _add_ham(np.array(counts.buckets, np.int32), values, self._counts, self._evidence)
        self._evidence["class_weights"][HAM] += sign * counts.weight

    def learn(self, rows: Rows, is_spam: ArrayLike) -> tuple[Floats, Floats]:
        """Score, weigh and count each row in turn. Returns the weights, and the scores before."""
        labels = np.full(len(rows), is_spam, np.int64)
        state = self._counts, self._evidence, own_desks()
        return _learn(GLYPH_TABLE, rows.codes, rows.bounds, labels, *state)

    def _add_lessons(self, lessons: list[tuple[Lesson, int]]) -> None:
        rows = featurise([lesson.text for lesson, _ in lessons])
        labels = np.array([lesson.label == "spam" for lesson, _ in lessons], np.int64)
        weights = np.array([sign * lesson.weight for lesson, sign in lessons], np.float64)
        state = self._counts, self._evidence, own_desks()
        _add_rows(GLYPH_TABLE, rows.codes, rows.bounds, labels, weights, *state)

    def _assess(self, rows: Rows, row: int, is_spam: bool) -> tuple[float, float]:
        return _assess(GLYPH_TABLE, rows.codes_of(row), int(is_spam), self._evidence, own_desks())


def scorer_of(entries: Iterable[Entry]) -> Scorer:
    """The scorer that a replica with these entries has, without the wait for scikit-learn."""
    weigher = Weigher()
    weigher.add_entries((entry, 1) for entry in entries)
    return weigher.scorer()


@kernel
def whole_steps(weight: float) -> float:
    """The weight, rounded down to a multiple of `WEIGHT_STEP`."""
    return float(np.floor(weight / WEIGHT_STEP) * WEIGHT_STEP)


@kernel
def _error_weight(judgement: Judgement, label: int, evidence: Evidence) -> float:
    # The first few lessons of a class count as if the model had no opinion.
    odds = judgement.odds if evidence.class_weights[label] >= ENOUGH_WEIGHT else 0.0
    rightness = odds if label == SPAM else -odds
    return whole_steps(1 / (1 + np.exp(rightness - MARGINS[label])))


@kernel
def _assess(
    table: Glyphs, codes: Codes, label: int, evidence: Evidence, desks: Desks
) -> tuple[float, float]:
    judgement, _ = judge(table, codes, evidence, desks)
    return score_of(judgement, evidence), _error_weight(judgement, label, evidence)


@kernel
def _learn(
    table: Glyphs,
    codes: Codes,
    bounds: Bounds,
    labels: Labels,
    counts: Floats,
    evidence: Evidence,
    desks: Desks,
) -> tuple[Floats, Floats]:
    weights, scores = np.empty(len(labels)), np.empty(len(labels))
    for row in range(len(labels)):
        message, label = codes[bounds[row] : bounds[row + 1]], labels[row]
        judgement, layout = judge(table, message, evidence, desks)
        scores[row] = score_of(judgement, evidence)
        weights[row] = _error_weight(judgement, label, evidence)
        if desks[0].had_gaps:  # the desk holds the respaced text, which is not the lesson's row
            _add(table, message, label, weights[row], counts, evidence, desks)
        elif weights[row]:
            _count(desks[0], layout.end, label, weights[row], counts, evidence)
    return weights, scores


@kernel
def _add_rows(
    table: Glyphs,
    codes: Codes,
    bounds: Bounds,
    labels: Labels,
    weights: Floats,
    counts: Floats,
    evidence: Evidence,
    desks: Desks,
) -> None:
    for row in range(len(labels)):
        message = codes[bounds[row] : bounds[row + 1]]
        _add(table, message, labels[row], weights[row], counts, evidence, desks)


@kernel
def _add(
    table: Glyphs,
    codes: Codes,
    label: int,
    weight: float,
    counts: Floats,
    evidence: Evidence,
    desks: Desks,
) -> None:
    if weight:
        _count(desks[0], read(table, codes, desks[0]).end, label, weight, counts, evidence)


@kernel
def _count(
    desk: Desk, end: int, label: int, weight: float, counts: Floats, evidence: Evidence
) -> None:
    """Add the row on the desk to the counts."""
    # Two passes, so that the first can have many cache misses under way at once.
    features = 0
    for slot in range(end):
        if desk.buckets[slot] != NO_BUCKET:
            counts[desk.buckets[slot], label] += weight
            features += 1
    for slot in range(end):
        bucket = desk.buckets[slot]
        if bucket != NO_BUCKET:
            note_counts(evidence, bucket, counts[bucket, HAM], counts[bucket, SPAM])
    evidence.class_weights[label] += weight
    evidence.class_masses[label] += weight * features


@kernel
def _add_ham(buckets: Buckets, values: Floats, counts: Floats, evidence: Evidence) -> None:
    for index, bucket in enumerate(buckets):
        counts[bucket, HAM] += values[index]
        evidence.class_masses[HAM] += values[index]
        note_counts(evidence, bucket, counts[bucket, HAM], counts[bucket, SPAM])
