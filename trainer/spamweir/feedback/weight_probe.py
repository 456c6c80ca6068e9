"""Trying a message on the model at one weight after another."""

from spamweir.features.batches import TextBatch
from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.near_duplicates import wording
from spamweir.messages import Message
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Scorer
from spamweir.model.verdicts import Thresholds
from spamweir.model.weighting import error_weights, whole_steps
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


class WeightProbe:
    """One message, whose label and weight in the model can be set at will."""

    def __init__(self, model: SparseMultinomialNB, message: Message, lesson: Lesson | None) -> None:
        self._model, self._scorer = model, Scorer(model.table)
        self._batch, self._row = TextBatch.of([message]), VECTORIZER.transform([message])
        self._score: float | None = None
        self.wording = wording(self._row, 0)
        self.label: Label = lesson.label if lesson else "ham"
        self.weight = lesson.weight if lesson else 0.0

    def set(self, label: Label, weight: float) -> None:
        if label != self.label:
            self.set(self.label, 0.0)
        if weight != self.weight:
            self._model.partial_fit(self._row, label == "spam", sample_weight=weight - self.weight)
            self._score = None
        self.label, self.weight = label, weight

    def score(self) -> float:
        if self._score is None:
            self._score = float(self._scorer.score_batch(self._batch)[0])
        return self._score

    def error_weight(self) -> float:
        return float(error_weights(self._model, self._batch, self._row, self.label == "spam")[0])

    def is_disobeyed(self) -> bool:
        """Whether a trained model gives the message another verdict than its label."""
        score = self.score()
        obeyed = score > THRESHOLDS.spam if self.label == "spam" else score < THRESHOLDS.ham
        return not obeyed and self._scorer.trained

    def raise_until_confident(self, most: float = MAX_WEIGHT) -> float:
        """Raise the weight, up to `most`, until the model is sure. Returns the rise."""
        start = self.weight
        while self.weight < most and not self._is_sure() and self._scorer.trained:
            rise = max(LEAST_RISE, whole_steps(RISE_SHARE * self.weight))
            self.set(self.label, min(self.weight + rise, most))
        if self.label == "spam" and self.weight > start:
            overshoot = min(OVERSHOOT * (self.weight - start), MOST_OVERSHOOT)
            self.set(self.label, min(self.weight + overshoot, most))
        return self.weight - start

    def _is_sure(self) -> bool:
        return self.score() >= SURE_SPAM if self.label == "spam" else self.score() <= SURE_HAM
