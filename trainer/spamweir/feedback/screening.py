"""Which users' votes count in full, which count less, and which are held for the operator."""

from collections.abc import Callable

from msgspec.structs import replace

from spamweir.features.vectorizer import Buckets
from spamweir.feedback.accounts import is_pooled
from spamweir.feedback.guard import GuardSet, Impact
from spamweir.feedback.near_duplicates import NearDuplicateIndex
from spamweir.feedback.state import LearnerState
from spamweir.model.weighting import WEIGHT_STEP, whole_steps
from spamweir.store.lessons import Vote

SHARES = 1, 1 / 2, 1 / 4, 1 / 8  # of its weight, at which a vote is tried
HARM_STEP = WEIGHT_STEP**2  # so that sums of harm are exact too


class Screen:
    def __init__(self, state: LearnerState, near_duplicates: NearDuplicateIndex) -> None:
        self._accounts, self._config = state.accounts, state.config
        self._corrected_ham = near_duplicates.corrected_ham

    def screen(
        self, vote: Vote, wording: Buckets, guard: GuardSet, impact_of: Callable[[Vote], Impact]
    ) -> Vote:
        """The vote at the most weight whose harm its reporter can afford, or else held."""
        held = replace(_scaled(vote, 0), held=True)
        # Whoever could go on trying would find the spam that the guard set has no copy of.
        if self._accounts.has_held(vote):
            return held
        if vote.label == "spam" and any(self._corrected_ham.variants(wording)):
            return held
        allowance, done = self._allowance(vote), self._accounts.harm_done(vote)
        for candidate in (_scaled(vote, share) for share in SHARES):
            impact = impact_of(candidate)
            if impact.harm <= max(allowance - done, 0):
                guard.accept(impact)
                # Gains repay harm, but cannot be saved up to pay for more.
                harm = max(round(impact.harm / HARM_STEP) * HARM_STEP, -done)
                return replace(candidate, harm=harm)
        return held

    def may_withdraw(self, vote: Vote) -> bool:
        """A vote whose gain has paid for other votes' harm must stay for as long as they do."""
        return vote.harm >= 0 or self._accounts.harm_done(vote) - vote.harm <= self._allowance(vote)

    def _allowance(self, vote: Vote) -> float:
        config = self._config
        return config.pooled_harm_allowance if is_pooled(vote) else config.harm_allowance


def _scaled(vote: Vote, share: float) -> Vote:
    weight, boost, credit = (
        whole_steps(share * it) for it in (vote.weight, vote.boost, vote.credit)
    )
    return replace(vote, weight=weight, boost=boost, credit=credit)
