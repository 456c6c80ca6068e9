"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

import heapq
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice

import numpy as np
from msgspec.structs import replace

from spamweir.features.batches import FEATURES_VERSION, Rows, featurise
from spamweir.feedback.near_duplicates import Resemblance
from spamweir.feedback.state import Draft
from spamweir.model.verdicts import NO_OPINION
from spamweir.model.weighting import WEIGHT_STEP, whole_steps
from spamweir.reports import DAY
from spamweir.store.lessons import MAX_ENTRY_BYTES, Traffic, lesson_key, storable_text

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

    def __init__(self, draft: Draft, resemblance: Resemblance) -> None:
        self._draft = draft
        self._reported_spam = resemblance.reported_spam
        self._pool: list[tuple[bytes, str]] = []  # each with the key that its lesson would have
        self._random = np.random.default_rng(0)
        self._arrivals = 0
        self._paused = False

    def offer(self, texts: Sequence[str]) -> None:
        kept = [text for text in map(storable_text, texts) if text.strip()]
        self._pool += [(lesson_key(text), text[:POOL_CHARACTERS]) for text in kept]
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
        draft = self._draft
        # Sums go with the reports that paid for them.
        while draft.traffic and draft.credit.used > draft.credit.earned:
            draft.apply([(next(reversed(draft.traffic)), None)])
        if self._paused or self._arrivals < LEAST_ARRIVALS:
            return
        self._arrivals = 0
        self._expire(now)
        for _ in range(MAX_DRAWS):
            is_due = draft.credit.unspent >= max(LEAST_CREDIT, LEAST_SHARE * draft.credit.used)
            if not is_due or not self._draw(now):
                break

    def _expire(self, now: int) -> None:
        """Dropping a sum frees its credit. An old one stays until traffic can replace it."""
        oldest = now - LIFETIME if len(self._pool) >= TELLING_POOL else 0
        sums = self._draft.traffic.items()
        self._draft.apply([(key, None) for key, it in sums if it.time < oldest or not it.usable])

    def _draw(self, now: int) -> bool:
        """Add one sum, if there are messages enough and they have something to teach."""
        draft = self._draft
        texts = self._choose()
        if not texts:
            return False
        rows = featurise(texts)
        errors = [draft.weigher.error_weight(rows, row, False) for row in range(SUM_SIZE)]
        error = sum(errors) / SUM_SIZE
        tolerated = TOLERATED_AT_FIRST if draft.credit.is_head_start else TOLERATED_ERROR
        teaches_little = error < 2 * tolerated
        if teaches_little and len(self._pool) < TELLING_POOL:
            return False
        wanted = min(error - tolerated, draft.credit.unspent / SUM_SIZE)
        weight = max(whole_steps(wanted), WEIGHT_STEP)
        # Credit that traffic has no use for lapses, or it would pile up without end.
        credit = draft.credit.unspent if teaches_little else SUM_SIZE * weight
        entry = _summed(rows, weight, credit, now)
        self._make_room()
        name = blake2b(entry.buckets + f"{now} {draft.credit.used}".encode(), digest_size=16)
        draft.apply([(b"T" + name.digest(), entry)])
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
        draft = self._draft
        # With next to no ham, a model may let nothing through. Its least spam-like must do.
        lacks_ham = draft.credit.is_far_behind and len(draft.known_ham) < SUM_SIZE
        order = self._random.permutation(len(self._pool))
        for start in range(0, len(order), 2 * SUM_SIZE):
            sample = (self._pool[at] for at in order[start : start + 2 * SUM_SIZE].tolist())
            texts = [text for key, text in sample if key not in draft.entries]
            rows = featurise(texts)
            scores = draft.weigher.score(rows)
            ceiling = NO_OPINION
            if lacks_ham and texts:
                ceiling = max(ceiling, float(np.quantile(scores, 1 / 3)))
            for row in np.flatnonzero(scores <= ceiling).tolist():
                if not any(self._reported_spam.variants(rows.wording(row))):
                    yield texts[row]

    def _known_ham(self) -> Iterator[str]:
        latest = list(islice(reversed(self._draft.known_ham.values()), POOL))
        for at in self._random.permutation(len(latest)):
            yield latest[at].text[:POOL_CHARACTERS]

    def _make_room(self) -> None:
        """Any sample is as good as another, so the lightest leaves its weight to the next."""
        draft = self._draft
        sums = draft.traffic
        while len(sums) >= MAX_SUMS or draft.traffic_bytes > MAX_TRAFFIC_BYTES - MAX_ENTRY_BYTES:
            key, heir_key = heapq.nsmallest(2, sums, key=lambda key: sums[key].weight)
            gone, heir = sums[key], sums[heir_key]
            heir = replace(heir, weight=heir.weight + gone.weight, credit=heir.credit + gone.credit)
            draft.apply([(key, None), (heir_key, heir)])


def _summed(rows: Rows, weight: float, credit: float, now: int) -> Traffic:
    counts = rows.summed(np.ones(len(rows)))
    buckets = counts.buckets[:MAX_BUCKETS].astype("<u4").tobytes()
    tallies = counts.values[:MAX_BUCKETS].astype(np.uint8).tobytes()
    return Traffic(buckets, tallies, len(rows), weight, credit, now, FEATURES_VERSION)
