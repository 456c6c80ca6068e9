"""How much a vote weighs."""

from collections.abc import Sequence

from msgspec.structs import replace

from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import weight_for
from spamweir.feedback.weight_probe import WeightProbe
from spamweir.model.verdicts import NO_OPINION
from spamweir.model.weighting import whole_steps
from spamweir.store.lessons import Vote


class VoteWeighter:
    """Each method returns the vote with its weights, and leaves the probe at any weight."""

    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._config = state.config
        self._reported_spam = near_duplicates.reported_spam

    def weigh_seed(self, vote: Vote, probe: WeightProbe) -> Vote:
        probe.set(vote.label, 0.0)
        return replace(vote, weight=probe.error_weight())

    def weigh_correction(self, vote: Vote, probe: WeightProbe, threshold: float) -> Vote:
        """As much as makes the model confident, so that the message's variants follow it."""
        probe.set(vote.label, 0.0)
        score, weight = probe.score(), whole_steps(probe.size_factor * probe.error_weight())
        probe.set(vote.label, weight)
        return self._weighed(vote, score, weight, probe.raise_until_confident(threshold))

    def weigh_user_vote(
        self, vote: Vote, others: Sequence[Vote], probe: WeightProbe, threshold: float, most: float
    ) -> Vote:
        """The error weight that the other votes for its label leave, and more for a quorum."""
        # Voting a lesson down is influence too, even where the model would not miss the lesson.
        opposed = min(probe.weight, probe.size_factor) if probe.label != vote.label else 0.0
        allies = weight_for([other for other in others if other.origin == "user"], vote.label)
        probe.set(vote.label, allies)
        score = probe.score()
        wanted = max(probe.size_factor * probe.error_weight(), opposed)
        weight = whole_steps(min(wanted, max(most, 0.0)))
        if vote.label == "ham":
            return self._weighed(vote, score, weight)

        backers = self._backers(others, probe)
        probe.set("spam", allies + weight)
        if len(backers | {vote.reporter}) >= self._config.quorum:
            return self._weighed(vote, score, weight, probe.raise_until_confident(threshold))
        if vote.reporter in backers:  # A reporter's second copy of a campaign teaches nothing.
            return vote
        if score < NO_OPINION:  # One click may be a mistake.
            probe.lower_until_delivered(threshold, least=allies)
        return self._weighed(vote, score, probe.weight - allies)

    def _backers(self, others: Sequence[Vote], probe: WeightProbe) -> set[str | None]:
        """The users who have reported this message or a variant as spam."""
        variants = self._reported_spam.variants(probe.wording)
        backers: set[str | None] = set()
        for votes in (others, *(lesson.votes for lesson in variants)):
            counted = (it for it in votes if it.origin == "user" and not it.held)
            backers |= {it.reporter for it in counted if it.label == "spam"}
            if len(backers) >= self._config.quorum:
                break
        return backers

    def _weighed(self, vote: Vote, score: float, weight: float, boost: float = 0.0) -> Vote:
        """With its credit: the counterweight that it calls for, or that it stands in for.

        Unreported traffic holds missed spam, so a fixed rate would run away: more misses, more
        reports, more spam learned as ham. Wide misses are the sign of that, and earn less.
        """
        is_spam = vote.label == "spam"
        rate = self._config.credit_rate * min(score / NO_OPINION, 1.0) if is_spam else 1.0
        return replace(vote, weight=weight, boost=boost, credit=whole_steps(rate * weight) + boost)
