"""Running totals over the standing votes: what each reporter has used, and the ham that is owed."""

from collections.abc import Hashable
from typing import TypeVar

from spamweir.config import PolicyConfig
from spamweir.reports import DAY, Label
from spamweir.store.lessons import Vote

WEEK = 7 * DAY

Account = TypeVar("Account", bound=Hashable)


class Accounts:
    """Removing a vote refunds it, so the totals depend on the model's entries alone."""

    def __init__(self, config: PolicyConfig) -> None:
        self._config = config
        self._taught: dict[tuple[str | None, int], float] = {}  # by reporter and week
        self._held: dict[tuple[str | None, int], float] = {}
        self._harm: dict[tuple[str | None, bool], float] = {}
        self._seeded: dict[Label, float] = {"spam": 0.0, "ham": 0.0}
        self._credit: dict[Label, float] = {"spam": 0.0, "ham": 0.0}

    def count(self, vote: Vote, sign: int) -> None:
        """Count a vote that has come, or with a `sign` of -1 one that has gone."""
        if vote.origin == "seed":
            self._seeded[vote.label] += sign * vote.weight
            return
        self._credit[vote.label] += sign * vote.credit
        if vote.origin == "user":
            _add(self._harm, _account(vote), sign * vote.harm)
            if not is_pooled(vote):
                _add(self._taught, _weekly_account(vote), sign * vote.weight)
                _add(self._held, _weekly_account(vote), sign * vote.held)

    def weight_left(self, vote: Vote) -> float:
        """How much more this vote's reporter may teach in the week in which it was received."""
        if is_pooled(vote):
            return float("inf")
        return self._config.weekly_allowance - self._taught.get(_weekly_account(vote), 0.0)

    def has_held(self, vote: Vote) -> bool:
        """Whether a vote of the same reporter and week is held."""
        return not is_pooled(vote) and _weekly_account(vote) in self._held

    def harm_done(self, vote: Vote) -> float:
        """By all the standing votes of this vote's reporter."""
        return max(self._harm.get(_account(vote), 0.0), 0.0)

    @property
    def credit_earned(self) -> float:
        """The weight of ham that spam reports, and seeds that are mostly spam, call for."""
        surplus = self._seeded["spam"] - self._config.credit_rate * self._seeded["ham"]
        return self._credit["spam"] + self._config.credit_rate * max(surplus, 0.0)

    @property
    def credit_met(self) -> float:
        """The part of that which ham reports have supplied."""
        return self._credit["ham"]


def is_pooled(vote: Vote) -> bool:
    """Anonymous spam reports may be all that a service has, so they have no weekly allowance.

    Anonymous ham reports count as one more reporter.
    """
    return vote.reporter is None and vote.label == "spam"


def _account(vote: Vote) -> tuple[str | None, bool]:
    return vote.reporter, is_pooled(vote)


def _weekly_account(vote: Vote) -> tuple[str | None, int]:
    return vote.reporter, vote.learned_at // WEEK


def _add(totals: dict[Account, float], account: Account, amount: float) -> None:
    if total := totals.pop(account, 0.0) + amount:
        totals[account] = total
