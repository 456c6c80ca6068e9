"""The learner's copy of the model, which runs ahead of the model topic."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from spamweir.feedback.allowance import Allowances
from spamweir.feedback.credit import Credit
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Scorer
from spamweir.store.lesson_store import learn_replacements
from spamweir.store.lessons import Change, Entry, Forgotten, Lesson, TrafficSample, Vote, footprint

Indexed = TypeVar("Indexed")


class LearnerState:
    """Entries, the changes not yet drained, and indexes and totals to read.

    All of those derive from the entries, so a new learner arrives at the same ones.
    """

    def __init__(self, entries: Mapping[bytes, Entry]) -> None:
        self.entries: dict[bytes, Entry] = {}
        self.model = SparseMultinomialNB.empty()
        self.scorer = Scorer(self.model.table)
        self.allowances = Allowances()
        self.credit = Credit()
        # Each index has its latest change last.
        self.traffic: dict[bytes, TrafficSample] = {}
        self.corrections: dict[bytes, Lesson] = {}
        self.known_ham: dict[bytes, Lesson] = {}
        self.marks: dict[bytes | None, dict[bytes, Forgotten]] = {}  # by hashed reporter
        self.lessons = self.lesson_bytes = self.traffic_bytes = 0
        self.revision = 0  # goes up with every change
        # For each key that has changed since the last drain, the entry that it had then.
        self._at_last_drain: dict[bytes, Entry | None] = {}
        self.apply(entries.items())
        self._at_last_drain.clear()

    def lesson(self, key: bytes) -> Lesson | None:
        entry = self.entries.get(key)
        return entry if isinstance(entry, Lesson) else None

    def votes_at_last_drain(self, key: bytes) -> tuple[Vote, ...]:
        """The votes that a lesson had at the last drain, if it has changed since."""
        return _votes(self._at_last_drain.get(key))

    def apply(self, changes: Iterable[Change]) -> None:
        """Store the changes and count them in the model."""
        replaced = []
        for key, new in changes:
            old = self.entries.get(key)
            if new != old:
                self.store(key, new)
                replaced.append((old, new))
        learn_replacements(self.model, replaced)

    def store(self, key: bytes, new: Entry | None) -> None:
        """Store one change that the caller has already counted in the model."""
        old = self.entries.pop(key, None)
        self._at_last_drain.setdefault(key, old)
        self.revision += 1
        if old is not None:
            self._count_entry(key, old, -1)
        if new is not None:
            self.entries[key] = new
            self._count_entry(key, new, 1)
        self._count_votes(_votes(old), _votes(new))

    def drain(self) -> list[Change]:
        """What differs from the last drain, in the order in which it first changed."""
        before, self._at_last_drain = self._at_last_drain, {}
        return [(key, new) for key, old in before.items() if (new := self.entries.get(key)) != old]

    def _count_votes(self, old: Collection[Vote], new: Collection[Vote]) -> None:
        if old and new:  # Most of a crowd's votes stay, and need not be counted again.
            before, after = set(old), set(new)
            old, new = before - after, after - before
        for sign, votes in ((-1, old), (1, new)):
            for vote in votes:
                self.allowances.count(vote, sign)
                self.credit.count(vote, sign)

    def _count_entry(self, key: bytes, entry: Entry, sign: int) -> None:
        if isinstance(entry, Lesson):
            self.lessons += sign
            self.lesson_bytes += sign * footprint(entry)
            origin = entry.origin
            if origin == "operator":
                _index(self.corrections, key, entry, sign)
            if entry.label == "ham" and origin != "user":
                _index(self.known_ham, key, entry, sign)
        elif isinstance(entry, TrafficSample):
            self.traffic_bytes += sign * footprint(entry)
            self.credit.used += sign * entry.credit
            _index(self.traffic, key, entry, sign)
        else:
            _index(self.marks.setdefault(entry.reporter, {}), key, entry, sign)


def _index(index: dict[bytes, Indexed], key: bytes, entry: Indexed, sign: int) -> None:
    if sign > 0:
        index[key] = entry
    else:
        del index[key]


def _votes(entry: Entry | None) -> tuple[Vote, ...]:
    return entry.votes if isinstance(entry, Lesson) else ()
