"""Unreported traffic, learned as ham, makes up for the ham that users never report."""

import heapq
from hashlib import blake2b

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_matrix

from spamweir.features.batches import TextBatch
from spamweir.features.tokens import FEATURES_VERSION
from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback import limits
from spamweir.feedback.limits import SAMPLE_SIZE
from spamweir.feedback.near_duplicates import NearDuplicateIndex, wording
from spamweir.feedback.state import LearnerState
from spamweir.messages import Messages
from spamweir.model.table import HAM
from spamweir.model.verdicts import DEFAULT_BUDGET, NO_OPINION
from spamweir.model.weighting import WEIGHT_STEP, separate_error_weights, whole_steps
from spamweir.store.lessons import MAX_ENTRY_BYTES, TrafficSample, lesson_key, storable

ARRIVALS_PER_DRAW = SAMPLE_SIZE // 2  # so a message is drawn twice on average, at most
MAX_BUCKETS = MAX_ENTRY_BYTES // 6  # of one sample, at five bytes each and with room to spare


class Counterweight:
    """Spends the credit that spam reports earn on samples of traffic.

    The messages of a sample weigh the same, or their weights would tell them apart.
    """

    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state = state
        self._reported_spam = near_duplicates.reported_spam
        self._pool: list[tuple[bytes, str]] = []  # each with the key that its lesson would have
        self._random = np.random.default_rng(0)
        self._arrivals = 0  # messages that no draw has answered yet
        self.is_paused = False

    def offer(self, messages: Messages) -> None:
        kept = [message for message in messages if message.text.strip()]
        self._pool += [
            (lesson_key(message), storable(message).text[: limits.SAMPLE_CHARACTERS])
            for message in kept
        ]
        del self._pool[: -limits.RECENT]
        self._arrivals = min(self._arrivals + len(kept), limits.RECENT)

    def settle(self, now: int) -> None:
        """Drop and draw samples, until they have used the credit that reports have earned.

        Each draw needs new traffic, or a few messages would be learned over and over.
        """
        state = self._state
        # Samples go with the reports that paid for them.
        while state.samples and state.credit_used > state.accounts.credit_earned:
            state.apply([(next(reversed(state.samples)), None)])
        while not self.is_paused and self._arrivals >= ARRIVALS_PER_DRAW:
            state.apply([(key, None) for key, it in state.samples.items() if not it.usable])
            oldest = now - limits.SAMPLE_LIFETIME
            expired = next((key for key, it in state.samples.items() if it.time < oldest), None)
            is_due = self._is_draw_due()
            if not (is_due or expired):
                return
            self._arrivals -= ARRIVALS_PER_DRAW
            if messages := self._choose():
                self._learn(messages, self._weight(messages) if is_due else 0.0, expired, now)

    @property
    def _unspent(self) -> float:
        accounts = self._state.accounts
        return accounts.credit_earned - accounts.credit_met - self._state.credit_used

    def _is_draw_due(self) -> bool:
        """No draw is due while good seeds score low: it would add little but unreported spam."""
        state = self._state
        if self._unspent < state.config.traffic_share:
            return False
        return state.guard.threshold_for(DEFAULT_BUDGET) > state.config.settled_threshold

    def _choose(self) -> Messages | None:
        """Distinct texts that the model passes, that nobody reported and that are like no spam."""
        state = self._state
        # With far too little ham, a model may pass nothing. Its least spam-like texts must do.
        lacks_ham = self._unspent > state.model.class_count_[HAM]
        # The unsure hold the good messages that teach most, and spam that only a guard can notice.
        highest = state.config.traffic_ceiling if state.guard.has_good_seeds else NO_OPINION
        chosen: dict[str, None] = {}
        order = self._random.permutation(len(self._pool))
        for start in range(0, len(order), 2 * SAMPLE_SIZE):
            drawn = (self._pool[at] for at in order[start : start + 2 * SAMPLE_SIZE].tolist())
            messages = Messages(
                [text for key, text in drawn if key not in state.entries and key not in state.marks]
            )
            if not messages:
                continue
            scores, rows = state.scorer.score(messages), VECTORIZER.transform(messages)
            ceiling = max(highest, np.quantile(scores, 1 / 3) if lacks_ham else 0)
            for row in np.flatnonzero(scores <= ceiling).tolist():
                if not any(self._reported_spam.variants(wording(rows, row))):
                    chosen[messages.texts[row]] = None
                if len(chosen) == SAMPLE_SIZE:
                    return Messages(list(chosen))
        return None

    def _weight(self, messages: Messages) -> float:
        error = separate_error_weights(self._state.model, TextBatch.of(messages), False).mean()
        weight = min(self._state.config.traffic_share * error, self._unspent / SAMPLE_SIZE)
        return max(whole_steps(weight), WEIGHT_STEP)

    def _learn(self, messages: Messages, weight: float, expired: bytes | None, now: int) -> None:
        """An expired sample leaves its weight to the new one, since the spam lessons stay."""
        state, rows = self._state, VECTORIZER.transform(messages)
        if weight and not self._passes_guard(rows, weight):
            if not expired:
                return
            weight = 0.0
        sample = _summed(rows, weight, now)
        if expired:
            sample = with_weight_of(state.samples[expired], sample)
            state.apply([(expired, None)])
        self._make_room()
        name = blake2b(sample.buckets + f"{now} {state.credit_used}".encode(), digest_size=16)
        state.apply([(b"T" + name.digest(), sample)])
        state.pooled_since_draw = 0.0

    def _passes_guard(self, rows: csr_matrix, weight: float) -> bool:
        """Traffic holds unreported spam, and liars can earn credit, so the guard checks it too."""
        state, model, guard = self._state, self._state.model, self._state.guard
        if not guard.has_good_seeds:  # It would see what a sample costs, and not what it repairs.
            return True
        words = np.unique(np.concatenate([wording(rows, row) for row in range(rows.shape[0])]))
        measures = np.setdiff1d(rows.indices, words)
        buckets, log_ratios = np.concatenate([words, measures]), model.table["log_ratios"]
        before = log_ratios[buckets].astype(np.float64)
        model.partial_fit(rows, HAM, sample_weight=weight)
        impact = guard.impact(buckets, log_ratios[buckets] - before, len(measures))
        model.partial_fit(rows, HAM, sample_weight=-weight)
        if state.sample_harm + impact.harm > state.config.pooled_harm_allowance:
            return False
        guard.accept(impact)
        state.charge_samples(impact.harm)
        return True

    def _make_room(self) -> None:
        """At a cap, drop the lowest-weight sample and add its weight to the next lowest."""
        state, most_bytes = self._state, limits.MAX_SAMPLE_BYTES - MAX_ENTRY_BYTES
        samples = state.samples
        while len(samples) >= limits.MAX_SAMPLES or state.sample_bytes > most_bytes:
            key, heir_key = heapq.nsmallest(2, samples, key=lambda key: samples[key].weight)
            state.apply([(key, None), (heir_key, with_weight_of(samples[key], samples[heir_key]))])


def with_weight_of(gone: TrafficSample, heir: TrafficSample) -> TrafficSample:
    return replace(heir, weight=heir.weight + gone.weight, credit=heir.credit + gone.credit)


def _summed(rows: csr_matrix, weight: float, now: int) -> TrafficSample:
    found, counts = np.unique(rows.indices, return_counts=True)
    buckets = found[:MAX_BUCKETS].astype("<u4").tobytes()
    tallies = counts[:MAX_BUCKETS].astype(np.uint8).tobytes()
    credit = SAMPLE_SIZE * weight
    return TrafficSample(buckets, tallies, SAMPLE_SIZE, weight, credit, now, FEATURES_VERSION)
