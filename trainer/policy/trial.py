"""Trying a message on the model at one weight after another."""

from trainer.features import Rows
from trainer.lessons import Lesson
from trainer.reports import Label
from trainer.verdicts import Thresholds
from trainer.weighing import Weigher, whole_steps

DEFAULTS = Thresholds()
# Well past the thresholds, so that a message's variants get its verdict too.
SURE_SPAM, SURE_HAM = 0.98, 0.15
LEAST_BOOST = 1 / 4
OVERSHOOT = 4.0
MAX_WEIGHT = 64.0


class Trial:
    """One message, whose label and weight in the weigher can be set at will."""

    def __init__(self, weigher: Weigher, rows: Rows, row: int, lesson: Lesson | None) -> None:
        self._weigher, self._rows, self._row = weigher, rows, row
        self._score: float | None = None
        self.buckets = rows.wording(row)
        self.label: Label = lesson.label if lesson else "ham"
        self.weight = lesson.weight if lesson else 0.0

    def set(self, label: Label, weight: float) -> None:
        if label != self.label:
            self.set(self.label, 0.0)
        if weight != self.weight:
            self._weigher.add_row(self._rows, self._row, label == "spam", weight - self.weight)
            self._score = None
        self.label, self.weight = label, weight

    def score(self) -> float:
        if self._score is None:
            self._score = self._weigher.score_row(self._rows, self._row)
        return self._score

    def error_weight(self) -> float:
        return self._weigher.error_weight(self._rows, self._row, self.label == "spam")

    def is_disobeyed(self) -> bool:
        """Whether a trained model gives the message another verdict than its label."""
        score = self.score()
        obeyed = score > DEFAULTS.spam if self.label == "spam" else score < DEFAULTS.ham
        return not obeyed and self._weigher.trained

    def insist(self, most: float = MAX_WEIGHT) -> float:
        """Raise the weight, up to `most`, until the model is sure. Returns the rise."""
        start = self.weight
        while self.weight < most and not self._is_sure() and self._weigher.trained:
            step = max(LEAST_BOOST, whole_steps(self.weight / 4))
            self.set(self.label, min(self.weight + step, most))
        # A text's own names and links can make it sure, so go further for its variants' sake.
        if self.label == "spam" and self.weight > start:
            self.set(self.label, min(self.weight + min(3 * (self.weight - start), OVERSHOOT), most))
        return self.weight - start

    def _is_sure(self) -> bool:
        return self.score() >= SURE_SPAM if self.label == "spam" else self.score() <= SURE_HAM
