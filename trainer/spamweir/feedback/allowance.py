"""The cap on what one reporter can teach."""

from spamweir.reports import DAY
from spamweir.store.lessons import Vote

WEEK = 7 * DAY
REPORTER_CAP = 2.0
ANONYMOUS_CAP = 20_000.0
# Even a report that teaches nothing takes room, so a flood of them must hit the cap too.
LEAST_COST = 1 / 64
# Weight beyond this came from other users' support.
MOST_COST = 5 / 8


class Allowances:
    """The weight of each user's standing votes, week by week. The operator has no cap."""

    def __init__(self) -> None:
        self._spent: dict[tuple[str | None, int], float] = {}

    def left(self, vote: Vote) -> float:
        """How much more weight the user who casts this vote may teach."""
        cap = ANONYMOUS_CAP if vote.reporter is None else REPORTER_CAP
        return cap - self._spent.get((vote.reporter, vote.time // WEEK), 0.0)

    def count(self, vote: Vote, sign: int) -> None:
        """Charge a vote to its reporter, or with a `sign` of -1 refund it."""
        if vote.origin == "user":
            account = vote.reporter, vote.time // WEEK
            cost = min(max(vote.weight + vote.boost, LEAST_COST), MOST_COST)
            spent = self._spent.pop(account, 0.0) + sign * cost
            if spent:
                self._spent[account] = spent
