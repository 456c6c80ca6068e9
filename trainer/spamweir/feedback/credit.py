"""How much counterweight the model is owed."""

from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import Label
from spamweir.store.lessons import Vote

RATE_SLOPE, TOP_RATE, UNTRAINED_RATE = 4.0, 1.95, 1.6
# A seeded model has yet to meet live ham, so the first reports earn this many times extra, up to
# HEAD_START in all.
HEAD_START_RATE, HEAD_START = 5, 10.0
# Seeds earn nothing, but for the weight of spam beyond this many times that of ham.
LOPSIDED = 3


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
        """Count a vote that has come, or with a `sign` of -1 one that has gone."""
        if vote.origin == "seed":
            self._seeded[vote.label] += sign * vote.weight
        else:
            self._reported[vote.label] += sign * vote.credit

    @property
    def earned(self) -> float:
        reported, seeded = self._reported["spam"], self._seeded
        head_start = min(HEAD_START_RATE * reported, HEAD_START, seeded["ham"])
        surplus_spam = max(0.0, seeded["spam"] - LOPSIDED * seeded["ham"])
        return reported + head_start + UNTRAINED_RATE * surplus_spam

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
