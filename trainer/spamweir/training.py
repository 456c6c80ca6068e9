"""A model from labelled rows."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from spamweir.features.batches import featurise
from spamweir.feedback.eviction import MAX_LESSON_BYTES, SHED_TO
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import ENOUGH_WEIGHT
from spamweir.model.weighting import WEIGHT_STEP, Weigher
from spamweir.reports import MAX_LESSONS, Label
from spamweir.store.lessons import Lesson, Vote, lesson_footprint, lesson_key, storable_text

CHUNK = 2000
THREADS = 2
# A pilot model looks at up to this many rows of each label for every one that fits.
POOL = 4

Progress = Callable[[int], object]
RowNumbers = NDArray[np.int64]


@dataclass(frozen=True)
class Training:
    """Every row is an entry, or is counted in `skipped` or `dropped`."""

    entries: dict[bytes, Lesson]
    skipped: int  # blank texts, and texts that a later row repeats
    dropped: int  # over the model's cap; mostly rows that taught little

    @property
    def has_opinion(self) -> bool:
        """Whether the rows teach enough of both labels for any verdict but `unsure`."""
        weights: dict[Label, float] = {"spam": 0.0, "ham": 0.0}
        for lesson in self.entries.values():
            weights[lesson.label] += lesson.weight
        return min(weights.values()) >= ENOUGH_WEIGHT


def training_order(texts: Sequence[str]) -> list[int]:
    """The rows to learn: the last of each text that is not blank, in a fixed shuffle."""
    last = dict(zip(texts, range(len(texts)), strict=True))
    for blank in ["", *filter(str.isspace, last)]:
        last.pop(blank, None)
    # NumPy keeps the legacy generator's stream the same in every release.
    rows = np.fromiter(last.values(), np.int64, len(last))
    order: list[int] = np.random.RandomState(0).permutation(rows).tolist()
    return order


def train(
    texts: Sequence[str],
    is_spam: ArrayLike,
    progress: Progress = lambda rows: None,
    max_lessons: int = MAX_LESSONS,
) -> Training:
    """Learn the rows as the operator's seeds. `progress` gets each step's number of rows.

    The model is left with room for reports. If not every row fits, a pilot model chooses some.
    """
    labels = np.asarray(is_spam, bool)
    order = np.array(training_order(texts), np.int64)
    most = int(SHED_TO * max_lessons)
    chosen = _fitting(texts, order, most)
    if len(chosen) == len(order):
        progress(len(texts) - len(chosen))
        lessons = _lessons(Weigher(), texts, labels, chosen, progress)
    else:
        pilot = Weigher()
        _lessons(pilot, texts, labels, chosen)
        chosen = _sample(pilot.scorer(), texts, labels, order, most, progress)
        lessons = _lessons(Weigher(), texts, labels, chosen)
    entries = {lesson_key(lesson.text): lesson for lesson in lessons}
    dropped = len(order) - len(chosen)
    return Training(entries, skipped=len(texts) - dropped - len(entries), dropped=dropped)


def _sample(
    pilot: Scorer,
    texts: Sequence[str],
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
    progress(len(texts) - len(pool))
    scores = _scores(pilot, [texts[row] for row in pool.tolist()], progress)
    appeal = np.sqrt(np.abs(is_spam[pool] - scores) + WEIGHT_STEP)
    # Sorting by exponential waiting times is a weighted draw without replacement.
    chance = np.random.RandomState(0)
    drawn = pool[np.argsort(chance.exponential(size=len(pool)) / appeal)]
    return chance.permutation(_fitting(texts, drawn, most))


def _fitting(texts: Sequence[str], rows: RowNumbers, most: int) -> RowNumbers:
    """The first of the rows, as far as their lessons stay within both caps."""
    sizes = [lesson_footprint(texts[row], votes=1) for row in rows[:most].tolist()]
    return rows[: np.searchsorted(np.cumsum(sizes), SHED_TO * MAX_LESSON_BYTES)]


def _lessons(
    weigher: Weigher,
    texts: Sequence[str],
    is_spam: NDArray[np.bool_],
    rows: RowNumbers,
    progress: Progress = lambda rows: None,
) -> list[Lesson]:
    """Teach the weigher these rows in turn, and return the lessons that they make."""
    lessons = []
    for start in range(0, len(rows), CHUNK):
        chunk = rows[start : start + CHUNK]
        kept = [storable_text(texts[row]) for row in chunk.tolist()]
        weights, _ = weigher.learn(featurise(kept), is_spam[chunk])
        lessons += list(map(_seed, kept, is_spam[chunk].tolist(), weights.tolist()))
        progress(len(chunk))
    return lessons


def _seed(text: str, is_spam: bool, weight: float) -> Lesson:
    label: Label = "spam" if is_spam else "ham"
    return Lesson(text, label, weight, (Vote(None, label, 0, "seed", weight),))


def _scores(scorer: Scorer, texts: Sequence[str], progress: Progress) -> Floats:
    chunks = (texts[start : start + CHUNK] for start in range(0, len(texts), CHUNK))
    scores = []
    with ThreadPoolExecutor(THREADS) as threads:
        for part in threads.map(scorer.score, chunks):
            scores.append(part)
            progress(len(part))
    return np.concatenate(scores)
