"""Trying a message on the model at one weight after another."""

from spamweir.features.batches import Rows
from spamweir.model.verdicts import Thresholds
from spamweir.model.weighting import Weigher, whole_steps
from spamweir.reports import Label
from spamweir.store.lessons import Lesson

THRESHOLDS = Thresholds()  # Learning goes by the defaults, whatever the operator's are.
# Well past the thresholds, so that a message's variants get its verdict too.
SURE_SPAM, SURE_HAM = 0.98, 0.15
MAX_WEIGHT = 64.0
# Each rise is this share of the weight so far, or the least rise.
RISE_SHARE, LEAST_RISE = 1 / 4, 1 / 4
# A spam's own names and links can make the model sure of it. For its variants' sake it gets this
# many times its rise again, up to a limit.
OVERSHOOT, MOST_OVERSHOOT = 3, 4.0


class Trial:
    """One message, whose label and weight in the weigher can be set at will."""

    def __init__(self, weigher: Weigher, rows: Rows, row: int, lesson: Lesson | None) -> None:
        self._weigher, self._rows, self._row = weigher, rows, row
        self._score: float | None = None
        self.wording = rows.wording(row)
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
        obeyed = score > THRESHOLDS.spam if self.label == "spam" else score < THRESHOLDS.ham
        return not obeyed and self._weigher.trained

    def insist(self, most: float = MAX_WEIGHT) -> float:
        """Raise the weight, up to `most`, until the model is sure. Returns the rise."""
        start = self.weight
        while self.weight < most and not self._is_sure() and self._weigher.trained:
            rise = max(LEAST_RISE, whole_steps(RISE_SHARE * self.weight))
            self.set(self.label, min(self.weight + rise, most))
        if self.label == "spam" and self.weight > start:
            overshoot = min(OVERSHOOT * (self.weight - start), MOST_OVERSHOOT)
            self.set(self.label, min(self.weight + overshoot, most))
        return self.weight - start

    def _is_sure(self) -> bool:
        return self.score() >= SURE_SPAM if self.label == "spam" else self.score() <= SURE_HAM
