"""Which users' votes count in full, which count less, and which are held for the operator."""

from msgspec.structs import replace

from spamweir.feedback.accounts import is_pooled
from spamweir.feedback.guard import GuardSet, Impact
from spamweir.feedback.limits import REMEMBERED_REPORTS
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.feedback.votes import decide, weight_for, with_vote
from spamweir.feedback.weight_probe import WeightProbe
from spamweir.model.scoring import Floats
from spamweir.model.weighting import WEIGHT_STEP, whole_steps
from spamweir.store.lessons import Vote

LEAST_SHARE = 1 / 8  # of its weight, below which a vote is held
SHORTFALL = 0.9  # each try aims this far within the allowance, so that a few tries do
HARM_STEP = WEIGHT_STEP**2  # so that sums of harm are exact too


class Screen:
    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._state, self._accounts, self._config = state, state.accounts, state.config
        self._corrected_ham = near_duplicates.corrected_ham
        self._reporters: set[str] = set()

    def screen(
        self, vote: Vote, others: tuple[Vote, ...], probe: WeightProbe, guard: GuardSet
    ) -> Vote:
        """The vote at the most weight whose harm its reporter can afford, or else held.

        The probe must start at the lesson as it is stored, and is left at any weight.
        """
        held = replace(_scaled(vote, 0), held=True)
        # Further tries would find the spam that the guard set has no copy of.
        if self._accounts.has_held(vote):
            return held
        if vote.label == "spam" and any(self._corrected_ham.variants(probe.wording)):
            return held
        if is_pooled(vote) and not guard.has_good_seeds and self._state.scorer.trained:
            # No harm can be measured, so these may run only a little ahead of the counterweight.
            if self._state.pooled_since_draw >= self._config.weekly_allowance:
                return held
            self._state.pooled_since_draw += vote.weight + vote.boost
        allowance, done = self._allowance(vote), self._accounts.harm_done(vote)
        log_ratios = probe.log_ratios()
        share, left = 1.0, max(allowance - done, 0)
        while share >= LEAST_SHARE:
            candidate = _scaled(vote, share)
            impact = self._impact(candidate, others, probe, guard, log_ratios)
            if impact.harm <= left:
                guard.accept(impact)
                self._make_room_for_samples(vote, impact)
                # Gains repay harm, but cannot be saved up to pay for more.
                harm = max(round(impact.harm / HARM_STEP) * HARM_STEP, -done)
                return replace(candidate, harm=harm)
            share *= SHORTFALL * left / impact.harm  # Harm is nearly proportional to weight.
        return held

    def may_withdraw(self, vote: Vote) -> bool:
        """A vote whose gain has paid for other votes' harm must stay for as long as they do."""
        return vote.harm >= 0 or self._accounts.harm_done(vote) - vote.harm <= self._allowance(vote)

    def _impact(
        self, vote: Vote, others: tuple[Vote, ...], probe: WeightProbe, guard: GuardSet, now: Floats
    ) -> Impact:
        """`now` holds the log ratios of the probe's buckets without the vote."""
        probe.follow(decide(probe.message, with_vote(others, vote)))
        impact = guard.impact(probe.buckets, probe.log_ratios() - now)
        allies = weight_for(others, vote.label)
        winning = allies + vote.weight + vote.boost
        if (probe.label, probe.weight) == (vote.label, winning):
            return impact
        # A vote on the losing side would count as soon as its opponents retracted theirs.
        probe.set(vote.label, allies)
        without = probe.log_ratios()
        probe.set(vote.label, winning)
        later = guard.impact(probe.buckets, probe.log_ratios() - without)
        return impact._replace(harm=max(impact.harm, 0) + max(later.harm, 0))

    def _make_room_for_samples(self, vote: Vote, impact: Impact) -> None:
        """Spam caught and new reporters let the counterweight go on. Liars soon run out of both."""
        repaid = max(-impact.missed, 0.0)
        if vote.reporter is not None and vote.reporter not in self._reporters:
            if len(self._reporters) >= REMEMBERED_REPORTS:
                self._reporters.clear()
            self._reporters.add(vote.reporter)
            repaid += self._config.harm_allowance
        self._state.charge_samples(-repaid)

    def _allowance(self, vote: Vote) -> float:
        config = self._config
        return config.pooled_harm_allowance if is_pooled(vote) else config.harm_allowance


def _scaled(vote: Vote, share: float) -> Vote:
    weight, boost, credit = (
        whole_steps(share * it) for it in (vote.weight, vote.boost, vote.credit)
    )
    return replace(vote, weight=weight, boost=boost, credit=credit)
