"""The learner's copy of the model, which runs ahead of the model topic."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from trainer.features import featurise
from trainer.lessons import Change, Entry, Forgotten, Lesson, Traffic, Vote, footprint
from trainer.policy.allowance import Allowances
from trainer.weighing import Weigher

CHUNK = 1000


class Draft:
    """Entries, the changes not yet drained, and tallies.

    Every tally derives from the entries, so a new learner arrives at the same ones.
    """

    def __init__(self, entries: Mapping[bytes, Entry]) -> None:
        self.entries: dict[bytes, Entry] = {}
        self.traffic: dict[bytes, Traffic] = {}
        self.corrections: dict[bytes, Lesson] = {}
        self.marks: dict[bytes | None, set[Forgotten]] = {}
        self.allowances = Allowances()
        self.weigher = Weigher()
        self.lessons = self.lesson_bytes = self.traffic_bytes = 0
        self.reported: dict[str, float] = defaultdict(float)  # weight by label, seeds aside
        self.credit_used = 0.0
        self._drained: dict[bytes, Entry | None] = {}
        self.apply(entries.items())
        self._drained.clear()

    def lesson(self, key: bytes) -> Lesson | None:
        entry = self.entries.get(key)
        return entry if isinstance(entry, Lesson) else None

    def drained_votes(self, key: bytes) -> tuple[Vote, ...]:
        """The votes that a lesson had at the last drain, if it has changed since."""
        entry = self._drained.get(key)
        return entry.votes if isinstance(entry, Lesson) else ()

    def apply(self, changes: Iterable[Change]) -> None:
        """Store the changes and count them in the weigher."""
        moved: list[tuple[Lesson, int]] = []
        for key, new in changes:
            if new == (old := self.entries.get(key)):
                continue
            self.store(key, new)
            for sign, entry in ((-1, old), (1, new)):
                if isinstance(entry, Lesson) and entry.weight:
                    moved.append((entry, sign))
                elif isinstance(entry, Traffic) and entry.usable:
                    self.weigher.add_counts(entry.counts(), sign)
        for start in range(0, len(moved), CHUNK):
            chunk = moved[start : start + CHUNK]
            self.weigher.add(
                featurise([lesson.text for lesson, _ in chunk]),
                [lesson.label == "spam" for lesson, _ in chunk],
                [sign * lesson.weight for lesson, sign in chunk],
            )

    def store(self, key: bytes, new: Entry | None) -> None:
        """Store one change that the caller has already counted in the weigher."""
        old = self.entries.pop(key, None)
        self._drained.setdefault(key, old)
        if old is not None:
            self._tally(key, old, -1)
        if new is not None:
            self.entries[key] = new
            self._tally(key, new, 1)
        self.allowances.update(
            old.votes if isinstance(old, Lesson) else (),
            new.votes if isinstance(new, Lesson) else (),
        )

    def drain(self) -> list[Change]:
        """What differs from the last drain, in the order in which it first changed."""
        drained, self._drained = self._drained, {}
        return [(key, new) for key, old in drained.items() if (new := self.entries.get(key)) != old]

    def _tally(self, key: bytes, entry: Entry, sign: int) -> None:
        if isinstance(entry, Lesson):
            self.lessons += sign
            self.lesson_bytes += sign * footprint(entry)
            if entry.origin != "seed":
                self.reported[entry.label] += sign * entry.weight
            if entry.origin == "operator" and self.corrections.pop(key, None) is None:
                self.corrections[key] = entry
        elif isinstance(entry, Traffic):
            self.traffic_bytes += sign * footprint(entry)
            self.credit_used += sign * entry.credit
            if self.traffic.pop(key, None) is None:
                self.traffic[key] = entry
        else:
            self.marks.setdefault(entry.reporter, set()).symmetric_difference_update([entry])
