"""What a model holds, in a few figures for its operator."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from spamweir.reports import Label
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Forgotten, Lesson, TrafficSample, footprint

TOP_REPORTERS = 5


@dataclass(frozen=True)
class Summary:
    """What a model holds. Times are those of reports, in milliseconds."""

    lessons: dict[Label, int]
    weights: dict[Label, float]
    origins: dict[str, int]  # lessons by who decided them: user, operator or seed
    reporters: int
    top_reporters: list[tuple[str, float]]  # those who taught the most, with their weights
    held: list[
        tuple[str | None, int]
    ]  # each reporter's held reports, most first; None is anonymous
    traffic_messages: int
    traffic_weight: float
    forget_marks: int
    oldest: int | None
    newest: int | None
    memory_bytes: int


def summarise(store: LessonStore) -> Summary:
    entries = store.entries.values()
    lessons = [entry for entry in entries if isinstance(entry, Lesson)]
    traffic = [entry for entry in entries if isinstance(entry, TrafficSample) and entry.usable]
    votes = [vote for lesson in lessons for vote in lesson.votes]
    times = [vote.learned_at for vote in votes if vote.time]  # rows of a model file have none
    taught: dict[str, float] = defaultdict(float)
    for vote in votes:
        if vote.reporter is not None and not vote.held:
            taught[vote.reporter] += vote.weight + vote.boost
    return Summary(
        lessons=dict(store.lessons),
        weights={
            label: sum(lesson.weight for lesson in lessons if lesson.label == label)
            for label in store.lessons
        },
        origins=dict(Counter(lesson.origin for lesson in lessons)),
        reporters=len(taught),
        top_reporters=sorted(taught.items(), key=lambda pair: -pair[1])[:TOP_REPORTERS],
        held=Counter(vote.reporter for vote in votes if vote.held).most_common(),
        traffic_messages=sum(entry.messages for entry in traffic),
        traffic_weight=sum(entry.messages * entry.weight for entry in traffic),
        forget_marks=sum(isinstance(entry, Forgotten) for entry in entries),
        oldest=min(times, default=None),
        newest=max(times, default=None),
        memory_bytes=sum(map(footprint, entries)),
    )
