"""From a report to a vote on a lesson."""

from collections import OrderedDict

from spamweir.feedback.allowance import LEAST_COST
from spamweir.feedback.forgetting import is_forgotten
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.feedback.vote_weights import VoteWeighter
from spamweir.feedback.votes import MAX_VOTES, decide, seat
from spamweir.feedback.weight_probe import MAX_WEIGHT, WeightProbe
from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import Label, Receipt, Report
from spamweir.store.lessons import Lesson, Vote, lesson_key, storable, storable_reporter

REMEMBERED_WORDS = 20_000
# An anonymous repeat is a retry or a second click, unless it comes this many milliseconds later.
ANOTHER_USER_AFTER = 60_000

Voter = tuple[bytes, bool, str | None]  # a lesson's key, whether it is the operator, and the name


class Intake:
    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state = state
        self._near_duplicates = near_duplicates
        self._weighter = VoteWeighter(state, near_duplicates)
        # When a reporter last repeated or retracted a report. No vote shows either, yet an older
        # report that a slower partition delivers afterwards must not count.
        self._last_word: OrderedDict[Voter, int] = OrderedDict()

    def take(self, report: Report) -> Receipt:
        state, message = self._state, storable(report.message)
        if not message.text.strip():
            return Receipt("invalid")
        vote = _vote_of(report)
        if is_forgotten(state, vote.reporter, vote.time):
            return Receipt("retracted")
        key = lesson_key(message)
        lesson = state.lesson(key)
        votes = lesson.votes if lesson else ()
        place, standing = seat(votes, vote)
        voter = key, report.operator, vote.reporter
        if place >= MAX_VOTES or self._is_outdated(vote, voter, standing):
            return Receipt("duplicate")

        probe = WeightProbe(state.model, message, lesson)
        others = votes[:place] + votes[place + 1 :] if standing else votes
        if report.label == "retract":
            self._remember(voter, vote.time)
            self._store(key, decide(message, others), probe)
            return Receipt("retracted" if standing else "duplicate")
        repeated = standing if standing and standing.label == vote.label else None
        if repeated and not _renews(vote, repeated, probe):
            self._remember(voter, vote.time)
            return Receipt("duplicate")

        contradicted = _contradicts(vote, probe.score())
        if standing:
            self._store(key, decide(message, others), probe)
        if vote.origin == "user" and state.allowances.left(vote) < LEAST_COST:
            return Receipt("limited", contradicted)
        others = others[: MAX_VOTES - 1]
        vote = self._weigh(key, vote, others, probe, repeated)
        self._store(key, decide(message, (*others[:place], vote, *others[place:])), probe)
        self._near_duplicates.note(key, probe.wording)
        return Receipt("learned", contradicted)

    def _is_outdated(self, vote: Vote, voter: Voter, standing: Vote | None) -> bool:
        """Whether the reporter has said something later about this message."""
        if standing and vote.time < standing.time:
            return True
        return vote.time < self._last_word.get(voter, vote.time)

    def _weigh(
        self,
        key: bytes,
        vote: Vote,
        others: tuple[Vote, ...],
        probe: WeightProbe,
        renewed: Vote | None,
    ) -> Vote:
        # A replay that ends where it began must not weigh the vote anew.
        _, drained = seat(self._state.votes_at_last_drain(key), vote)
        if drained and Vote(drained.reporter, drained.label, drained.time, drained.origin) == vote:
            return drained
        if vote.origin != "user":
            return self._weighter.weigh_operator_vote(vote, probe)
        least = min(2 * renewed.weight, MAX_WEIGHT) if renewed else 0.0
        return self._weighter.weigh_user_vote(vote, others, probe, least)

    def _remember(self, voter: Voter, time: int) -> None:
        self._last_word[voter] = time
        self._last_word.move_to_end(voter)
        if len(self._last_word) > REMEMBERED_WORDS:
            self._last_word.popitem(last=False)

    def _store(self, key: bytes, lesson: Lesson | None, probe: WeightProbe) -> None:
        probe.set(lesson.label if lesson else "ham", lesson.weight if lesson else 0.0)
        self._state.store(key, lesson)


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


def _renews(vote: Vote, standing: Vote, probe: WeightProbe) -> bool:
    """Whether a vote says more than its reporter's standing one, which has the same label."""
    if vote.origin != "user":
        return (standing.origin, vote.origin) == ("seed", "operator")
    is_another_user = vote.reporter is None and vote.time >= standing.time + ANOTHER_USER_AFTER
    return is_another_user and probe.label == vote.label and probe.is_disobeyed()
