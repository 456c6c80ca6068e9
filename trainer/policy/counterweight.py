"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

import heapq
import random
from collections.abc import Sequence
from hashlib import blake2b
from itertools import islice

import numpy as np
from msgspec.structs import replace

from trainer.features import FEATURES_VERSION, Rows, featurise
from trainer.lessons import MAX_ENTRY_BYTES, Traffic, lesson_key, storable_text
from trainer.policy.draft import Draft
from trainer.policy.resemblance import Resemblance
from trainer.policy.trial import rounded
from trainer.verdicts import NO_OPINION
from trainer.weighing import WEIGHT_STEP

POOL = 2000
POOL_CHARACTERS = 4000
# A smaller pool cannot show that traffic has nothing more to teach.
TELLING_POOL = 500
CANDIDATES = 100
SUMMED = 20
# A draw waits for this much credit, or in a large model for this share of all that was used.
LEAST_CREDIT, LEAST_SHARE = 0.25, 1 / 500
LEAST_NEWS = 5
LEAST_ERROR = 0.05
MAX_DRAWS = 20
MAX_SUMS = 1000
MAX_TRAFFIC_BYTES = 16_000_000
MAX_BUCKETS = MAX_ENTRY_BYTES // 6
LIFETIME = 30 * 24 * 3600 * 1000


class Counterweight:
    """Spends the credit that spam reports earn on sums of messages.

    The messages of a sum weigh the same, or their weights would tell them apart.
    """

    def __init__(self, draft: Draft, resemblance: Resemblance) -> None:
        self._draft = draft
        self._reported_spam = resemblance.reported_spam
        self._pool: list[tuple[bytes, str]] = []  # each with the key that its lesson would have
        self._random = random.Random(0)
        self._news = 0  # reports and messages since the last look
        self._paused = False

    def offer(self, texts: Sequence[str]) -> None:
        kept = [text for text in map(storable_text, texts) if text.strip()]
        self._pool += [(lesson_key(text), text[:POOL_CHARACTERS]) for text in kept]
        del self._pool[:-POOL]
        self._news += len(kept)

    def pause(self) -> None:
        """Draw nothing until there are reports again."""
        self._paused = True

    def notice(self, reports: int) -> None:
        self._paused &= not reports
        self._news += reports

    def settle(self, now: int) -> None:
        draft = self._draft
        # Sums go with the reports that paid for them.
        while draft.credit_used > draft.earned_credit:
            draft.apply([(next(reversed(draft.traffic)), None)])
        if self._paused or self._news < LEAST_NEWS:
            return
        self._news = 0
        self._expire(now)
        for _ in range(MAX_DRAWS):
            is_due = draft.unspent_credit >= max(LEAST_CREDIT, LEAST_SHARE * draft.credit_used)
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
        rows = featurise(self._choose())
        if len(rows) < SUMMED:
            return False
        error = sum(draft.weigher.weight_row(rows, row, False) for row in range(SUMMED)) / SUMMED
        if error < LEAST_ERROR and len(self._pool) < TELLING_POOL:
            return False
        weight = max(rounded(min(draft.unspent_credit / SUMMED, error)), WEIGHT_STEP)
        # Credit that traffic has no use for lapses, or it would pile up without end.
        credit = draft.unspent_credit if error < LEAST_ERROR else SUMMED * weight
        entry = _summed(rows, weight, credit, now)
        self._make_room()
        name = blake2b(entry.buckets + f"{now} {draft.credit_used}".encode(), digest_size=16)
        draft.apply([(b"T" + name.digest(), entry)])
        return True

    def _choose(self) -> list[str]:
        """Messages that the model lets through, that nobody reported and that are like no spam.

        While traffic is scarce, the operator's ham fills in.
        """
        draft = self._draft
        sample = self._random.sample(self._pool, min(CANDIDATES, len(self._pool)))
        texts = list({text: None for key, text in sample if key not in draft.entries})
        rows = featurise(texts)
        scores = draft.weigher.score(rows).tolist()
        # A model that has come to block nearly everything must still find its way back.
        ceiling = max([NO_OPINION, *sorted(scores)[: len(scores) // 4]])
        harmless = (
            text
            for row, text in enumerate(texts)
            if scores[row] <= ceiling and not any(self._reported_spam.variants(rows.wording(row)))
        )
        chosen = dict.fromkeys(islice(harmless, SUMMED))
        if len(self._pool) < CANDIDATES:
            known = list(islice(reversed(draft.known_ham.values()), POOL))
            for lesson in self._random.sample(known, min(SUMMED - len(chosen), len(known))):
                chosen[lesson.text[:POOL_CHARACTERS]] = None
        return list(chosen)

    def _make_room(self) -> None:
        """One random sample is as good as another, so the lightest leaves its weight to the next."""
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
