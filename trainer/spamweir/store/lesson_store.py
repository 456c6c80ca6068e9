"""The entries of a model, and the model that they add up to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from spamweir.features.batches import Counts
from spamweir.model.naive_bayes import Model
from spamweir.reports import Label
from spamweir.store.lessons import Change, Entry, Forgotten, Lesson, Traffic, footprint

TOP_REPORTERS = 5


@dataclass(frozen=True)
class Summary:
    """What a model holds. Times are those of reports, in milliseconds."""

    lessons: dict[Label, int]
    weights: dict[Label, float]
    origins: dict[str, int]  # lessons by who decided them: user, operator or seed
    reporters: int
    top_reporters: list[tuple[str, float]]  # those who taught the most, with their weights
    traffic_messages: int
    traffic_weight: float
    forget_marks: int
    oldest: int | None
    newest: int | None
    memory_bytes: int


class Ledger:
    """Keeps `model` equal to the sum of `entries`. For one thread."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self._entries: dict[bytes, Entry] = {}
        self.model = Model()
        self.lessons: dict[Label, int] = {"spam": 0, "ham": 0}
        self.apply(changes)

    @property
    def entries(self) -> Mapping[bytes, Entry]:
        return self._entries

    def apply(self, changes: Iterable[Change]) -> bool:
        """Store the changes, the last for each key winning. Returns whether the model changed."""
        gains: dict[tuple[str, Label], float] = defaultdict(float)
        sums: dict[int, list[Counts]] = {1: [], -1: []}  # by sign
        for key, new in dict(changes).items():
            old = self._entries.pop(key, None)
            if new is not None:
                self._entries[key] = new
            for sign, entry in ((-1, old), (1, new)):
                if isinstance(entry, Lesson):
                    self.lessons[entry.label] += sign
                    gains[entry.text, entry.label] += sign * entry.weight
                elif isinstance(entry, Traffic) and entry.usable and old != new:
                    sums[sign].append(entry.counts())

        moved = {lesson: gain for lesson, gain in gains.items() if gain}
        if moved:
            texts, is_spam = [text for text, _ in moved], [label == "spam" for _, label in moved]
            self.model.learn(texts, is_spam, list(moved.values()))
        if sums[1] or sums[-1]:
            self.model.learn_counts(added=sums[1], removed=sums[-1])
        return bool(moved or sums[1] or sums[-1])

    def summary(self) -> Summary:
        entries = self._entries.values()
        lessons = [entry for entry in entries if isinstance(entry, Lesson)]
        traffic = [entry for entry in entries if isinstance(entry, Traffic) and entry.usable]
        votes = [vote for lesson in lessons for vote in lesson.votes]
        times = [vote.time for vote in votes if vote.time]  # rows of a model file have none
        taught: dict[str, float] = defaultdict(float)
        for vote in votes:
            if vote.reporter is not None:
                taught[vote.reporter] += vote.weight
        return Summary(
            lessons=dict(self.lessons),
            weights={
                label: sum(lesson.weight for lesson in lessons if lesson.label == label)
                for label in self.lessons
            },
            origins=dict(Counter(lesson.origin for lesson in lessons)),
            reporters=len(taught),
            top_reporters=sorted(taught.items(), key=lambda pair: -pair[1])[:TOP_REPORTERS],
            traffic_messages=sum(entry.messages for entry in traffic),
            traffic_weight=sum(entry.messages * entry.weight for entry in traffic),
            forget_marks=sum(isinstance(entry, Forgotten) for entry in entries),
            oldest=min(times, default=None),
            newest=max(times, default=None),
            memory_bytes=sum(map(footprint, entries)),
        )
