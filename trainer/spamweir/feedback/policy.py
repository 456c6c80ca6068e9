"""The learner's decisions: reports, traffic and the operator's commands in, changes out."""

from collections.abc import Mapping, Sequence

from spamweir.config import CONFIG, PolicyConfig
from spamweir.errors import UserError
from spamweir.feedback import forgetting
from spamweir.feedback.counterweight import Counterweight
from spamweir.feedback.eviction import evict
from spamweir.feedback.intake import Intake
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.messages import Messages, MessagesLike
from spamweir.model.verdicts import DEFAULT_BUDGET, Budget
from spamweir.reports import MAX_LESSONS, Receipt, Report
from spamweir.store.lesson_store import LessonStore
from spamweir.store.lessons import Change, Entry
from spamweir.store.selection import Selection


class Policy:
    """Makes its changes to `store` at once, and `drain` hands them over. For one thread.

    A policy built on any prefix of a drain finishes the job when the same calls are replayed.
    """

    def __init__(
        self,
        store: LessonStore,
        max_lessons: int = MAX_LESSONS,
        budget: Budget = DEFAULT_BUDGET,
        config: PolicyConfig = CONFIG,
    ) -> None:
        self.store = store
        self._state = LearnerState(store, budget, config)
        self._near_duplicates = NearDuplicateIndex(self._state)
        self._counterweight = Counterweight(self._state, self._near_duplicates)
        self._intake = Intake(self._state, self._near_duplicates)
        self._max_lessons = max_lessons

    def spam_threshold(self, *, exact: bool = False) -> float:
        """The threshold that keeps to the budget.

        An exact one is what `SpamFilter` finds for the same entries. After any change that takes
        milliseconds, so otherwise it is an estimate until the model has changed by a fiftieth.
        """
        return (self._state.exact_guard() if exact else self._state.guard).spam_threshold

    def take(self, reports: Sequence[Report], now: int) -> list[Receipt]:
        """Learn from the reports, one after another. `now` is the learner's own clock."""
        if reports:
            self._counterweight.is_paused = False
        return [self._intake.take(report, now) for report in reports]

    def offer(self, messages: MessagesLike) -> None:
        """Keep, in memory only, a sample of traffic that is older than the grace period."""
        self._counterweight.offer(Messages.of(messages))

    def settle(self, now: int) -> int:
        """Evict, and draw the counterweight. Returns how many of the operator's lessons went."""
        gone = evict(self._state, self._max_lessons)
        self._counterweight.settle(now)
        return sum(lesson.origin != "user" for lesson in gone)

    def accept(self, reporter: str | None = None, *, anonymous: bool = False, now: int) -> int:
        """Learn held reports: a reporter's, the anonymous ones, or else all. Returns how many.

        `now` is the time of the command. Reports that were received after it stay held.
        """
        selection = Selection(reporter, anonymous)
        return self._intake.accept(lambda vote: vote.learned_at <= now and selection.covers(vote))

    def forget(
        self,
        reporter: str | None = None,
        since: int | None = None,
        *,
        anonymous: bool = False,
        operator: bool = False,
        now: int,
    ) -> int:
        """Undo the reports that the arguments name as a `Selection`. Returns how many there were.

        `now` is the time of the command, and must be the same when it is replayed.
        """
        selection = Selection(reporter, anonymous, since, operator)
        if selection.is_everyone and since is None:
            raise UserError("Say whose reports to forget, or since when.")
        return forgetting.forget(self._state, self._near_duplicates.reported_spam, selection, now)

    def erase(self, keys: Sequence[bytes], *, now: int) -> int:
        """Remove lessons and traffic samples for good. Returns how many reports they had."""
        return forgetting.erase(self._state, self._near_duplicates.reported_spam, keys, now)

    def restore(self, entries: Mapping[bytes, Entry]) -> None:
        """Replace the model, leaving out whatever either of the two has forgotten."""
        forgetting.restore(self._state, entries)
        self._near_duplicates.reload()
        self._counterweight.is_paused = True  # so that the model stays the file's until a report

    def drain(self) -> list[Change]:
        """The changes since the last drain, one for each key. Write them in this order."""
        return self._state.drain()
