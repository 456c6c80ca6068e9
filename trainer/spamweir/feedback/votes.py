"""From the votes on a message to its lesson."""

from bisect import bisect_left
from collections.abc import Sequence

from spamweir.messages import Message
from spamweir.reports import Label
from spamweir.store.lessons import Lesson, Vote, digest

QUORUM = 3
MAX_VOTES = 128


def seat(votes: Sequence[Vote], vote: Vote) -> tuple[int, Vote | None]:
    """Where a vote belongs among a lesson's, and its reporter's vote that sits there now.

    The operator sits first, then users in the order of a hash. Keeping the first `MAX_VOTES`
    therefore keeps a fair sample of a crowd, which fewer and fewer newcomers change.
    """
    if not votes:
        return 0, None
    place = bisect_left(votes, _rank(vote), key=_rank)
    taken = place < len(votes) and _rank(votes[place]) == _rank(vote)
    return place, votes[place] if taken else None


def _rank(vote: Vote) -> bytes:
    return digest(vote.reporter or "") if vote.origin == "user" else b""


def lead(votes: Sequence[Vote], label: Label) -> int:
    """By how many votes the label is ahead."""
    return 2 * [vote.label for vote in votes].count(label) - len(votes)


def decide(message: Message, votes: tuple[Vote, ...]) -> Lesson | None:
    """The operator wins, then the majority. A tie teaches nothing."""
    if not votes:
        return None
    if (first := votes[0]).origin != "user":
        return Lesson.of(message, first.label, first.weight + first.boost, votes)
    spam_lead = lead(votes, "spam")
    label: Label = "spam" if spam_lead > 0 else "ham"
    side = [vote for vote in votes if vote.label == label] if spam_lead else []
    weight = sum([vote.weight for vote in side], 0.0)
    if abs(spam_lead) >= QUORUM:
        weight += sum([vote.boost for vote in side])
    return Lesson.of(message, label, weight, votes)
