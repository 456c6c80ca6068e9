"""How much a vote weighs."""

from collections.abc import Sequence
from itertools import islice

from msgspec.structs import replace

from spamweir.feedback.allowance import REPORTER_CAP
from spamweir.feedback.credit import credit_rate
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import QUORUM, lead
from spamweir.feedback.weight_probe import MAX_WEIGHT, THRESHOLDS, WeightProbe
from spamweir.model.verdicts import NO_OPINION
from spamweir.model.weighting import whole_steps
from spamweir.store.lessons import Vote

USER_SHARE = 0.6  # of the error weight
# A label that the model finds less likely than PLAUSIBLE is only partly believed.
PLAUSIBLE, LEAST_CREDENCE = 0.2, 0.15
# A missed spam may weigh this once a quorum reports its variants, and as much more for each user.
WEIGHT_PER_BACKER = 8.0
MOST_VARIANTS = 30  # that are searched for backers
# With more credit unspent than this, the counterweight is not keeping up.
MOST_UNSPENT_CREDIT = 10.0


class VoteWeighter:
    """Each method leaves the probe at whatever weight it tried last."""

    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state = state
        self._near_duplicates = near_duplicates

    def weigh_operator_vote(self, vote: Vote, probe: WeightProbe) -> Vote:
        """A seed gets its error weight. A correction gets whatever makes the model sure of it."""
        probe.set(vote.label, 0.0)
        if vote.origin == "seed":
            return replace(vote, weight=probe.error_weight())
        score, weight = probe.score(), probe.error_weight()
        return _weighed(vote, score, weight, boost=max(0.0, probe.raise_until_confident() - weight))

    def weigh_user_vote(
        self, vote: Vote, others: Sequence[Vote], probe: WeightProbe, least: float
    ) -> Vote:
        """A share of the error that the votes on its side leave, and more if users back it.

        `least` is above zero for a vote that stands for several anonymous users.
        """
        # Voting a lesson down is influence too, even where the model would not miss it.
        opposed = min(probe.weight, USER_SHARE) if probe.label != vote.label else 0.0
        users = [other for other in others if other.origin == "user"]
        is_backed = lead(users, vote.label) + 1 >= QUORUM
        allies = [user for user in users if user.label == vote.label]
        side = sum([ally.weight + (ally.boost if is_backed else 0.0) for ally in allies], 0.0)
        probe.set(vote.label, side)
        score = probe.score()
        wanted = max(self._share(vote, score) * probe.error_weight(), opposed, least)
        weight = whole_steps(min(wanted, self._state.allowances.left(vote)))
        if is_backed:
            probe.set(vote.label, side + weight)
            return _weighed(vote, score, weight, boost=probe.raise_until_confident())

        withheld = whole_steps(weight * self._doubt(vote, score))
        weight -= withheld
        probe.set(vote.label, side + weight)
        if vote.label == "spam" and score <= THRESHOLDS.spam and not least:
            weight = self._weigh_missed_spam(vote, probe, score, weight)
        # What is withheld earns no credit.
        return replace(_weighed(vote, score, weight, boost=0.0), boost=withheld)

    def _share(self, vote: Vote, score: float) -> float:
        """While there is no traffic to weigh against them, reports of caught spam teach less."""
        unspent = self._state.credit.unspent
        if vote.label == "spam" and score >= NO_OPINION and unspent > MOST_UNSPENT_CREDIT:
            return USER_SHARE * (MOST_UNSPENT_CREDIT / unspent) ** 2
        return USER_SHARE

    def _doubt(self, vote: Vote, score: float) -> float:
        """The share of a named user's weight that waits for backers.

        It grows with the model's certainty that they are wrong, and with what they have taught.
        """
        if vote.reporter is None:
            return 0.0
        belief = score if vote.label == "spam" else 1 - score
        credence = min(1.0, LEAST_CREDENCE + belief / PLAUSIBLE)
        return 1 - credence * self._state.allowances.left(vote) / REPORTER_CAP

    def _weigh_missed_spam(
        self, vote: Vote, probe: WeightProbe, score: float, weight: float
    ) -> float:
        """Users who report variants back one another, but nobody backs themselves."""
        side = probe.weight - weight
        # These would otherwise start a race of weights with the operator's correction.
        if any(self._near_duplicates.corrected_ham.variants(probe.wording)):
            return 0.0
        variants = islice(
            self._near_duplicates.reported_spam.variants(probe.wording), MOST_VARIANTS
        )
        backers = {it.reporter for lesson in variants for it in lesson.votes if it.label == "spam"}
        if vote.reporter is not None and vote.reporter in backers:
            return 0.0
        reporters = len(backers | {vote.reporter})
        if reporters >= QUORUM and score < THRESHOLDS.ham:
            most = (reporters - QUORUM + 1) * WEIGHT_PER_BACKER
            return weight + probe.raise_until_confident(min(most, MAX_WEIGHT))
        if score >= (THRESHOLDS.ham if backers else NO_OPINION):
            return weight
        # One click may be a mistake, so it cannot block a message that the model would pass.
        while probe.score() > THRESHOLDS.spam:
            weight = whole_steps(0.9 * weight)
            probe.set("spam", side + weight)
        return weight


def _weighed(vote: Vote, score: float, weight: float, boost: float) -> Vote:
    """The vote with its weight, and the credit for that at its message's score."""
    rate = credit_rate(score) if vote.label == "spam" else 1.0
    return replace(vote, weight=weight, boost=boost, credit=whole_steps(rate * weight) + boost)
