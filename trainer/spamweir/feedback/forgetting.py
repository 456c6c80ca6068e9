"""The operator's ways back: forget and restore."""

from collections.abc import Iterable, Iterator, Mapping

from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide
from spamweir.messages import digest
from spamweir.store.lessons import Change, Entry, Forgotten, Lesson, TrafficSample, Vote

BEGINNING = -(2**63)
# How far another clock may run ahead of the operator's, in milliseconds.
CLOCK_SKEW = 60_000


def forget(state: LearnerState, reporter: str | None, since: int | None, now: int) -> int:
    """Leave a mark, then remove what it covers. Returns the number of votes removed."""
    since = BEGINNING if since is None else since
    votes = _all_votes(state)
    key = b"F" + digest(repr((reporter, since, now)))
    if key not in state.entries:  # A replayed command keeps the mark that it left.
        times = [vote.learned_at for vote in votes if reporter in (None, vote.reporter)]
        until = max([now, *(time for time in times if time <= now + CLOCK_SKEW)])
        state.apply([(key, Forgotten(_hashed(reporter), since, until))])
    state.apply(list(_without_forgotten(state, state.entries.items())))
    return len(votes) - len(_all_votes(state))


def restore(state: LearnerState, entries: Mapping[bytes, Entry]) -> None:
    """Replace every entry but the marks, which add up."""
    state.apply((key, entry) for key, entry in entries.items() if isinstance(entry, Forgotten))
    live = [key for key, entry in state.entries.items() if not isinstance(entry, Forgotten)]
    state.apply((key, None) for key in live if key not in entries)
    state.apply(_without_forgotten(state, entries.items()))


def is_forgotten(state: LearnerState, vote: Vote) -> bool:
    """Whether a mark covers the time when the vote was sent, or when it was learned."""
    return any(_is_marked(state, vote.reporter, time) for time in {vote.time, vote.learned_at})


def _is_marked(state: LearnerState, reporter: str | None, time: int) -> bool:
    """Whether a mark covers this time: one for everyone, or one for this reporter."""
    if not state.marks:
        return False
    return any(
        mark.since <= time <= mark.until
        for whose in (None, _hashed(reporter))
        for mark in state.marks.get(whose, {}).values()
    )


def _hashed(reporter: str | None) -> bytes | None:
    return None if reporter is None else digest(reporter)


def _all_votes(state: LearnerState) -> list[Vote]:
    lessons = (entry for entry in state.entries.values() if isinstance(entry, Lesson))
    return [vote for lesson in lessons for vote in lesson.votes]


def _without_forgotten(state: LearnerState, entries: Iterable[Change]) -> Iterator[Change]:
    for key, entry in entries:
        if isinstance(entry, Lesson):
            kept = tuple(v for v in entry.votes if not is_forgotten(state, v))
            yield key, entry if kept == entry.votes else decide(entry.message, kept)
        elif isinstance(entry, TrafficSample):
            yield key, None if _is_marked(state, None, entry.time) else entry
