"""The learner's decisions: reports, traffic and the operator's commands in, changes out."""

from collections.abc import Mapping, Sequence

from spamweir.errors import UserError
from spamweir.feedback import forgetting
from spamweir.feedback.corrections import Corrections
from spamweir.feedback.counterweight import Counterweight
from spamweir.feedback.eviction import evict
from spamweir.feedback.intake import Intake
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.messages import Messages, MessagesLike
from spamweir.reports import MAX_LESSONS, Receipt, Report
from spamweir.store.lessons import Change, Entry, storable_reporter


class Policy:
    """Counts its own changes at once; `drain` hands them over. For one thread.

    A policy built on any prefix of a drain finishes the job when the same calls are replayed.
    """

    def __init__(self, entries: Mapping[bytes, Entry], max_lessons: int = MAX_LESSONS) -> None:
        self._state = LearnerState(entries)
        self._near_duplicates = NearDuplicateIndex(self._state)
        self._intake = Intake(self._state, self._near_duplicates)
        self._counterweight = Counterweight(self._state, self._near_duplicates)
        self._corrections = Corrections(self._state)
        self._max_lessons = max_lessons

    def score(self, messages: MessagesLike) -> list[float]:
        """The scores that replicas will give once they have every change made so far."""
        scores: list[float] = self._state.scorer.score(messages).tolist()
        return scores

    def take(self, reports: Sequence[Report]) -> list[Receipt]:
        """Learn from the reports, one after another. None should be dated in the future."""
        self._counterweight.count_reports(len(reports))
        return list(map(self._intake.take, reports))

    def offer(self, messages: MessagesLike) -> None:
        """Keep, in memory only, a sample of traffic that is older than the grace period."""
        self._counterweight.offer(Messages.of(messages))

    def settle(self, now: int) -> int:
        """Evict, counterweigh and uphold. Returns how many of the operator's lessons went."""
        gone = evict(self._state, self._max_lessons)
        self._counterweight.settle(now)
        self._corrections.uphold()
        return sum(lesson.origin != "user" for lesson in gone)

    def forget(self, reporter: str | None = None, since: int | None = None, *, now: int) -> int:
        """Undo a user's reports, or everyone's since a time. Returns how many there were.

        `now` is the time of the command, and must be the same when it is replayed.
        """
        if reporter is None and since is None:
            raise UserError("Say whose reports to forget, or since when.")
        name = None if reporter is None else storable_reporter(reporter)
        return forgetting.forget(self._state, name, since, now)

    def restore(self, entries: Mapping[bytes, Entry]) -> None:
        """Replace the model, leaving out whatever either of the two has forgotten."""
        forgetting.restore(self._state, entries)
        self._near_duplicates.reload()
        self._counterweight.pause()

    def drain(self) -> list[Change]:
        """The changes since the last drain, one for each key. Write them in this order."""
        return self._state.drain()
