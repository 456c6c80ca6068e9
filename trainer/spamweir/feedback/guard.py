"""The guard set: trusted lessons, on which the harm of a user's report is measured.

This is "reject on negative impact" (Nelson and others, LEET 2008). The good seeds among them also
set the spam threshold.
"""

import heapq
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple, TypeGuard

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from spamweir.compiled import kernel
from spamweir.config import PolicyConfig
from spamweir.features.batches import TextBatch
from spamweir.features.tokens import MEASURES
from spamweir.features.vectorizer import VECTORIZER, Buckets
from spamweir.feedback.limits import GUARD_SIZE
from spamweir.messages import Messages
from spamweir.model.held_out import held_out_odds
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import bound_shape
from spamweir.model.threshold import DEFAULT_LOG_ODDS, spam_threshold, threshold_log_odds
from spamweir.model.verdicts import DEFAULT_BUDGET, Budget
from spamweir.store.lessons import Entry, Lesson

STEEPNESS = 2  # a verdict goes from a tenth turned to nine tenths over about two log-odds


class GuardScores(NamedTuple):
    """For each guard lesson, the log-odds of its words, with its shape too, and as bounded."""

    words: Floats
    unbounded: Floats
    log_odds: Floats
    missed: float  # the share of spam
    blocked: float  # the share of good messages
    is_strict: bool  # whether good seeds hold the default budget's threshold above the default


class Impact(NamedTuple):
    """What a change to the model would do to the guard set. A negative `harm` is a gain."""

    harm: float
    missed: float  # the change in the share of spam missed
    scores: GuardScores


class GuardSet:
    """Trusted lessons and their scores: exact after `rescore`, and estimated after `accept`."""

    def __init__(
        self,
        entries: Mapping[bytes, Entry],
        model: SparseMultinomialNB,
        budget: Budget,
        config: PolicyConfig,
    ) -> None:
        self._model, self._budget, self._config = model, budget, config
        lessons = _choose(entries) if Scorer(model.table).trained else []
        messages = Messages.of(lesson.message for lesson in lessons)
        self._batch, self._rows = TextBatch.of(messages), VECTORIZER.transform(messages)
        self._is_spam = is_spam = np.array([lesson.label == "spam" for lesson in lessons], bool)
        is_seed = np.array([lesson.origin == "seed" for lesson in lessons], bool)
        # A seed stands for messages that the model has not seen, and a correction for itself.
        self._undone = is_seed * [lesson.weight for lesson in lessons]
        # Corrections are mistakes that someone noticed, so only seeds are a random sample.
        self._good = np.flatnonzero(is_seed & ~is_spam)
        self._shares = np.array([it / max(it.sum(), 1) for it in (is_spam, ~is_spam)])
        self.rescore()

    def __len__(self) -> int:
        return len(self._is_spam)

    def rescore(self) -> None:
        odds = held_out_odds(self._model, self._batch, self._rows, self._is_spam, self._undone)
        self._scales, self._good_parts = odds.scales, odds.parts[self._good]
        self._scores = self._scored(odds.words, odds.unbounded)

    @property
    def has_good_seeds(self) -> bool:
        return bool(len(self._good))

    @property
    def spam_threshold(self) -> float:
        return self.threshold_for(self._budget)

    def threshold_for(self, budget: Budget) -> float:
        good = self._scores.log_odds[self._good]
        return spam_threshold(good, budget, self._config, self._good_parts)

    def impact(self, buckets: Buckets, changes: Floats, measures: int = MEASURES) -> Impact:
        """The impact of changing the log ratios of buckets, the last of which are measures.

        Blocking less earns nothing, or it would pay for letting any amount of spam through.
        Nor does catching more while good messages score high, when it would pay for blocking them.
        """
        by_words, by_shape = (
            self._scales
            * _sum_by_row(*self._rows_with, buckets[it], changes[it], len(self._scales))
            for it in (slice(-measures), slice(-measures, None))
        )
        before = self._scores
        after = self._scored(before.words + by_words, before.unbounded + by_words + by_shape)
        missed, blocked = after.missed - before.missed, max(after.blocked - before.blocked, 0.0)
        counted = max(missed, 0.0) if after.is_strict else missed
        return Impact(counted + self._config.blocked_cost * blocked, missed, after)

    def accept(self, impact: Impact) -> None:
        self._scores = impact.scores

    @cached_property
    def _rows_with(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """The rows that have each bucket, end to end, and each bucket's bounds among them."""
        by_bucket = self._rows.tocsc()
        return by_bucket.indices, by_bucket.indptr

    def _scored(self, words: Floats, unbounded: Floats) -> GuardScores:
        """The scores, and the errors at the threshold that they set.

        A verdict counts as partly turned as it nears the threshold, so small steps add up.
        """
        log_odds = _bound_each(words, unbounded)
        good = log_odds[self._good]
        threshold = threshold_log_odds(good, self._budget, self._config, self._good_parts)
        caught, blocked = self._shares @ expit(STEEPNESS * (log_odds - threshold))
        is_strict = threshold_log_odds(good, DEFAULT_BUDGET, self._config) > DEFAULT_LOG_ODDS
        return GuardScores(words, unbounded, log_odds, float(1 - caught), float(blocked), is_strict)


def is_trusted(entry: Entry | None) -> TypeGuard[Lesson]:
    return isinstance(entry, Lesson) and entry.origin != "user"


def _choose(entries: Mapping[bytes, Entry]) -> list[Lesson]:
    """Keys are hashes, so the lowest are a random sample that every learner agrees on."""
    groups: dict[tuple[str, str], dict[bytes, Lesson]] = defaultdict(dict)
    for key, entry in entries.items():
        if is_trusted(entry):
            groups[entry.origin, entry.label][key] = entry
    return [
        group[key]
        for _, group in sorted(groups.items())
        for key in heapq.nsmallest(GUARD_SIZE, group)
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
