"""The learner's decisions: reports, traffic and the operator's commands in, changes out."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from trainer.errors import UserError
from trainer.features import Rows, featurise
from trainer.lessons import (
    Change,
    Entry,
    Forgotten,
    Lesson,
    Origin,
    Traffic,
    Vote,
    digest,
    lesson_key,
    storable_reporter,
    storable_text,
)
from trainer.policy.allowance import LEAST_COST
from trainer.policy.counterweight import Counterweight
from trainer.policy.draft import CHUNK, Draft
from trainer.policy.shedding import MAX_LESSON_BYTES, MAX_LESSONS, surplus
from trainer.policy.trial import Trial, rounded
from trainer.policy.votes import MAX_VOTES, QUORUM, decide, lead, seat
from trainer.reports import Receipt, Report
from trainer.verdicts import NO_OPINION

USER_SHARE = 0.5
REMEMBERED_WORDS = 20_000
BEGINNING = -(2**63)


class Policy:
    """Counts its own changes at once; `drain` hands them over. For one thread.

    A policy built on any prefix of a drain finishes the job when the same calls are replayed.
    """

    def __init__(self, entries: Mapping[bytes, Entry], max_lessons: int = MAX_LESSONS) -> None:
        self._draft = Draft(entries)
        self._counterweight = Counterweight(self._draft)
        self._max_lessons = max_lessons
        # When each reporter last repeated or retracted a report. Neither leaves a vote to show it.
        self._last_word: OrderedDict[tuple[bytes, bool, str | None], int] = OrderedDict()

    def score(self, texts: Sequence[str]) -> list[float]:
        """The scores that replicas will give once they have every change made so far."""
        scores: list[float] = self._draft.weigher.score(featurise(texts)).tolist()
        return scores

    def take(self, reports: Sequence[Report]) -> list[Receipt]:
        """Learn from the reports, one after another."""
        receipts = []
        for start in range(0, len(reports), CHUNK):
            chunk = reports[start : start + CHUNK]
            texts = [storable_text(report.text) for report in chunk]
            rows = featurise(texts)
            receipts += [self._take(chunk[row], text, rows, row) for row, text in enumerate(texts)]
        return receipts

    def offer(self, texts: Sequence[str]) -> None:
        """Keep, in memory only, a sample of traffic that is older than the grace period."""
        self._counterweight.offer(texts)

    def settle(self, now: int) -> int:
        """Shed and counterweigh. Returns how many of the operator's lessons had to be shed."""
        draft = self._draft
        shed = []
        if draft.lessons > self._max_lessons or draft.lesson_bytes > MAX_LESSON_BYTES:
            shed = surplus(draft.entries.items(), self._max_lessons)
            draft.apply((key, None) for key, _ in shed)
        self._counterweight.spend(now)
        return sum(lesson.origin != "user" for _, lesson in shed)

    def forget(self, reporter: str | None = None, since: int | None = None, *, now: int) -> int:
        """Undo a user's reports, or everyone's since a time. Returns how many there were.

        `now` is the time of the command, and must be the same when it is replayed.
        """
        if reporter is None and since is None:
            raise UserError("Say whose reports to forget, or since when.")
        name = None if reporter is None else storable_reporter(reporter)
        start = BEGINNING if since is None else since
        times = [v.time for v in self._votes() if name in (None, v.reporter) and v.time >= start]
        key = b"F" + digest(repr((name, start, now)))
        if key not in self._draft.entries:
            # A producer's clock may run ahead of the operator's.
            mark = Forgotten(None if name is None else digest(name), start, max([now, *times]))
            self._draft.apply([(key, mark)])
        before = sum(1 for _ in self._votes())
        self._draft.apply(list(self._without_forgotten(self._draft.entries.items())))
        return before - sum(1 for _ in self._votes())

    def restore(self, entries: Mapping[bytes, Entry]) -> None:
        """Replace the model, leaving out whatever either of the two has forgotten."""
        draft = self._draft
        draft.apply((key, entry) for key, entry in entries.items() if isinstance(entry, Forgotten))
        live = [key for key, entry in draft.entries.items() if not isinstance(entry, Forgotten)]
        draft.apply((key, None) for key in live if key not in entries)
        draft.apply(self._without_forgotten(entries.items()))

    def drain(self) -> list[Change]:
        """The changes since the last drain, one for each key. Write them in this order."""
        return self._draft.drain()

    def _take(self, report: Report, text: str, rows: Rows, row: int) -> Receipt:
        if not text.strip():
            return Receipt("invalid")
        origin: Origin = "user" if not report.operator else "seed" if report.seed else "operator"
        name = storable_reporter(report.reporter) if report.reporter and origin == "user" else None
        if self._is_forgotten(name, report.time):
            return Receipt("retracted")

        key = lesson_key(text)
        old = self._draft.lesson(key)
        votes = old.votes if old else ()
        vote = Vote(name, "spam" if report.label == "spam" else "ham", report.time, origin)
        place, standing = seat(votes, vote)
        voter = key, report.operator, name
        if report.time < self._last_word.get(voter, standing.time if standing else BEGINNING):
            return Receipt("duplicate")
        repeated = (
            standing and standing.label == report.label and origin in (standing.origin, "seed")
        )
        if repeated or report.label == "retract":
            self._last_word[voter] = report.time
            if len(self._last_word) > REMEMBERED_WORDS:
                self._last_word.popitem(last=False)
        else:
            self._last_word.pop(voter, None)
        if repeated or place >= MAX_VOTES or (report.label == "retract" and not standing):
            return Receipt("duplicate")

        trial = Trial(self._draft.weigher, rows, row, old)
        others = votes[:place] + votes[place + bool(standing) : MAX_VOTES - (not standing)]
        if report.label == "retract":
            self._store(key, decide(text, others), trial)
            return Receipt("retracted")

        score = trial.score()
        contradicted = score < NO_OPINION if vote.label == "spam" else score > NO_OPINION
        if standing:
            self._store(key, old := decide(text, others), trial)
        if origin == "user" and self._draft.allowances.left(name, vote.time) < LEAST_COST:
            return Receipt("limited", contradicted)
        _, drained = seat(self._draft.drained_votes(key), vote)
        if drained and replace(drained, weight=0.0, boost=0.0) == vote:
            vote = drained
        else:
            vote = self._weigh(vote, others, old, trial)
        self._store(key, decide(text, (*others[:place], vote, *others[place:])), trial)
        return Receipt("learned", contradicted)

    def _weigh(
        self, vote: Vote, others: tuple[Vote, ...], old: Lesson | None, trial: Trial
    ) -> Vote:
        if vote.origin != "user":
            trial.set(vote.label, 0.0)
            trial.set(vote.label, weight := trial.error_weight())
            boost = trial.insist() if vote.origin == "operator" else 0.0
            return replace(vote, weight=weight, boost=boost)
        if others and others[0].origin != "user":
            return vote
        backed = lead(others, vote.label) + 1 >= QUORUM
        side = [other for other in others if other.label == vote.label]
        trial.set(vote.label, sum([v.weight + backed * v.boost for v in side], 0.0))
        left = self._draft.allowances.left(vote.reporter, vote.time)
        weight = USER_SHARE * trial.error_weight()
        if old and old.label != vote.label:
            weight = max(weight, min(old.weight, USER_SHARE))
        weight = trial.add_gently(rounded(min(weight, left)))
        return replace(vote, weight=weight, boost=trial.insist() if backed else 0.0)

    def _store(self, key: bytes, lesson: Lesson | None, trial: Trial) -> None:
        trial.set(lesson.label if lesson else "ham", lesson.weight if lesson else 0.0)
        self._draft.store(key, lesson)

    def _votes(self) -> Iterator[Vote]:
        for entry in self._draft.entries.values():
            if isinstance(entry, Lesson):
                yield from entry.votes

    def _is_forgotten(self, reporter: str | None, time: int) -> bool:
        if not (marks := self._draft.marks):
            return False
        covering = [*marks.get(None, ()), *(marks.get(digest(reporter), ()) if reporter else ())]
        return any(mark.since <= time <= mark.until for mark in covering)

    def _without_forgotten(self, entries: Iterable[Change]) -> Iterator[Change]:
        for key, entry in entries:
            if isinstance(entry, Lesson):
                kept = tuple(v for v in entry.votes if not self._is_forgotten(v.reporter, v.time))
                yield key, entry if kept == entry.votes else decide(entry.text, kept)
            elif isinstance(entry, Traffic):
                yield key, None if self._is_forgotten(None, entry.time) else entry
