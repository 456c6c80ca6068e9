"""Which lessons go when the model is full."""

import math
from collections import defaultdict
from collections.abc import Iterable

from trainer.lessons import Change, Lesson, footprint
from trainer.weighing import WEIGHT_STEP

MAX_LESSONS = 100_000
MAX_LESSON_BYTES = 80_000_000
# Shedding sorts every lesson, so it makes room for many at once.
SHED_TO = 0.9
HALF_LIFE = 30 * 24 * 3600 * 1000


def surplus(entries: Iterable[Change], max_lessons: int) -> list[tuple[bytes, Lesson]]:
    """The lessons to drop to get well under both caps.

    Each label and origin has a shelf, and the fullest shelf gives up its least worthy lesson.
    So a flood of one kind pushes out its own kind, and not the other label or the operator's.
    """
    shelves: dict[tuple[str, str], list[tuple[bytes, Lesson]]] = defaultdict(list)
    for key, entry in entries:
        if isinstance(entry, Lesson):
            shelves[entry.label, entry.origin].append((key, entry))
    for shelf in shelves.values():
        shelf.sort(key=_worth, reverse=True)
    sizes = {name: sum(footprint(lesson) for _, lesson in shelf) for name, shelf in shelves.items()}

    dropped: list[tuple[bytes, Lesson]] = []
    excess = sum(map(len, shelves.values())) - math.ceil(SHED_TO * max_lessons)
    while len(dropped) < excess or sum(sizes.values()) > SHED_TO * MAX_LESSON_BYTES:
        fullest = max(sizes, key=sizes.__getitem__)
        dropped.append(shelves[fullest].pop())
        sizes[fullest] -= footprint(dropped[-1][1])
    return dropped


def _worth(item: tuple[bytes, Lesson]) -> float:
    """The logarithm of a weight that halves with age."""
    lesson = item[1]
    return math.log2(lesson.weight + WEIGHT_STEP) + max(v.time for v in lesson.votes) / HALF_LIFE
