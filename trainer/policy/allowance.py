"""The cap on what one reporter can teach."""

from collections.abc import Sequence

from trainer.lessons import Vote

WEEK = 7 * 24 * 3600 * 1000
REPORTER_CAP = 2.0
ANONYMOUS_CAP = 20_000.0
# Even a report that teaches nothing takes room, so a flood of them must hit the cap too.
LEAST_COST = 1 / 64


class Allowances:
    """The weight of each user's standing votes, week by week. The operator has no cap."""

    def __init__(self) -> None:
        self._spent: dict[tuple[str | None, int], float] = {}

    def left(self, reporter: str | None, time: int) -> float:
        cap = ANONYMOUS_CAP if reporter is None else REPORTER_CAP
        return cap - self._spent.get((reporter, time // WEEK), 0.0)

    def update(self, old: Sequence[Vote], new: Sequence[Vote]) -> None:
        """Follow a lesson's votes from `old` to `new`."""
        if old and new:
            before, after = set(old), set(new)
            old, new = list(before - after), list(after - before)
        for sign, votes in ((-1, old), (1, new)):
            for vote in votes:
                if vote.origin == "user":
                    account = vote.reporter, vote.time // WEEK
                    if spent := self._spent.pop(account, 0.0) + sign * max(vote.weight, LEAST_COST):
                        self._spent[account] = spent
