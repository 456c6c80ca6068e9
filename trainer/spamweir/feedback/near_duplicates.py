"""Finds the variants of a message among recent lessons."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from spamweir.compiled import kernel
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import MEASURES
from spamweir.features.vectorizer import VECTORIZER, Buckets
from spamweir.feedback.limits import RECENT
from spamweir.feedback.state import LearnerState
from spamweir.store.lessons import Lesson

BINS = 64  # of a sketch
BIN_WIDTH = N_BUCKETS // BINS
EMPTY = BIN_WIDTH  # what a bin with no feature holds

Sketches = NDArray[np.uint16]


def wording(rows: csr_matrix, row: int) -> Buckets:
    """A row's buckets without the measures, which unrelated messages of one length share."""
    return np.asarray(rows.indices[rows.indptr[row] : rows.indptr[row + 1]][:-MEASURES])


class RecentLessons:
    """The latest lessons of one kind, as a ring of MinHash sketches."""

    def __init__(self, state: LearnerState, is_of_kind: Callable[[Lesson], bool]) -> None:
        self._state = state
        self._is_of_kind = is_of_kind
        self._sketches = np.empty((RECENT, BINS), np.uint16)
        self._keys: list[bytes] = []
        self._added = 0

    def note(self, key: bytes, buckets: Buckets) -> None:
        """Take in a lesson that has just changed, if it is of the kind."""
        if self._lesson(key) and key not in self._keys:
            slot = self._added % RECENT
            self._keys[slot : slot + 1] = [key]  # appends, until the ring is full
            self._sketches[slot] = _sketch(buckets)
            self._added += 1

    def reload(self) -> None:
        """Start again from the state's entries."""
        self._keys, self._added = [], 0
        lessons = [(key, lesson) for key in self._state.entries if (lesson := self._lesson(key))]
        for key, lesson in lessons[-RECENT:]:
            self.note(key, wording(VECTORIZER.transform([lesson.message]), 0))

    def variants(self, buckets: Buckets) -> Iterator[Lesson]:
        """The lessons that are like a message."""
        if self._keys:
            similarity = self._state.config.variant_similarity
            slots = _alike(buckets, self._sketches, len(self._keys), similarity).tolist()
            keys = dict.fromkeys(self._keys[slot] for slot in slots)
            yield from filter(None, map(self._lesson, keys))

    def _lesson(self, key: bytes) -> Lesson | None:
        lesson = self._state.lesson(key)
        return lesson if lesson and self._is_of_kind(lesson) else None


class NearDuplicateIndex:
    """The two kinds of lesson whose variants the policy asks about."""

    def __init__(self, state: LearnerState) -> None:
        self.reported_spam = RecentLessons(
            state, lambda it: it.label == "spam" and it.origin != "seed"
        )
        self.corrected_ham = RecentLessons(
            state, lambda it: (it.label, it.origin) == ("ham", "operator")
        )
        self.reload()

    def note(self, key: bytes, buckets: Buckets) -> None:
        self.reported_spam.note(key, buckets)
        self.corrected_ham.note(key, buckets)

    def reload(self) -> None:
        self.reported_spam.reload()
        self.corrected_ham.reload()


@kernel
def _sketch(buckets: Buckets) -> Sketches:
    """Buckets are hashes already, so the least in each bin is a random sample of the features."""
    least = np.full(BINS, EMPTY, np.uint16)
    for bucket in buckets:
        at, within = divmod(bucket, BIN_WIDTH)
        least[at] = min(least[at], within)
    return least


@kernel
def _alike(buckets: Buckets, sketches: Sketches, used: int, similarity: float) -> NDArray[np.intp]:
    ours = _sketch(buckets)
    alike = np.empty(used, np.bool_)
    for slot in range(used):
        shared = both_empty = 0
        for at in range(BINS):
            same = ours[at] == sketches[slot, at]
            shared += same
            both_empty += same & (ours[at] == EMPTY)
        alike[slot] = shared - both_empty >= similarity * (BINS - both_empty)
    return np.flatnonzero(alike)
