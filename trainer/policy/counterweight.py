"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from trainer.features import FEATURES_VERSION, Rows, featurise
from trainer.lessons import MAX_ENTRY_BYTES, Traffic, lesson_key, storable_text
from trainer.policy.draft import Draft
from trainer.policy.resemblance import Resemblance
from trainer.policy.trial import rounded
from trainer.weighing import WEIGHT_STEP

POOL = 2000
POOL_CHARACTERS = 4000
CANDIDATES = 100
SUMMED = 20
LEAST_CREDIT = 0.5
MAX_DRAWS = 20
MAX_TRAFFIC_BYTES = 24_000_000
MAX_BUCKETS = MAX_ENTRY_BYTES // 6
LIFETIME = 30 * 24 * 3600 * 1000
FRESH = 5
QUANTILE = 0.25
CEILING = 0.5
POWER = 1.0
GAIN = 1.0
FULL = 500
SATED = 0.05


class Counterweight:
    """Spends the credit that spam reports earn on sums of messages, each weighing the same."""

    def __init__(self, draft: Draft, resemblance: Resemblance) -> None:
        self._draft = draft
        self._resemblance = resemblance
        self._pool: list[tuple[bytes, str]] = []  # with the key that a report of it would have
        self._random = np.random.default_rng(0)
        self._news = 0  # reports and messages since the last draw
        self._paused = False

    def offer(self, texts: Sequence[str]) -> None:
        kept = [text for text in map(storable_text, texts) if text.strip()]
        self._pool += [(lesson_key(text), text[:POOL_CHARACTERS]) for text in kept]
        del self._pool[:-POOL]
        self._news += len(kept)

    def pause(self) -> None:
        """Leave a restored model as it is, until there are reports again."""
        self._paused = True

    def resume(self, reports: int) -> None:
        self._paused &= not reports
        self._news += reports

    def settle(self, now: int) -> None:
        draft = self._draft
        # Sums go with the reports that paid for them.
        while draft.credit_used > draft.credit["spam"]:
            draft.apply([(next(reversed(draft.traffic)), None)])
        if self._paused or self._news < FRESH:
            return
        self._expire(now)
        for _ in range(MAX_DRAWS):
            if draft.unspent_credit < LEAST_CREDIT:
                break
            self._news = 0
            if not self._draw(now):
                break
            self._expire(now)

    def _expire(self, now: int) -> None:
        draft = self._draft
        while draft.traffic:
            key, oldest = next(iter(draft.traffic.items()))
            replaceable = oldest.time < now - LIFETIME and len(self._pool) >= FULL
            if oldest.usable and not replaceable and draft.traffic_bytes <= MAX_TRAFFIC_BYTES:
                break
            draft.apply([(key, None)])

    def _draw(self, now: int) -> bool:
        draft = self._draft
        rows, eligible = self._candidates()
        if len(eligible) < SUMMED:
            return False
        errors = np.array([draft.weigher.weight_row(rows, row, False) for row in eligible])
        drawn = np.argsort(
            self._random.exponential(size=len(errors)) / (errors + WEIGHT_STEP / 8) ** POWER
        )[:SUMMED]
        credit = draft.unspent_credit
        error = GAIN * float(errors[drawn].mean())
        sated = error < SATED
        if sated and len(self._pool) < FULL:
            return False
        weight = rounded(min(credit / SUMMED, error))
        used = credit if sated else SUMMED * weight
        counts = Rows.join([rows[row] for row in eligible[drawn]]).summed(np.ones(SUMMED))
        kept = slice(MAX_BUCKETS if weight else 0)
        buckets = counts.buckets[kept].astype("<u4").tobytes()
        tallies = counts.values[kept].astype(np.uint8).tobytes()
        key = (
            b"T"
            + blake2b(buckets + repr((now, draft.credit_used)).encode(), digest_size=16).digest()
        )
        draft.apply([(key, Traffic(buckets, tallies, SUMMED, weight, used, now, FEATURES_VERSION))])
        return True

    def _candidates(self) -> tuple[Rows, NDArray[np.intp]]:
        draft = self._draft
        sample = [self._pool[at] for at in self._random.permutation(len(self._pool))[:CANDIDATES]]
        texts = list({text: None for key, text in sample if key not in draft.entries})
        unreported = len(texts)
        if (room := CANDIDATES - len(self._pool)) > 0:
            known = list(islice(reversed(draft.known_ham.values()), POOL))
            texts += [
                known[i].text[:POOL_CHARACTERS] for i in self._random.permutation(len(known))[:room]
            ]
        rows = featurise(texts)
        if len(texts) < SUMMED:
            return rows, np.arange(0)
        scores = draft.weigher.score(rows)
        fit = (scores <= max(CEILING, np.quantile(scores, QUANTILE))) & ~np.array(
            [
                any(self._resemblance.reported_spam.variants(rows.buckets(r)))
                for r in range(len(rows))
            ]
        )
        fit[unreported:] = True
        return rows, np.flatnonzero(fit)
