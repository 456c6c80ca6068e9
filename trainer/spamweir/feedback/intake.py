"""From a report to a vote on a lesson."""

import math
from collections import OrderedDict
from collections.abc import Callable

from msgspec.structs import replace

from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.forgetting import is_forgotten
from spamweir.feedback.limits import MAX_VOTES, REMEMBERED_REPORTS
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.screening import Screen
from spamweir.feedback.state import LearnerState
from spamweir.feedback.vote_weights import VoteWeighter
from spamweir.feedback.votes import decide, find_vote, with_vote
from spamweir.feedback.weight_probe import WeightProbe
from spamweir.messages import Message
from spamweir.model.table import usual_features
from spamweir.model.verdicts import NO_OPINION
from spamweir.model.weighting import WEIGHT_STEP
from spamweir.reports import Label, Outcome, Receipt, Report
from spamweir.store.lessons import Lesson, Vote, lesson_key, storable, storable_reporter
from spamweir.text.buffers import SECTION
from spamweir.text.glyphs import without_padding

Voter = tuple[bytes, bool, str | None]  # a lesson's key, whether it is the operator, and the name


class Intake:
    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state, self._config = state, state.config
        self._near_duplicates = near_duplicates
        self._weighter = VoteWeighter(state, near_duplicates)
        self._screen = Screen(state, near_duplicates)
        # When a reporter last repeated or retracted a report. No vote shows either, yet an older
        # report that a slower partition delivers afterwards must not count.
        self._latest_report: OrderedDict[Voter, int] = OrderedDict()

    def take(self, report: Report, now: int) -> Receipt:
        """Learn from one report, which the learner received at `now`."""
        state, vote = self._state, _vote_of(report, now)
        if not report.message.text.strip():
            return Receipt("invalid")
        key = lesson_key(report.message)
        if is_forgotten(state.marks, key, vote):
            return Receipt("retracted")
        lesson = state.lesson(key)
        place, standing = find_vote(lesson.votes if lesson else (), vote)
        voter = key, report.operator, vote.reporter
        if place >= MAX_VOTES or self._is_outdated(vote, voter, standing):
            return Receipt("duplicate")
        retracts = report.label == "retract"
        if (retracts and not standing) or (standing and not retracts and _repeats(vote, standing)):
            self._remember(voter, vote.time)
            return Receipt("duplicate")
        if standing:
            if not self._screen.may_withdraw(standing):
                return Receipt("limited")
            self._withdraw(key, standing)
        if retracts:
            self._remember(voter, vote.time)
            return Receipt("retracted")

        probe = self._probe(key, lesson.message if lesson else self._part_to_keep(report))
        if not len(probe.wording):
            return Receipt("invalid")
        if vote.origin == "seed":  # A seed is an example, and no complaint.
            return Receipt(self._cast(key, vote, probe))
        score, threshold = probe.score(), state.guard.spam_threshold
        contradicted = score < NO_OPINION if vote.label == "spam" else score > NO_OPINION
        disputes_block = vote.label == "ham" and score > threshold
        if vote.origin == "user" and state.accounts.weight_left(vote) < WEIGHT_STEP:
            return Receipt("limited", contradicted, disputes_block)
        return Receipt(self._cast(key, vote, probe), contradicted, disputes_block)

    def accept(self, is_chosen: Callable[[Vote], bool]) -> int:
        """Learn the chosen held votes, whatever their harm. Returns how many there were."""
        held = [
            (key, lesson.message, vote)
            for key, lesson in self._state.entries.items()
            if isinstance(lesson, Lesson)
            for vote in lesson.votes
            if vote.held and is_chosen(vote)
        ]
        for key, message, vote in held:
            self._withdraw(key, vote)
            self._cast(key, replace(vote, held=False), self._probe(key, message), is_guarded=False)
        return len(held)

    def _cast(self, key: bytes, vote: Vote, probe: WeightProbe, is_guarded: bool = True) -> Outcome:
        """Weigh a vote whose reporter has none on this lesson, and store it."""
        state = self._state
        before = state.lesson(key)
        others = before.votes[: MAX_VOTES - 1] if before else ()
        _, drained = find_vote(state.votes_at_last_drain(key), vote)
        if vote.origin == "user":
            guard = state.guard
            most = state.accounts.weight_left(vote) if is_guarded else math.inf
            vote = self._weighter.weigh_user_vote(vote, others, probe, guard.spam_threshold, most)
            if is_guarded:
                probe.follow(before)
                vote = self._screen.screen(vote, others, probe, guard)
        elif drained and _is_same_report(drained, vote):
            vote = drained  # Commands that are replayed after a crash keep their weights.
        elif vote.origin == "seed":
            vote = self._weighter.weigh_seed(vote, probe)
        else:
            vote = self._weighter.weigh_correction(vote, probe, state.guard.spam_threshold)
        lesson = decide(probe.message, with_vote(others, vote))
        probe.follow(lesson)
        state.put(key, lesson)
        self._near_duplicates.note(key, probe.wording)
        return "held" if vote.held else "learned"

    def _withdraw(self, key: bytes, vote: Vote) -> None:
        if lesson := self._state.lesson(key):
            others = tuple(other for other in lesson.votes if other != vote)
            self._state.apply([(key, decide(lesson.message, others))])

    def _probe(self, key: bytes, message: Message) -> WeightProbe:
        return WeightProbe(self._state.model, message, self._state.lesson(key), self._config)

    def _part_to_keep(self, report: Report) -> Message:
        """A lesson teaches its first section, so of a longer spam it keeps the most spam-like."""
        if report.label != "spam" or report.seed or len(report.message.text) <= SECTION:
            return storable(report.message)
        text = without_padding(report.message.text)
        sections = [text[start : start + SECTION] for start in range(0, len(text) or 1, SECTION)]
        # Padding that repeats itself has few features, and would score near 0.5 for lack of them.
        sizes = VECTORIZER.transform(sections).getnnz(axis=1)
        is_full = sizes >= min(sizes.max(), usual_features(self._state.model.table))
        return storable(Message(sections[(is_full * self._state.scorer.score(sections)).argmax()]))

    def _is_outdated(self, vote: Vote, voter: Voter, standing: Vote | None) -> bool:
        """Whether the reporter has said something later about this message."""
        if standing and vote.time < standing.time:
            return True
        return vote.time < self._latest_report.get(voter, vote.time)

    def _remember(self, voter: Voter, time: int) -> None:
        self._latest_report[voter] = time
        self._latest_report.move_to_end(voter)
        if len(self._latest_report) > REMEMBERED_REPORTS:
            self._latest_report.popitem(last=False)


def _vote_of(report: Report, now: int) -> Vote:
    """The report as a vote with no weight yet. A retraction's label means nothing."""
    label: Label = "spam" if report.label == "spam" else "ham"
    if report.operator:
        return Vote(None, label, report.time, "seed" if report.seed else "operator")
    name = storable_reporter(report.reporter) if report.reporter else None
    return Vote(name, label, report.time, "user", received=now)


def _repeats(vote: Vote, standing: Vote) -> bool:
    """Whether a vote adds nothing to its reporter's. A repeated correction is weighed anew."""
    if vote.origin == "operator":
        return _is_same_report(vote, standing)
    return vote.label == standing.label or standing.origin == "operator"  # No seed replaces it.


def _is_same_report(one: Vote, other: Vote) -> bool:
    return (one.label, one.time, one.origin) == (other.label, other.time, other.origin)
