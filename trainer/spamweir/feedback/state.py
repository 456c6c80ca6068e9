"""The learner's copy of the model, which runs ahead of the model topic."""

from collections.abc import Collection, Iterable
from typing import TypeVar

from spamweir.config import PolicyConfig
from spamweir.feedback.accounts import Accounts
from spamweir.feedback.guard import GuardSet, is_trusted
from spamweir.feedback.limits import RESCORE_AFTER
from spamweir.model.scoring import Scorer
from spamweir.model.verdicts import Budget
from spamweir.store.lesson_store import LessonStore, learn_replacements
from spamweir.store.lessons import Change, Entry, Forgotten, Lesson, TrafficSample, Vote, footprint

Indexed = TypeVar("Indexed")


class LearnerState:
    """A `LessonStore`, the changes to it that are not yet drained, and indexes and totals.

    Those derive from the entries, so a new learner arrives at the same ones. The exceptions are
    `sample_harm` and `pooled_since_draw`, which it starts at zero.
    """

    def __init__(self, store: LessonStore, budget: Budget, config: PolicyConfig) -> None:
        self.store, self.config, self._budget = store, config, budget
        self.entries, self.model = store.entries, store.model
        self.scorer = Scorer(store.model.table)
        self.accounts = Accounts(config)
        self.samples: dict[bytes, TrafficSample] = {}  # the latest change last
        self.marks: dict[bytes | None, dict[bytes, Forgotten]] = {}  # by subject
        self.lesson_bytes = self.sample_bytes = 0
        self.credit_used = 0.0  # by the samples
        self.sample_harm = 0.0  # what this learner's samples have done to the guard set
        self.pooled_since_draw = 0.0  # the weight of anonymous spam reports since the last sample
        # For each key that has changed since the last drain, the entry that it had then.
        self._at_last_drain: dict[bytes, Entry | None] = {}
        self._guard: GuardSet | None = None
        self._has_new_members = False  # whether the operator's lessons have changed since
        self._drift = 0.0  # the weight that has changed since the guard set was scored
        for key, entry in store.entries.items():
            self._count(key, None, entry)

    @property
    def guard(self) -> GuardSet:
        """Scored anew if the model has drifted. Ask while the model is the sum of the entries."""
        if self._guard is None or self._drift > RESCORE_AFTER * self.model.class_count_.sum():
            return self.exact_guard()
        return self._guard

    def exact_guard(self) -> GuardSet:
        """The guard set, scored anew after any change, however small."""
        # A guard set has no members while the model is untrained.
        if not self._guard or self._has_new_members or not self.scorer.trained:
            self._guard = GuardSet(self.entries, self.model, self._budget, self.config)
        elif self._drift:
            self._guard.rescore()
        self._has_new_members, self._drift = False, 0.0
        return self._guard

    def charge_samples(self, harm: float) -> None:
        """A report's gain comes before the samples that it pays for, so some may be saved up."""
        self.sample_harm = max(self.sample_harm + harm, -self.config.pooled_harm_allowance)

    def lesson(self, key: bytes) -> Lesson | None:
        entry = self.entries.get(key)
        return entry if isinstance(entry, Lesson) else None

    def votes_at_last_drain(self, key: bytes) -> tuple[Vote, ...]:
        """The votes that a lesson had at the last drain, if it has changed since."""
        return _votes(self._at_last_drain.get(key))

    def apply(self, changes: Iterable[Change]) -> None:
        """Store the changes, and teach them to the model."""
        replaced = [(self.put(key, it), it) for key, it in changes if it != self.entries.get(key)]
        learn_replacements(self.model, replaced)

    def put(self, key: bytes, new: Entry | None) -> Entry | None:
        """Store a change that the caller teaches the model itself. Returns the old entry."""
        old = self.store.put(key, new)
        self._at_last_drain.setdefault(key, old)
        self._count(key, old, new)
        self._has_new_members |= is_trusted(old) or is_trusted(new)
        self._drift += abs(_signed_weight(new) - _signed_weight(old))
        return old

    def drain(self) -> list[Change]:
        """What differs from the last drain, in the order in which it first changed."""
        before, self._at_last_drain = self._at_last_drain, {}
        return [(key, new) for key, old in before.items() if (new := self.entries.get(key)) != old]

    def _count(self, key: bytes, old: Entry | None, new: Entry | None) -> None:
        for sign, entry in ((-1, old), (1, new)):
            if isinstance(entry, Lesson):
                self.lesson_bytes += sign * footprint(entry)
            elif isinstance(entry, TrafficSample):
                self.sample_bytes += sign * footprint(entry)
                self.credit_used += sign * entry.credit
                _index(self.samples, key, entry, sign)
            elif entry is not None:
                _index(self.marks.setdefault(entry.subject, {}), key, entry, sign)
        self._count_votes(_votes(old), _votes(new))

    def _count_votes(self, old: Collection[Vote], new: Collection[Vote]) -> None:
        if old and new:  # Most of a crowd's votes stay, and need not be counted again.
            before, after = set(old), set(new)
            old, new = before - after, after - before
        for sign, votes in ((-1, old), (1, new)):
            for vote in votes:
                self.accounts.count(vote, sign)


def _index(index: dict[bytes, Indexed], key: bytes, entry: Indexed, sign: int) -> None:
    if sign > 0:
        index[key] = entry
    else:
        del index[key]


def _votes(entry: Entry | None) -> tuple[Vote, ...]:
    return entry.votes if isinstance(entry, Lesson) else ()


def _signed_weight(entry: Entry | None) -> float:
    """Positive for spam and negative for ham."""
    if isinstance(entry, Lesson):
        return entry.weight if entry.label == "spam" else -entry.weight
    return -entry.weight * entry.messages if isinstance(entry, TrafficSample) else 0.0
