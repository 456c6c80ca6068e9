"""From a report to a vote on a lesson."""

from collections import OrderedDict

from spamweir.features.batches import Rows
from spamweir.feedback.allowance import LEAST_COST
from spamweir.feedback.forgetting import is_forgotten
from spamweir.feedback.near_duplicates import Resemblance
from spamweir.feedback.state import Draft
from spamweir.feedback.vote_weights import Scale
from spamweir.feedback.votes import MAX_VOTES, decide, seat
from spamweir.feedback.weight_probe import MAX_WEIGHT, Trial
from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import Label, Receipt, Report
from spamweir.store.lessons import Lesson, Vote, lesson_key, storable_reporter

REMEMBERED_WORDS = 20_000
# An anonymous repeat is a retry or a second click, unless it comes this many milliseconds later.
ANOTHER_USER_AFTER = 60_000

Voter = tuple[bytes, bool, str | None]  # a lesson's key, whether it is the operator, and the name


class Intake:
    def __init__(self, draft: Draft, resemblance: Resemblance) -> None:
        self._draft = draft
        self._resemblance = resemblance
        self._scale = Scale(draft, resemblance)
        # When a reporter last repeated or retracted a report. No vote shows either, yet an older
        # report that a slower partition delivers afterwards must not count.
        self._last_word: OrderedDict[Voter, int] = OrderedDict()

    def take(self, report: Report, text: str, rows: Rows, row: int) -> Receipt:
        """Take one report, given its storable text and where its features are."""
        draft = self._draft
        if not text.strip():
            return Receipt("invalid")
        vote = _vote_of(report)
        if is_forgotten(draft, vote.reporter, vote.time):
            return Receipt("retracted")
        key = lesson_key(text)
        lesson = draft.lesson(key)
        votes = lesson.votes if lesson else ()
        place, standing = seat(votes, vote)
        voter = key, report.operator, vote.reporter
        if place >= MAX_VOTES or self._is_outdated(vote, voter, standing):
            return Receipt("duplicate")

        trial = Trial(draft.weigher, rows, row, lesson)
        others = votes[:place] + votes[place + 1 :] if standing else votes
        if report.label == "retract":
            self._remember(voter, vote.time)
            self._store(key, decide(text, others), trial)
            return Receipt("retracted" if standing else "duplicate")
        repeated = standing if standing and standing.label == vote.label else None
        if repeated and not _renews(vote, repeated, trial):
            self._remember(voter, vote.time)
            return Receipt("duplicate")

        contradicted = _contradicts(vote, trial.score())
        if standing:
            self._store(key, decide(text, others), trial)
        if vote.origin == "user" and draft.allowances.left(vote) < LEAST_COST:
            return Receipt("limited", contradicted)
        others = others[: MAX_VOTES - 1]
        vote = self._weigh(key, vote, others, trial, repeated)
        self._store(key, decide(text, (*others[:place], vote, *others[place:])), trial)
        self._resemblance.note(key, trial.wording)
        return Receipt("learned", contradicted)

    def _is_outdated(self, vote: Vote, voter: Voter, standing: Vote | None) -> bool:
        """Whether the reporter has said something later about this message."""
        if standing and vote.time < standing.time:
            return True
        return vote.time < self._last_word.get(voter, vote.time)

    def _weigh(
        self, key: bytes, vote: Vote, others: tuple[Vote, ...], trial: Trial, renewed: Vote | None
    ) -> Vote:
        # A replay that ends where it began must not weigh the vote anew.
        _, drained = seat(self._draft.votes_at_last_drain(key), vote)
        if drained and Vote(drained.reporter, drained.label, drained.time, drained.origin) == vote:
            return drained
        if vote.origin != "user":
            return self._scale.weigh_operator_vote(vote, trial)
        least = min(2 * renewed.weight, MAX_WEIGHT) if renewed else 0.0
        return self._scale.weigh_user_vote(vote, others, trial, least)

    def _remember(self, voter: Voter, time: int) -> None:
        self._last_word[voter] = time
        self._last_word.move_to_end(voter)
        if len(self._last_word) > REMEMBERED_WORDS:
            self._last_word.popitem(last=False)

    def _store(self, key: bytes, lesson: Lesson | None, trial: Trial) -> None:
        trial.set(lesson.label if lesson else "ham", lesson.weight if lesson else 0.0)
        self._draft.store(key, lesson)


def _vote_of(report: Report) -> Vote:
    """The report as a vote with no weight yet. A retraction's label means nothing."""
    label: Label = "spam" if report.label == "spam" else "ham"
    if report.operator:
        return Vote(None, label, report.time, "seed" if report.seed else "operator")
    name = storable_reporter(report.reporter) if report.reporter else None
    return Vote(name, label, report.time, "user")


def _contradicts(vote: Vote, score: float) -> bool:
    """Whether a vote complains of the model's view. A seed is an example, and no complaint."""
    is_opposite = score < NO_OPINION if vote.label == "spam" else score > NO_OPINION
    return is_opposite and vote.origin != "seed"


def _renews(vote: Vote, standing: Vote, trial: Trial) -> bool:
    """Whether a vote says more than its reporter's standing one, which has the same label."""
    if vote.origin != "user":
        return (standing.origin, vote.origin) == ("seed", "operator")
    is_another_user = vote.reporter is None and vote.time >= standing.time + ANOTHER_USER_AFTER
    return is_another_user and trial.label == vote.label and trial.is_disobeyed()
