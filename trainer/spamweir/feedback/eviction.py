"""Which lessons go when the model is full."""

import math
from collections import defaultdict
from itertools import cycle

from msgspec.structs import replace

from spamweir.feedback import limits
from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide
from spamweir.model.weighting import WEIGHT_STEP, whole_steps
from spamweir.store.lessons import Lesson, footprint

EvictionGroup = list[tuple[bytes, Lesson]]
WEIGHTLESS = "", "user"  # the group of users' lessons that are held or teach nothing


def evict(state: LearnerState, max_lessons: int) -> list[Lesson]:
    """If the model is over a cap, drop lessons until it is well under both. Returns them.

    Weightless reports go first and corrections last. Between them, each label and origin is a
    group, and the largest gives up its lightest lesson. So a flood pushes out only its own kind.
    """
    lessons = sum(state.store.lessons.values())
    if lessons <= max_lessons and state.lesson_bytes <= limits.MAX_LESSON_BYTES:
        return []
    half_life = state.config.half_life
    groups: dict[tuple[str, str], EvictionGroup] = defaultdict(list)
    for key, entry in state.entries.items():
        if isinstance(entry, Lesson):
            teaches = entry.weight or entry.origin != "user"
            groups[(entry.label, entry.origin) if teaches else WEIGHTLESS].append((key, entry))
    for group in groups.values():
        group.sort(key=lambda item: _log_faded_weight(item[1], half_life), reverse=True)
    sizes = {name: sum(footprint(lesson) for _, lesson in group) for name, group in groups.items()}

    dropped: dict[tuple[str, str], EvictionGroup] = defaultdict(list)
    excess = lessons - math.ceil(limits.EVICT_TO * max_lessons)
    while excess > 0 or sum(sizes.values()) > limits.EVICT_TO * limits.MAX_LESSON_BYTES:
        name = max(
            (name for name in sizes if sizes[name]),
            key=lambda name: (name == WEIGHTLESS, name[1] != "operator", sizes[name]),
        )
        key, lesson = groups[name].pop()
        dropped[name].append((key, lesson))
        sizes[name] -= footprint(lesson)
        excess -= 1
    for name, gone in dropped.items():
        state.apply((key, None) for key, _ in gone)
        state.apply(_heirs(gone, groups[name], half_life).items())
    return [lesson for gone in dropped.values() for _, lesson in gone]


def _heirs(gone: EvictionGroup, survivors: EvictionGroup, half_life: int) -> dict[bytes, Lesson]:
    """The lightest survivors, each with the weight of a dropped lesson, faded by its age.

    Light lessons are the typical ones. A model that simply lost them would be left with the
    oddities and the wrong labels, and with its classes out of balance.
    """
    heirs: dict[bytes, Lesson] = {}
    for (_, lesson), (key, heir) in zip(gone, cycle(reversed(survivors))):
        fade = 0.5 ** (max(0, _time(heir) - _time(lesson)) / half_life)
        if weight := whole_steps(fade * lesson.weight + WEIGHT_STEP / 2):  # to the nearest step
            credit = sum(vote.credit for vote in lesson.votes if vote.label == lesson.label)
            heirs[key] = _raised(heirs.get(key, heir), weight, whole_steps(fade * credit))
    return heirs


def _raised(lesson: Lesson, weight: float, credit: float) -> Lesson:
    """The lesson, with this much more weight in the first vote that counts for its label."""
    votes = list(lesson.votes)
    at = next(at for at, vote in enumerate(votes) if vote.label == lesson.label and not vote.held)
    vote = votes[at]
    votes[at] = replace(vote, weight=vote.weight + weight, credit=vote.credit + credit)
    return decide(lesson.message, tuple(votes)) or lesson


def _log_faded_weight(lesson: Lesson, half_life: int) -> float:
    return math.log2(lesson.weight + WEIGHT_STEP) + _time(lesson) / half_life


def _time(lesson: Lesson) -> int:
    return max([vote.learned_at for vote in lesson.votes])
