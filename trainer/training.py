"""A model from labelled rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainer.features import featurise
from trainer.lessons import Entry, Lesson, Vote, footprint, lesson_key, storable_text
from trainer.policy.shedding import MAX_LESSON_BYTES, MAX_LESSONS, SHED_TO
from trainer.reports import Label
from trainer.weighing import Weigher

CHUNK = 2000


@dataclass(frozen=True)
class Training:
    """Every row is an entry, or is counted in `skipped` or `dropped`."""

    entries: dict[bytes, Entry]
    skipped: int  # blank texts, and texts that a later row repeats
    dropped: int  # over the model's cap; these are the rows that taught the least


def training_order(texts: Sequence[str]) -> list[int]:
    """The rows to learn: the last of each text that is not blank, in a fixed shuffle."""
    last = {text: row for row, text in enumerate(map(storable_text, texts)) if text.strip()}
    rows = np.fromiter(last.values(), np.int64, len(last))
    # NumPy keeps the legacy generator's stream the same in every release.
    order: list[int] = np.random.RandomState(0).permutation(rows).tolist()
    return order


def train(
    texts: Sequence[str],
    is_spam: ArrayLike,
    progress: Callable[[int], object] = lambda rows: None,
    max_lessons: int = MAX_LESSONS,
) -> Training:
    """Learn the rows as the operator's seeds. `progress` gets each step's number of rows."""
    order = training_order(texts)
    skipped = len(texts) - len(order)
    progress(skipped)
    ordered = [storable_text(texts[row]) for row in order]
    labels = np.asarray(is_spam, bool)[order]
    weights = _weigh(ordered, labels, progress)

    entries: dict[bytes, Entry] = {}
    room = SHED_TO * MAX_LESSON_BYTES
    for row in np.argsort(-weights, kind="stable")[: int(SHED_TO * max_lessons)].tolist():
        label: Label = "spam" if labels[row] else "ham"
        weight = float(weights[row])
        lesson = Lesson(ordered[row], label, weight, (Vote(None, label, 0, "seed", weight),))
        if (room := room - footprint(lesson)) < 0:
            break
        entries[lesson_key(lesson.text)] = lesson
    return Training(entries, skipped, dropped=len(order) - len(entries))


def _weigh(
    texts: Sequence[str], is_spam: NDArray[np.bool_], progress: Callable[[int], object]
) -> NDArray[np.float64]:
    weigher, weights = Weigher(), np.empty(len(texts))
    for start in range(0, len(texts), CHUNK):
        chunk = slice(start, start + CHUNK)
        weights[chunk], _ = weigher.learn(featurise(texts[chunk]), is_spam[chunk])
        progress(len(weights[chunk]))
    return weights
