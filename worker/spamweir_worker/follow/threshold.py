"""The spam threshold as the learner publishes it: the value of a checkpoint in the model topic."""

from typing import Annotated

import msgspec

from spamweir.errors import UserError
from spamweir.model.verdicts import NO_OPINION, Budget, Thresholds
from spamweir_worker.config.fields import as_percentage


class PublishedThreshold(msgspec.Struct, frozen=True):
    """Stored as JSON. Readers ignore unknown fields, so a later release may add some."""

    spam_threshold: Annotated[float, msgspec.Meta(ge=NO_OPINION, le=1)] = Thresholds.spam
    max_good_blocked: float | None = None
    """None if the threshold follows no budget."""

    @classmethod
    def of(cls, spam_threshold: float, budget: Budget) -> "PublishedThreshold":
        is_fixed = budget.fixed_threshold is not None
        return cls(spam_threshold, None if is_fixed else budget.max_good_blocked)

    @classmethod
    def decode(cls, value: bytes | None) -> "PublishedThreshold":
        """Release 0.1.0 writes an empty value. Raises UserError for one that is unreadable."""
        try:
            return msgspec.json.decode(value, type=cls) if value else cls()
        except (ValueError, RecursionError):
            raise UserError(
                "The model topic holds an unreadable checkpoint: a newer release wrote it, or "
                "another program did."
            ) from None

    def encode(self) -> bytes:
        return msgspec.json.encode(self)

    def describe(self) -> str:
        if self.max_good_blocked is None:
            return f"{self.spam_threshold:g}, fixed"
        budget = as_percentage(self.max_good_blocked)
        return f"{self.spam_threshold:g}, for --max-good-blocked {budget}"
