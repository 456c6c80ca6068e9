"""The guard set: trusted lessons, on which the harm of a user's report is measured.

This is "reject on negative impact" (Nelson and others, LEET 2008). The good seeds among them also
set the spam threshold.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from spamweir.compiled import kernel
from spamweir.config import PolicyConfig
from spamweir.features.batches import TextBatch
from spamweir.features.tokens import MEASURES
from spamweir.features.vectorizer import VECTORIZER, Buckets
from spamweir.messages import Messages
from spamweir.model.held_out import held_out_odds
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import bound_shape
from spamweir.model.threshold import spam_threshold, threshold_log_odds
from spamweir.model.verdicts import Budget
from spamweir.store.lessons import Entry, Lesson

STEEPNESS = 2  # a verdict goes from a tenth turned to nine tenths over about two log-odds


class GuardScores(NamedTuple):
    """For each guard lesson, the log-odds of its words, with its shape too, and as bounded."""

    words: Floats
    unbounded: Floats
    log_odds: Floats
    loss: float


class Impact(NamedTuple):
    """What a change to the model would do to the guard set. A negative `harm` is a gain."""

    harm: float
    scores: GuardScores


class GuardSet:
    """The guard set's scores at one moment, kept roughly up to date by `accept`."""

    def __init__(
        self,
        entries: Mapping[bytes, Entry],
        model: SparseMultinomialNB,
        budget: Budget,
        config: PolicyConfig,
    ) -> None:
        self._budget, self._config = budget, config
        lessons = _choose(entries, config.guard_size) if Scorer(model.table).trained else []
        messages = Messages.of(lesson.message for lesson in lessons)
        rows = VECTORIZER.transform(messages)
        is_spam = np.array([lesson.label == "spam" for lesson in lessons], bool)
        is_seed = np.array([lesson.origin == "seed" for lesson in lessons], bool)
        # A seed stands for messages that the model has not seen, and a correction for itself.
        undone = is_seed * [lesson.weight for lesson in lessons]
        words, unbounded, self._scales = held_out_odds(
            model, TextBatch.of(messages), rows, is_spam, undone
        )
        by_bucket = rows.tocsc()
        self._rows_with = by_bucket.indices, by_bucket.indptr
        # Corrections are mistakes that someone noticed, so only seeds are a random sample.
        self._good = np.flatnonzero(is_seed & ~is_spam)
        self._signs = np.where(is_spam, -1.0, 1.0)
        sizes = np.where(is_spam, is_spam.sum(), (~is_spam).sum())
        self._costs = np.where(is_spam, 1.0, config.blocked_cost) / sizes
        self._scores = self._scored(words, unbounded)

    @property
    def has_good_seeds(self) -> bool:
        return bool(len(self._good))

    @property
    def spam_threshold(self) -> float:
        return self.threshold_for(self._budget)

    def threshold_for(self, budget: Budget) -> float:
        return spam_threshold(self._scores.log_odds[self._good], budget, self._config)

    def impact(self, buckets: Buckets, changes: Floats, measures: int = MEASURES) -> Impact:
        """The impact of changing the log ratios of buckets, the last of which are measures."""
        by_words, by_shape = (
            self._scales
            * _sum_by_row(*self._rows_with, buckets[it], changes[it], len(self._scales))
            for it in (slice(-measures), slice(-measures, None))
        )
        before = self._scores
        after = self._scored(before.words + by_words, before.unbounded + by_words + by_shape)
        return Impact(after.loss - before.loss, after)

    def accept(self, impact: Impact) -> None:
        self._scores = impact.scores

    def _scored(self, words: Floats, unbounded: Floats) -> GuardScores:
        """The loss is spam missed plus the cost of good blocked, at the threshold they set.

        A verdict counts as partly turned as it nears the threshold, so small steps add up.
        """
        log_odds = _bound_each(words, unbounded)
        threshold = threshold_log_odds(log_odds[self._good], self._budget, self._config)
        turned = expit(STEEPNESS * self._signs * (log_odds - threshold))
        return GuardScores(words, unbounded, log_odds, float(np.sum(self._costs * turned)))


def _choose(entries: Mapping[bytes, Entry], size: int) -> list[Lesson]:
    """Keys are hashes, so the lowest are a random sample that every learner agrees on."""
    groups: dict[tuple[str, str], dict[bytes, Lesson]] = defaultdict(dict)
    for key, entry in entries.items():
        if isinstance(entry, Lesson) and (origin := entry.origin) != "user":
            groups[origin, entry.label][key] = entry
    return [
        group[key] for _, group in sorted(groups.items()) for key in heapq.nsmallest(size, group)
    ]


@kernel
def _sum_by_row(
    rows_with: NDArray[np.int32],
    bounds: NDArray[np.int32],
    buckets: Buckets,
    changes: Floats,
    size: int,
) -> Floats:
    """For each of `size` rows, the sum of the changes to the buckets that it has."""
    sums = np.zeros(size)
    for index, bucket in enumerate(buckets):
        for row in rows_with[bounds[bucket] : bounds[bucket + 1]]:
            sums[row] += changes[index]
    return sums


@kernel
def _bound_each(words: Floats, unbounded: Floats) -> Floats:
    log_odds = np.empty(len(words))
    for row in range(len(words)):
        log_odds[row] = bound_shape(words[row], unbounded[row])
    return log_odds
