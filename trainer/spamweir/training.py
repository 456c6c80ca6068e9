"""A model from labelled rows."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spamweir.features.batches import TextBatch
from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.limits import EVICT_TO, MAX_LESSON_BYTES
from spamweir.messages import Message, Messages, MessagesLike
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.weighting import WEIGHT_STEP, error_weights
from spamweir.reports import MAX_LESSONS, Label
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Lesson, Vote, lesson_footprint, lesson_key, storable

CHUNK = 2000
THREADS = 2
# A pilot model looks at up to this many rows of each label for every one that fits.
POOL = 4

Progress = Callable[[int], object]
RowNumbers = NDArray[np.int64]


@dataclass(frozen=True)
class Training:
    """Every row is a lesson in `store`, or is counted in `skipped` or `dropped`."""

    store: LessonStore
    skipped: int  # blank texts, and texts that a later row repeats
    dropped: int  # over the model's cap; mostly rows that taught little


def training_order(messages: Messages) -> list[int]:
    """The rows to learn: the last of each text that is not blank, in a fixed shuffle."""
    last = dict(zip(messages.texts, range(len(messages)), strict=True))
    for blank in ["", *filter(str.isspace, last)]:
        last.pop(blank, None)
    # NumPy keeps the legacy generator's stream the same in every release.
    rows = np.fromiter(last.values(), np.int64, len(last))
    order: list[int] = np.random.RandomState(0).permutation(rows).tolist()
    return order


def train(
    texts: MessagesLike,
    is_spam: ArrayLike,
    progress: Progress = lambda rows: None,
    max_lessons: int = MAX_LESSONS,
) -> Training:
    """Learn the rows as the operator's seeds. `progress` gets each step's number of rows.

    The model is left with room for reports. If not every row fits, a pilot model chooses some.
    """
    messages, labels = Messages.of(texts), np.asarray(is_spam, bool)
    order = np.array(training_order(messages), np.int64)
    most = int(EVICT_TO * max_lessons)
    chosen = _fitting(messages, order, most)
    if len(chosen) == len(order):
        progress(len(messages) - len(chosen))
        store = _learn(messages, labels, chosen, progress)
    else:
        pilot = _learn(messages, labels, chosen).model.scorer()
        chosen = _sample(pilot, messages, labels, order, most, progress)
        store = _learn(messages, labels, chosen)
    dropped = len(order) - len(chosen)
    return Training(store, skipped=len(messages) - dropped - len(store.entries), dropped=dropped)


def _sample(
    pilot: Scorer,
    messages: Messages,
    is_spam: NDArray[np.bool_],
    rows: RowNumbers,
    most: int,
    progress: Progress,
) -> RowNumbers:
    """As many of the rows as fit, drawn so as to favour those that the pilot gets wrong.

    Keeping just the hardest rows would keep just the oddities and the wrong labels.
    """
    by_label = [rows[is_spam[rows] == label][: POOL * most] for label in (False, True)]
    pool = np.sort(np.concatenate(by_label))
    progress(len(messages) - len(pool))
    scores = _scores(pilot, messages.take(pool.tolist()), progress)
    priority = np.sqrt(np.abs(is_spam[pool] - scores) + WEIGHT_STEP)
    # Sorting by exponential waiting times is a weighted draw without replacement.
    chance = np.random.RandomState(0)
    drawn = pool[np.argsort(chance.exponential(size=len(pool)) / priority)]
    return chance.permutation(_fitting(messages, drawn, most))


def _fitting(messages: Messages, rows: RowNumbers, most: int) -> RowNumbers:
    """The first of the rows, as far as their lessons stay within both caps."""
    sizes = [lesson_footprint(messages.texts[row], votes=1) for row in rows[:most].tolist()]
    return rows[: np.searchsorted(np.cumsum(sizes), EVICT_TO * MAX_LESSON_BYTES)]


def _learn(
    messages: Messages,
    is_spam: NDArray[np.bool_],
    rows: RowNumbers,
    progress: Progress = lambda rows: None,
) -> LessonStore:
    """Learn these rows in turn, each at its error weight."""
    store = LessonStore()
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        whole = list(messages.take(chunk.tolist()))
        kept = list(map(storable, whole))
        columns, labels = Messages.of(kept), is_spam[chunk]
        features = VECTORIZER.transform(columns)
        weights = error_weights(store.model, TextBatch.of(columns), features, labels)
        store.model.partial_fit(features, labels, sample_weight=weights)
        seeds = map(_seed, kept, labels.tolist(), weights.tolist())
        for message, seed in zip(whole, seeds, strict=True):
            store.put(lesson_key(message), seed)
        progress(len(chunk))
    return store


def _seed(message: Message, is_spam: bool, weight: float) -> Lesson:
    label: Label = "spam" if is_spam else "ham"
    return Lesson.of(message, label, weight, (Vote(None, label, 0, "seed", weight),))


def _scores(scorer: Scorer, messages: Messages, progress: Progress) -> Floats:
    chunks = (messages[start : start + CHUNK] for start in range(0, len(messages), CHUNK))
    scores = []
    with ThreadPoolExecutor(THREADS) as threads:
        for part in threads.map(scorer.score, chunks):
            scores.append(part)
            progress(len(part))
    return np.concatenate(scores)
