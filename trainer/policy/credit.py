"""How much counterweight the model is owed."""

from trainer.lessons import Vote
from trainer.reports import Label
from trainer.verdicts import NO_OPINION

RATE_SLOPE, TOP_RATE, UNTRAINED_RATE = 4.0, 1.95, 1.6
HEAD_START = 10.0


def credit_rate(score: float) -> float:
    """The credit for each unit of weight of a spam report, by the score that its message had.

    Unreported traffic holds missed spam, so a fixed rate runs away: more misses, more reports,
    more spam learned as ham. Wide misses are the sign of that, and so they earn little.
    """
    return UNTRAINED_RATE if score == NO_OPINION else min(RATE_SLOPE * score, TOP_RATE)


class Credit:
    """Spam reports earn it. Ham reports and sums of traffic spend it."""

    def __init__(self) -> None:
        self._reported: dict[Label, float] = {"spam": 0.0, "ham": 0.0}
        self._seeded: dict[Label, float] = {"spam": 0.0, "ham": 0.0}
        self.used = 0.0  # by sums of traffic

    def count(self, vote: Vote, sign: int) -> None:
        if vote.origin == "seed":
            self._seeded[vote.label] += sign * vote.weight
        else:
            self._reported[vote.label] += sign * vote.credit

    @property
    def earned(self) -> float:
        reported, seeded = self._reported["spam"], self._seeded
        # The first reports earn extra in a seeded model, which has yet to meet live ham.
        head_start = min(5 * reported, HEAD_START, seeded["ham"])
        # Seeds earn nothing, unless they are nearly all spam.
        lopsided = max(0.0, seeded["spam"] - 3 * seeded["ham"])
        return reported + head_start + UNTRAINED_RATE * lopsided

    @property
    def unspent(self) -> float:
        return self.earned - self._reported["ham"] - self.used

    @property
    def is_head_start(self) -> bool:
        """Whether what is being spent is mostly the head start."""
        return self.used < 1.5 * HEAD_START

    @property
    def is_far_behind(self) -> bool:
        """Whether more ham is owed than has been learned."""
        return self.unspent > self.used + self._reported["ham"] + self._seeded["ham"]
