"""The learner's decisions: reports, traffic and the operator's commands in, changes out."""

from collections.abc import Mapping, Sequence

from spamweir.errors import UserError
from spamweir.features.batches import featurise
from spamweir.feedback import forgetting
from spamweir.feedback.corrections import Corrections
from spamweir.feedback.counterweight import Counterweight
from spamweir.feedback.eviction import shed
from spamweir.feedback.intake import Intake
from spamweir.feedback.near_duplicates import Resemblance
from spamweir.feedback.state import Draft
from spamweir.reports import MAX_LESSONS, Receipt, Report
from spamweir.store.lessons import Change, Entry, storable_reporter, storable_text

CHUNK = 200  # reports featurised at once


class Policy:
    """Counts its own changes at once; `drain` hands them over. For one thread.

    A policy built on any prefix of a drain finishes the job when the same calls are replayed.
    """

    def __init__(self, entries: Mapping[bytes, Entry], max_lessons: int = MAX_LESSONS) -> None:
        self._draft = Draft(entries)
        self._resemblance = Resemblance(self._draft)
        self._intake = Intake(self._draft, self._resemblance)
        self._counterweight = Counterweight(self._draft, self._resemblance)
        self._corrections = Corrections(self._draft)
        self._max_lessons = max_lessons

    def score(self, texts: Sequence[str]) -> list[float]:
        """The scores that replicas will give once they have every change made so far."""
        scores: list[float] = self._draft.weigher.score(featurise(texts)).tolist()
        return scores

    def take(self, reports: Sequence[Report]) -> list[Receipt]:
        """Learn from the reports, one after another. None should be dated in the future."""
        receipts = []
        self._counterweight.count_reports(len(reports))
        for start in range(0, len(reports), CHUNK):
            chunk = reports[start : start + CHUNK]
            texts = [storable_text(report.text) for report in chunk]
            rows = featurise(texts)
            for row, report in enumerate(chunk):
                receipts.append(self._intake.take(report, texts[row], rows, row))
        return receipts

    def offer(self, texts: Sequence[str]) -> None:
        """Keep, in memory only, a sample of traffic that is older than the grace period."""
        self._counterweight.offer(texts)

    def settle(self, now: int) -> int:
        """Shed, counterweigh and uphold. Returns how many of the operator's lessons were shed."""
        gone = shed(self._draft, self._max_lessons)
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
        return forgetting.forget(self._draft, name, since, now)

    def restore(self, entries: Mapping[bytes, Entry]) -> None:
        """Replace the model, leaving out whatever either of the two has forgotten."""
        forgetting.restore(self._draft, entries)
        self._resemblance.reload()
        self._counterweight.pause()

    def drain(self) -> list[Change]:
        """The changes since the last drain, one for each key. Write them in this order."""
        return self._draft.drain()
