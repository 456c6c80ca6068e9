"""Which lessons go when the model is full."""

import math
from collections import defaultdict
from itertools import cycle

from msgspec.structs import replace

from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide
from spamweir.model.weighting import WEIGHT_STEP, whole_steps
from spamweir.reports import DAY
from spamweir.store.lessons import Lesson, footprint

MAX_LESSON_BYTES = 45_000_000
# Shedding sorts every lesson, so it makes room for many at once.
EVICT_TO = 0.9
HALF_LIFE = 90 * DAY

EvictionGroup = list[tuple[bytes, Lesson]]


def evict(state: LearnerState, max_lessons: int) -> list[Lesson]:
    """If the model is over a cap, drop lessons until it is well under both. Returns them.

    Each label and origin has a group, and the fullest group gives up its least worthy lesson.
    So a flood of one kind pushes out its own kind, and not the other label or the operator's.
    """
    if state.lessons <= max_lessons and state.lesson_bytes <= MAX_LESSON_BYTES:
        return []
    groups: dict[tuple[str, str], EvictionGroup] = defaultdict(list)
    for key, entry in state.entries.items():
        if isinstance(entry, Lesson):
            groups[entry.label, entry.origin].append((key, entry))
    for group in groups.values():
        group.sort(key=lambda item: _worth(item[1]), reverse=True)
    sizes = {name: sum(footprint(lesson) for _, lesson in group) for name, group in groups.items()}

    dropped: dict[tuple[str, str], EvictionGroup] = defaultdict(list)
    excess = state.lessons - math.ceil(EVICT_TO * max_lessons)
    while excess > 0 or sum(sizes.values()) > EVICT_TO * MAX_LESSON_BYTES:
        fullest = max(sizes, key=sizes.__getitem__)
        key, lesson = groups[fullest].pop()
        dropped[fullest].append((key, lesson))
        sizes[fullest] -= footprint(lesson)
        excess -= 1
    for name, gone in dropped.items():
        state.apply((key, None) for key, _ in gone)
        state.apply(_heirs(gone, groups[name]).items())
    return [lesson for gone in dropped.values() for _, lesson in gone]


def _heirs(gone: EvictionGroup, survivors: EvictionGroup) -> dict[bytes, Lesson]:
    """The least worthy survivors, each with the weight of a dropped lesson, faded by its age.

    Light lessons are the typical ones. A model that simply lost them would be left with the
    oddities and the wrong labels, and with its classes out of balance.
    """
    heirs: dict[bytes, Lesson] = {}
    for (_, lesson), (key, heir) in zip(gone, cycle(reversed(survivors))):
        fade = 0.5 ** (max(0, _time(heir) - _time(lesson)) / HALF_LIFE)
        if weight := whole_steps(fade * lesson.weight + WEIGHT_STEP / 2):  # to the nearest step
            credit = sum(vote.credit for vote in lesson.votes if vote.label == lesson.label)
            heirs[key] = _raised(heirs.get(key, heir), weight, whole_steps(fade * credit))
    return heirs


def _raised(lesson: Lesson, weight: float, credit: float) -> Lesson:
    """The lesson, with this much more in the first vote for its label."""
    votes = list(lesson.votes)
    at = next(at for at, vote in enumerate(votes) if vote.label == lesson.label)
    vote = votes[at]
    votes[at] = replace(vote, weight=vote.weight + weight, credit=vote.credit + credit)
    return decide(lesson.message, tuple(votes)) or lesson


def _worth(lesson: Lesson) -> float:
    """The logarithm of a weight that halves with age."""
    return math.log2(lesson.weight + WEIGHT_STEP) + _time(lesson) / HALF_LIFE


def _time(lesson: Lesson) -> int:
    return max([vote.time for vote in lesson.votes])
