"""From a score to a verdict."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from spamweir.errors import UserError

if TYPE_CHECKING:  # The settings need this module, and `--help` should not wait for NumPy.
    import numpy as np
    from numpy.typing import NDArray

Verdict = Literal["ham", "unsure", "spam"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
NO_OPINION = 0.5


@dataclass(frozen=True)
class Thresholds:
    """A score below `ham` is ham, one above `spam` is spam, and the rest are unsure."""

    ham: float = 0.3
    spam: float = 0.9

    def __post_init__(self) -> None:
        # A model that knows nothing gives NO_OPINION, which must come out unsure.
        if not 0 <= self.ham <= NO_OPINION:
            raise UserError(f"The ham threshold must be from 0 to {NO_OPINION}, not {self.ham}.")
        if not NO_OPINION <= self.spam <= 1:
            raise UserError(f"The spam threshold must be from {NO_OPINION} to 1, not {self.spam}.")

    def verdicts(self, scores: "NDArray[np.float64]") -> "NDArray[np.uint8]":
        """The index in `VERDICTS` of each score's verdict."""
        indexes: NDArray[np.uint8] = (scores >= self.ham).astype("uint8") + (scores > self.spam)
        return indexes


@dataclass(frozen=True)
class Budget:
    """What sets the spam threshold: the share of good messages that may be blocked, or a number."""

    max_good_blocked: float = 0.003
    fixed_threshold: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.max_good_blocked < 1:
            raise UserError(
                "The share of good messages that may be blocked must be above 0% and below 100%, "
                f"not {100 * self.max_good_blocked:g}%."
            )
        if self.fixed_threshold is not None:
            Thresholds(spam=self.fixed_threshold)  # Raises if it is out of range.


DEFAULT_BUDGET = Budget()
