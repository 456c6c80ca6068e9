"""From the votes on a message to its lesson."""

from bisect import bisect_left
from collections.abc import Sequence

from msgspec.structs import replace

from spamweir.messages import Message, digest
from spamweir.reports import Label
from spamweir.store.lessons import Lesson, Vote

# Release 0.1.0 stored votes without `received`, whose boost counted only at this lead.
OLD_QUORUM = 3


def find_vote(votes: Sequence[Vote], vote: Vote) -> tuple[int, Vote | None]:
    """The index at which a vote belongs among a lesson's, and its reporter's standing vote.

    The operator comes first, then users in the order of a hash. Keeping the first `MAX_VOTES`
    therefore keeps a fair sample of a crowd, which fewer and fewer newcomers change.
    """
    if not votes:
        return 0, None
    place = bisect_left(votes, _rank(vote), key=_rank)
    taken = place < len(votes) and _rank(votes[place]) == _rank(vote)
    return place, votes[place] if taken else None


def with_vote(votes: tuple[Vote, ...], vote: Vote) -> tuple[Vote, ...]:
    """The votes with a new reporter's in its place."""
    place, _ = find_vote(votes, vote)
    return *votes[:place], vote, *votes[place:]


def _rank(vote: Vote) -> bytes:
    return digest(vote.reporter or "") if vote.origin == "user" else b""


def weight_for(votes: Sequence[Vote], label: Label) -> float:
    """The weight of all the votes for a label."""
    return sum([vote.weight + vote.boost for vote in votes if vote.label == label], 0.0)


def decide(message: Message, votes: tuple[Vote, ...]) -> Lesson | None:
    """The operator wins, then the majority, without held votes. A tie teaches nothing."""
    if not votes:
        return None
    if (first := votes[0]).origin != "user":
        return Lesson.of(message, first.label, first.weight + first.boost, votes)
    labels = [vote.label for vote in votes if not vote.held]
    lead = labels.count("spam") - labels.count("ham")
    if not lead:
        return Lesson.of(message, first.label, 0.0, votes)
    label: Label = "spam" if lead > 0 else "ham"
    if abs(lead) < OLD_QUORUM:
        votes = tuple(vote if vote.received else replace(vote, boost=0.0) for vote in votes)
    return Lesson.of(message, label, weight_for(votes, label), votes)
