"""The operator's ways back: forget, erase and restore.

Forgetting leaves a mark, so that neither a late report nor an older model brings anything back.
A mark on users' reports never covers the operator's labels, so those can be restored.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle

from spamweir.feedback.counterweight import with_weight_of
from spamweir.feedback.near_duplicates import RecentLessons
from spamweir.feedback.removal import remove_votes, without_votes
from spamweir.feedback.state import LearnerState
from spamweir.messages import digest
from spamweir.store.lessons import (
    Entry,
    Forgotten,
    Lesson,
    TrafficSample,
    Vote,
    lessons_in,
    stored_names,
)
from spamweir.store.selection import BEGINNING, Selection

# How far another clock may run ahead of the operator's, in milliseconds.
CLOCK_SKEW = 60_000
# Subjects of marks. Release 0.1.0 takes any but None for a reporter's hash, and so passes it by.
ANONYMOUS = b"anonymous"
ALL_USERS = b"users"
EVERYONE = ALL_USERS, None

Marks = Mapping[bytes | None, Mapping[bytes, Forgotten]]  # by subject, and then by key


def forget(
    state: LearnerState, reported_spam: RecentLessons, selection: Selection, now: int
) -> int:
    """Leave a mark, then remove the selected votes. Returns how many there were."""
    votes = (vote for lesson in lessons_in(state.entries).values() for vote in lesson.votes)
    times = [vote.learned_at for vote in votes if selection.covers(vote)]
    until = max([now, *(time for time in times if time <= now + CLOCK_SKEW)])
    for subject in _subjects_of(selection):
        mark = _leave_mark(state, Forgotten(subject, selection.start, until), now)
    removed = remove_votes(state, reported_spam, lambda _, vote: selection.covers(vote, mark.until))
    if selection.is_everyone:
        drawn = [key for key, it in state.samples.items() if mark.since <= it.time <= mark.until]
        state.apply((key, None) for key in drawn)
    return removed


def erase(
    state: LearnerState, reported_spam: RecentLessons, keys: Sequence[bytes], now: int
) -> int:
    """Mark and remove the lessons and samples with these keys. Returns how many votes went."""
    for key in keys:
        votes = lesson.votes if (lesson := state.lesson(key)) else ()
        until = max([now, *(vote.time for vote in votes if vote.origin == "operator")])
        _leave_mark(state, Forgotten(key, BEGINNING, until), now)
    removed = remove_votes(
        state, reported_spam, lambda key, vote: _is_erased(state.marks, key, vote)
    )
    _drop_samples(state, set(keys))
    return removed


def restore(state: LearnerState, entries: Mapping[bytes, Entry]) -> None:
    """Replace every entry but the marks, which add up."""
    kept = restorable(entries, state.entries)
    state.apply((key, entry) for key, entry in kept.items() if isinstance(entry, Forgotten))
    live = [key for key, entry in state.entries.items() if not isinstance(entry, Forgotten)]
    state.apply((key, None) for key in live if key not in kept)
    state.apply(kept.items())


def restorable(entries: Mapping[bytes, Entry], live: Mapping[bytes, Entry]) -> dict[bytes, Entry]:
    """The entries, without whatever they or the live model have marked as forgotten."""
    marks: dict[bytes | None, dict[bytes, Forgotten]] = {}
    for key, entry in (*live.items(), *entries.items()):
        if isinstance(entry, Forgotten):
            marks.setdefault(entry.subject, {})[key] = entry

    def unforgotten(key: bytes, entry: Entry) -> Entry | None:
        if isinstance(entry, Lesson):
            return without_votes(entry, {it for it in entry.votes if is_forgotten(marks, key, it)})
        if isinstance(entry, TrafficSample):
            covering = _marks_on(marks, *EVERYONE, key)
            return None if any(it.since <= entry.time <= it.until for it in covering) else entry
        return entry

    return {key: kept for key, entry in entries.items() if (kept := unforgotten(key, entry))}


def is_forgotten(marks: Marks, key: bytes, vote: Vote) -> bool:
    """Whether a mark covers this vote on the lesson with this key."""
    if not marks:
        return False
    if _is_erased(marks, key, vote):
        return True
    covering = _marks_on(marks, *EVERYONE, _subject_of(vote.reporter))
    return vote.origin == "user" and any(vote.is_between(it.since, it.until) for it in covering)


def _is_erased(marks: Marks, key: bytes, vote: Vote) -> bool:
    """Only the operator's later label for that very text can store an erased text again."""
    return any(vote.origin != "operator" or vote.time <= it.until for it in _marks_on(marks, key))


def _marks_on(marks: Marks, *subjects: bytes | None) -> Iterator[Forgotten]:
    return (mark for subject in subjects for mark in marks.get(subject, {}).values())


def _subject_of(stored_name: str | None) -> bytes:
    return ANONYMOUS if stored_name is None else digest(stored_name)


def _subjects_of(selection: Selection) -> list[bytes]:
    if selection.reporter is None:
        return [ANONYMOUS if selection.anonymous else ALL_USERS]
    return sorted(map(_subject_of, stored_names(selection.reporter)))


def _leave_mark(state: LearnerState, mark: Forgotten, now: int) -> Forgotten:
    """A replayed command keeps the mark that it left."""
    key = b"F" + digest(repr((mark.subject, mark.since, now)))
    if isinstance(left := state.entries.get(key), Forgotten):
        return left
    state.apply([(key, mark)])
    return mark


def _drop_samples(state: LearnerState, keys: set[bytes]) -> None:
    """Other samples inherit the weight, or erasing a common text would get good ones blocked."""
    # Nobody can tell which texts a sample of another release's features holds.
    state.apply([(key, None) for key, sample in state.samples.items() if not sample.usable])
    dropped = {key: sample for key, sample in state.samples.items() if key in keys}
    state.apply((key, None) for key in dropped)
    for gone, key in zip(dropped.values(), cycle(list(state.samples))):
        state.apply([(key, with_weight_of(gone, state.samples[key]))])
