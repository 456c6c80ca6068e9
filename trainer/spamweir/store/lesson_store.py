"""The entries of a model, and the MultinomialNB that they add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, starmap

import numpy as np
from scipy.sparse import csr_matrix

from spamweir.features.hashing import N_BUCKETS
from spamweir.features.migration import refolded
from spamweir.features.tokens import MEASURES
from spamweir.features.vectorizer import VECTORIZER
from spamweir.messages import Message, Messages
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.rules import Rules
from spamweir.model.table import HAM
from spamweir.reports import Label
from spamweir.store.lessons import Change, Entry, Lesson, TrafficSample, lesson_key

CHUNK = 2**18  # characters vectorised at once


class LessonStore:
    """Keeps `model` equal to the weighted sum of `entries`. For one thread."""

    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self._entries: dict[bytes, Entry] = {}
        self.model = SparseMultinomialNB.empty()
        self.lessons: dict[Label, int] = {"spam": 0, "ham": 0}
        self._corrections: dict[bytes, Lesson] = {}
        self._rules: Rules | None = None
        self.apply(changes)

    @property
    def entries(self) -> Mapping[bytes, Entry]:
        return self._entries

    @property
    def rules(self) -> Rules:
        """A snapshot of the operator's corrections."""
        self._rules = self._rules or _rules_of(self._corrections)
        return self._rules

    def apply(self, changes: Iterable[Change]) -> bool:
        """Store and learn the changes, the last for each key winning. True if a count changed."""
        replaced = [(self.put(key, new), new) for key, new in dict(changes).items()]
        return learn_replacements(self.model, replaced)

    def put(self, key: bytes, new: Entry | None) -> Entry | None:
        """Store a change that the caller teaches the model itself. Returns the old entry."""
        old = self._entries.pop(key, None)
        if new is not None:
            self._entries[key] = new
        for sign, entry in ((-1, old), (1, new)):
            if isinstance(entry, Lesson):
                self.lessons[entry.label] += sign
        if self._corrections.pop(key, None):
            self._rules = None
        if isinstance(new, Lesson) and new.origin == "operator":
            self._corrections[key], self._rules = new, None
        return old


def _rules_of(corrections: Mapping[bytes, Lesson]) -> Rules:
    whole = {key for key, lesson in corrections.items() if key == lesson_key(lesson.message)}
    return Rules(
        by_text={it.text: it.label for key, it in corrections.items() if key in whole},
        by_digest={key[1:]: it.label for key, it in corrections.items() if key not in whole},
    )


def learn_replacements(
    model: SparseMultinomialNB, replaced: Iterable[tuple[Entry | None, Entry | None]]
) -> bool:
    """Undo each old entry and learn each new one. Returns whether any count changed."""
    gains: dict[tuple[Message, bool], float] = defaultdict(float)
    samples: list[tuple[TrafficSample, int]] = []
    for old, new in replaced:
        for sign, entry in ((-1, old), (1, new)):
            if isinstance(entry, Lesson):
                gains[entry.message, entry.label == "spam"] += sign * entry.weight
            elif isinstance(entry, TrafficSample) and entry.usable and old != new:
                samples.append((entry, sign))

    moved = {lesson: gain for lesson, gain in gains.items() if gain}
    messages = Messages.of(message for message, _ in moved)
    is_spam, weights = [spam for _, spam in moved], list(moved.values())
    for chunk in _chunks(messages):
        rows = VECTORIZER.transform(messages[chunk])
        model.partial_fit(rows, is_spam[chunk], sample_weight=weights[chunk])
    for sample, sign in samples:
        _learn_sample(model, sample, sign)
    return bool(moved or samples)


def _learn_sample(model: SparseMultinomialNB, sample: TrafficSample, sign: int) -> None:
    """The sum goes in as one row. An empty row adds the other messages' weight to the class."""
    buckets, tallies = np.frombuffer(sample.buckets, "<u4"), np.frombuffer(sample.tallies, np.uint8)
    buckets, tallies = refolded(buckets, tallies)
    rows = csr_matrix((tallies, buckets, [0, len(buckets), len(buckets)]), (2, N_BUCKETS))
    weight = sign * sample.weight
    model.partial_fit(rows, HAM, sample_weight=[weight, (sample.messages - 1) * weight])


def _chunks(messages: Messages) -> Iterator[slice]:
    if not messages:
        return iter(())
    # Even an empty text has features, so each text counts for some characters more than it has.
    ends = np.cumsum(np.fromiter(map(len, messages.texts), np.int64, len(messages)) + MEASURES)
    cuts = np.flatnonzero(np.diff(ends // CHUNK)) + 1
    return starmap(slice, pairwise([0, *cuts.tolist(), len(messages)]))
