"""Finding a vote's weight by trying it on the model."""

from trainer.features import Rows
from trainer.lessons import Lesson
from trainer.reports import Label
from trainer.verdicts import Thresholds
from trainer.weighing import WEIGHT_STEP, Weigher

DEFAULTS = Thresholds()
TRUSTED = 0.1
# Well past the thresholds, so that a message's variants get its verdict too.
SURE = {"spam": 0.98, "ham": 0.9}
BOOST_STEP = 1 / 4
MAX_BOOST = 64.0


def rounded(weight: float) -> float:
    """Sums of whole steps are exact, so they can be undone."""
    return weight // WEIGHT_STEP * WEIGHT_STEP


class Trial:
    """One message, whose label and weight in the weigher can be set at will."""

    def __init__(self, weigher: Weigher, rows: Rows, row: int, lesson: Lesson | None) -> None:
        self._weigher, self._rows, self._row = weigher, rows, row
        self._label: Label = lesson.label if lesson else "ham"
        self._weight = lesson.weight if lesson else 0.0

    def set(self, label: Label, weight: float) -> None:
        if label != self._label:
            self.set(self._label, 0.0)
        if weight != self._weight:
            self._weigher.add_row(self._rows, self._row, label == "spam", weight - self._weight)
        self._label, self._weight = label, weight

    def score(self) -> float:
        return self._weigher.score_row(self._rows, self._row)

    def error_weight(self) -> float:
        return self._weigher.weight_row(self._rows, self._row, self._label == "spam")

    def add_gently(self, weight: float) -> float:
        """Add the weight, or as much of it as leaves a trusted message short of `spam`."""
        start = self._weight
        trusted = self._label == "spam" and self.score() < TRUSTED
        self.set(self._label, start + weight)
        while trusted and weight and self.score() > DEFAULTS.spam:
            weight = rounded(weight * 0.7)
            self.set(self._label, start + weight)
        return weight

    def insist(self) -> float:
        """Add weight until the model is sure of the label. Returns how much that took."""
        start = self._weight
        while self._weigher.trained and self._weight < MAX_BOOST and not self._sure():
            self.set(self._label, self._weight + max(BOOST_STEP, rounded(self._weight / 4)))
        return self._weight - start

    def _sure(self) -> bool:
        return (self.score() if self._label == "spam" else 1 - self.score()) >= SURE[self._label]
