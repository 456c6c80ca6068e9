"""The spam threshold as the learner publishes it in each checkpoint of the model topic."""

from typing import Annotated

import msgspec

from spamweir.model.verdicts import NO_OPINION, Budget, Thresholds
from spamweir_worker.config.fields import as_percentage


class PublishedThreshold(msgspec.Struct, frozen=True):
    spam_threshold: Annotated[float, msgspec.Meta(ge=NO_OPINION, le=1)] = Thresholds.spam
    max_good_blocked: float | None = None
    """None if the threshold follows no budget."""

    @classmethod
    def of(cls, spam_threshold: float, budget: Budget) -> "PublishedThreshold":
        is_fixed = budget.fixed_threshold is not None
        return cls(spam_threshold, None if is_fixed else budget.max_good_blocked)

    def describe(self) -> str:
        if self.max_good_blocked is None:
            return f"{self.spam_threshold:g}, fixed"
        budget = as_percentage(self.max_good_blocked)
        return f"{self.spam_threshold:g}, for --max-good-blocked {budget}"
