"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

import heapq
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix

from spamweir.features.batches import TextBatch
from spamweir.features.tokens import FEATURES_VERSION
from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.near_duplicates import NearDuplicateIndex, wording
from spamweir.feedback.state import LearnerState
from spamweir.messages import Messages
from spamweir.model.verdicts import NO_OPINION
from spamweir.model.weighting import WEIGHT_STEP, error_weights, whole_steps
from spamweir.reports import DAY
from spamweir.store.lessons import MAX_ENTRY_BYTES, TrafficSample, lesson_key, storable

POOL = 2000  # the latest messages, which sums are drawn from
POOL_CHARACTERS = 4000  # of each
# A smaller pool cannot show that traffic has nothing more to teach.
TELLING_POOL = 500
SUM_SIZE = 20  # messages
# A draw waits for this much credit, or in a large model for this share of all that was used.
LEAST_CREDIT, LEAST_SHARE = 0.25, 1 / 500
LEAST_ARRIVALS = 5  # reports or messages between two rounds of draws
MAX_DRAWS = 20  # in one round
# The error weight that traffic may keep. The head start is only for a model that needs it.
TOLERATED_ERROR, TOLERATED_AT_FIRST = 0.015, 0.05
MAX_SUMS = 1000
MAX_TRAFFIC_BYTES = 16_000_000
MAX_BUCKETS = MAX_ENTRY_BYTES // 6  # of one sum, at five bytes each and with room to spare
LIFETIME = 30 * DAY


class Counterweight:
    """Spends the credit that spam reports earn on sums of messages.

    The messages of a sum weigh the same, or their weights would tell them apart.
    """

    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state = state
        self._reported_spam = near_duplicates.reported_spam
        self._pool: list[tuple[bytes, str]] = []  # each with the key that its lesson would have
        self._random = np.random.default_rng(0)
        self._arrivals = 0
        self._paused = False

    def offer(self, messages: Messages) -> None:
        kept = [each for each in map(storable, messages) if each.text.strip()]
        self._pool += [(lesson_key(each), each.text[:POOL_CHARACTERS]) for each in kept]
        del self._pool[:-POOL]
        self._arrivals += len(kept)

    def pause(self) -> None:
        """Draw nothing until there are reports again."""
        self._paused = True

    def count_reports(self, reports: int) -> None:
        if reports:
            self._paused = False
        self._arrivals += reports

    def settle(self, now: int) -> None:
        """Drop and draw sums, until they have used about the credit that reports have earned."""
        state = self._state
        # Sums go with the reports that paid for them.
        while state.traffic and state.credit.used > state.credit.earned:
            state.apply([(next(reversed(state.traffic)), None)])
        if self._paused or self._arrivals < LEAST_ARRIVALS:
            return
        self._arrivals = 0
        self._expire(now)
        for _ in range(MAX_DRAWS):
            is_due = state.credit.unspent >= max(LEAST_CREDIT, LEAST_SHARE * state.credit.used)
            if not is_due or not self._draw(now):
                break

    def _expire(self, now: int) -> None:
        """Dropping a sum frees its credit. An old one stays until traffic can replace it."""
        oldest = now - LIFETIME if len(self._pool) >= TELLING_POOL else 0
        sums = self._state.traffic.items()
        self._state.apply([(key, None) for key, it in sums if it.time < oldest or not it.usable])

    def _draw(self, now: int) -> bool:
        """Add one sum, if there are messages enough and they have something to teach."""
        state = self._state
        texts = self._choose()
        if not texts:
            return False
        rows = VECTORIZER.transform(texts)
        errors = [
            float(error_weights(state.model, TextBatch.of([text]), rows[row], False)[0])
            for row, text in enumerate(texts)
        ]
        error = sum(errors) / SUM_SIZE
        tolerated = TOLERATED_AT_FIRST if state.credit.is_head_start else TOLERATED_ERROR
        teaches_little = error < 2 * tolerated
        if teaches_little and len(self._pool) < TELLING_POOL:
            return False
        wanted = min(error - tolerated, state.credit.unspent / SUM_SIZE)
        weight = max(whole_steps(wanted), WEIGHT_STEP)
        # Credit that traffic has no use for lapses, or it would pile up without end.
        credit = state.credit.unspent if teaches_little else SUM_SIZE * weight
        entry = _summed(rows, weight, credit, now)
        self._make_room()
        name = blake2b(entry.buckets + f"{now} {state.credit.used}".encode(), digest_size=16)
        state.apply([(b"T" + name.digest(), entry)])
        return True

    def _choose(self) -> list[str]:
        """Distinct texts for one sum, or none. Where traffic is scarce, the operator's ham serves.

        The two are never mixed: known texts could be subtracted to reveal the others.
        """
        for source in (self._harmless_traffic(), self._known_ham()):
            chosen: dict[str, None] = {}
            for text in source:
                chosen[text] = None
                if len(chosen) == SUM_SIZE:
                    return list(chosen)
        return []

    def _harmless_traffic(self) -> Iterator[str]:
        """In random order: what the model lets through, nobody reported, and is like no spam."""
        state = self._state
        # With next to no ham, a model may let nothing through. Its least spam-like must do.
        lacks_ham = state.credit.is_far_behind and len(state.known_ham) < SUM_SIZE
        order = self._random.permutation(len(self._pool))
        for start in range(0, len(order), 2 * SUM_SIZE):
            sample = (self._pool[at] for at in order[start : start + 2 * SUM_SIZE].tolist())
            texts = [text for key, text in sample if key not in state.entries]
            rows = VECTORIZER.transform(texts)
            scores = state.scorer.score(texts)
            ceiling = NO_OPINION
            if lacks_ham and texts:
                ceiling = max(ceiling, float(np.quantile(scores, 1 / 3)))
            for row in np.flatnonzero(scores <= ceiling).tolist():
                if not any(self._reported_spam.variants(wording(rows, row))):
                    yield texts[row]

    def _known_ham(self) -> Iterator[str]:
        latest = list(islice(reversed(self._state.known_ham.values()), POOL))
        for at in self._random.permutation(len(latest)):
            yield latest[at].text[:POOL_CHARACTERS]

    def _make_room(self) -> None:
        """At the cap, drop the lowest-weight sample and add its weight to the next lowest."""
        state = self._state
        sums = state.traffic
        while len(sums) >= MAX_SUMS or state.traffic_bytes > MAX_TRAFFIC_BYTES - MAX_ENTRY_BYTES:
            key, heir_key = heapq.nsmallest(2, sums, key=lambda key: sums[key].weight)
            gone, heir = sums[key], sums[heir_key]
            heir = replace(heir, weight=heir.weight + gone.weight, credit=heir.credit + gone.credit)
            state.apply([(key, None), (heir_key, heir)])


def _summed(rows: csr_matrix, weight: float, credit: float, now: int) -> TrafficSample:
    found, counts = np.unique(rows.indices, return_counts=True)
    buckets = found[:MAX_BUCKETS].astype("<u4").tobytes()
    tallies = counts[:MAX_BUCKETS].astype(np.uint8).tobytes()
    return TrafficSample(buckets, tallies, rows.shape[0], weight, credit, now, FEATURES_VERSION)
