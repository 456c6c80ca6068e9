"""A model from labelled rows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trainer.features import Rows, featurise
from trainer.lessons import (
    MAX_TEXT_CHARACTERS,
    Entry,
    Lesson,
    Vote,
    footprint,
    lesson_key,
    storable_text,
)
from trainer.policy.shedding import MAX_LESSON_BYTES, SHED_TO
from trainer.reports import MAX_LESSONS, Label
from trainer.weighing import WEIGHT_STEP, Weigher

CHUNK = 2000

Progress = Callable[[int], object]


@dataclass(frozen=True)
class Training:
    """Every row is an entry, or is counted in `skipped` or `dropped`."""

    entries: dict[bytes, Entry]
    skipped: int  # blank texts, and texts that a later row repeats
    dropped: int  # over the model's cap; mostly rows that taught little


def training_order(texts: Sequence[str]) -> list[int]:
    """The rows to learn: the last of each text that is not blank, in a fixed shuffle."""
    last = dict(zip(texts, range(len(texts)), strict=True))
    for blank in ["", *filter(str.isspace, last)]:
        last.pop(blank, None)
    # NumPy keeps the legacy generator's stream the same in every release.
    order = np.random.RandomState(0).permutation(np.fromiter(last.values(), np.int64, len(last)))
    return order.tolist()  # type: ignore[no-any-return]


def train(
    texts: Sequence[str],
    is_spam: ArrayLike,
    progress: Progress = lambda rows: None,
    max_lessons: int = MAX_LESSONS,
) -> Training:
    """Learn the rows as the operator's seeds. `progress` gets each step's number of rows.

    The model is left with room for reports. If not every row fits, a first pass chooses some.
    """
    labels = np.asarray(is_spam, bool)
    order = np.array(training_order(texts), np.int64)
    skipped = len(texts) - len(order)
    progress(skipped)
    most = int(SHED_TO * max_lessons)
    if len(_fitting(texts, order, most)) < len(order):
        weights = _weigh(texts, labels, order, progress)
        # Keeping just the heaviest rows would keep just the oddities and the wrong labels.
        luck = np.random.RandomState(0).exponential(size=len(order))
        ranked = np.argsort(luck / np.sqrt(weights + WEIGHT_STEP))
        order = order[np.sort(ranked[: len(_fitting(texts, order[ranked], most))])]
        progress = lambda rows: None  # noqa: E731

    kept = [storable_text(texts[row]) for row in order.tolist()]
    weights = _weigh(kept, labels[order], np.arange(len(kept)), progress)
    lessons = map(_seed, kept, labels[order].tolist(), weights.tolist())
    entries: dict[bytes, Entry] = {lesson_key(lesson.text): lesson for lesson in lessons}
    return Training(entries, skipped, dropped=len(texts) - skipped - len(entries))


def _fitting(texts: Sequence[str], rows: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """The first of the rows, as far as their lessons stay within both caps."""
    sizes = [
        footprint(_seed(texts[row][:MAX_TEXT_CHARACTERS], False, 0)) for row in rows[:most].tolist()
    ]
    return rows[: np.searchsorted(np.cumsum(sizes), SHED_TO * MAX_LESSON_BYTES)]


def _seed(text: str, is_spam: bool, weight: float) -> Lesson:
    label: Label = "spam" if is_spam else "ham"
    return Lesson(text, label, weight, (Vote(None, label, 0, "seed", weight),))


def _weigh(
    texts: Sequence[str], is_spam: NDArray[np.bool_], order: NDArray[np.int64], progress: Progress
) -> NDArray[np.float64]:
    """The error weights of the rows in `order`. One chunk is featurised while the last is weighed."""

    def features(start: int) -> Rows:
        return featurise([texts[row] for row in order[start : start + CHUNK].tolist()])

    weigher, weights = Weigher(), np.empty(len(order))
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(features, 0)
        for start in range(0, len(order), CHUNK):
            rows, coming = coming.result(), thread.submit(features, start + CHUNK)
            chunk = slice(start, start + CHUNK)
            weights[chunk], _ = weigher.learn(rows, is_spam[order[chunk]])
            progress(len(rows))
    return weights
