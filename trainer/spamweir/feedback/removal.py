"""Removing votes from lessons, with the boosts that other votes owe to them."""

from collections.abc import Callable

from msgspec.structs import replace

from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.near_duplicates import RecentLessons, wording
from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide
from spamweir.store.lessons import Lesson, Vote, lessons_in

VoteTest = Callable[[bytes, Vote], bool]  # It also takes the key of the vote's lesson.


def remove_votes(state: LearnerState, reported_spam: RecentLessons, goes: VoteTest) -> int:
    """Remove votes, and the boosts of the quorums that they made. Returns how many votes went."""
    lessons = lessons_in(state.entries)
    going = {
        key: votes
        for key, lesson in lessons.items()
        if (votes := {vote for vote in lesson.votes if goes(key, vote)})
    }
    gone = {(lessons[key].text, vote) for key, votes in going.items() for vote in votes}
    # Boosts go first: after a crash, the votes that explain them must still be there.
    changes: dict[bytes, Lesson | None] = {
        key: _unboosted(without_votes(lesson, going.get(key, set())))
        for key, lesson in lessons.items()
        if gone and _loses_quorum(lesson, gone, reported_spam, state.config.quorum)
    }
    changes |= {key: without_votes(lessons[key], going[key]) for key in going if key not in changes}
    state.apply(changes.items())
    return sum(map(len, going.values()))


def _loses_quorum(
    lesson: Lesson, gone: set[tuple[str, Vote]], recent: RecentLessons, quorum: int
) -> bool:
    """Whether users boosted this lesson, and too few back it or its variants without `gone`."""
    boosted = (vote for vote in lesson.votes if vote.boost and vote.origin == "user")
    if all((lesson.text, vote) in gone for vote in boosted):
        return False
    backers: set[str | None] = set()
    staying: set[str | None] = set()
    for each in (lesson, *recent.variants(wording(VECTORIZER.transform([lesson.message]), 0))):
        for vote in each.votes:
            if (vote.origin, vote.label, vote.held) == ("user", "spam", False):
                backers.add(vote.reporter)
                if (each.text, vote) not in gone:
                    staying.add(vote.reporter)
        if len(staying) >= quorum:
            return False
    return staying != backers


def _unboosted(lesson: Lesson | None) -> Lesson | None:
    if lesson is None:
        return None
    votes = (
        replace(it, boost=0.0, credit=max(it.credit - it.boost, 0.0)) if it.origin == "user" else it
        for it in lesson.votes
    )
    return decide(lesson.message, tuple(votes))


def without_votes(lesson: Lesson, votes: set[Vote]) -> Lesson | None:
    if not votes:
        return lesson
    return decide(lesson.message, tuple(vote for vote in lesson.votes if vote not in votes))
