"""Trying a message on the model at one weight after another."""

import numpy as np
from scipy.special import expit, logit

from spamweir.config import PolicyConfig
from spamweir.features.batches import TextBatch
from spamweir.features.vectorizer import VECTORIZER
from spamweir.feedback.near_duplicates import wording
from spamweir.messages import Message, Messages
from spamweir.model.naive_bayes import SparseMultinomialNB
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import usual_features
from spamweir.model.weighting import WEIGHT_STEP, error_weights, whole_steps
from spamweir.reports import Label
from spamweir.store.lessons import Lesson

SEARCH_STEP = 1.25  # the ratio between two weights that are tried in turn


class WeightProbe:
    """One message, whose label and weight in the model can be set at will.

    Whoever changes them must end with `follow`, for the lesson that is stored.
    """

    def __init__(
        self,
        model: SparseMultinomialNB,
        message: Message,
        lesson: Lesson | None,
        config: PolicyConfig,
    ) -> None:
        self._model, self._scorer, self._config = model, Scorer(model.table), config
        alone = Messages([message.text])
        self._batch, self._row = TextBatch.of(alone), VECTORIZER.transform(alone)
        self.message, self.buckets = message, self._row.indices
        self.wording = wording(self._row, 0)
        self.label: Label = lesson.label if lesson else "ham"
        self.weight = lesson.weight if lesson else 0.0
        # A text with a hundred times the usual features would move a hundred times the counts.
        usual = usual_features(model.table) or len(self.buckets)
        self.size_factor = min(1.0, config.size_limit * usual / len(self.buckets))

    def set(self, label: Label, weight: float) -> None:
        if label != self.label:
            self.set(self.label, 0.0)
        if weight != self.weight:
            self._model.partial_fit(self._row, label == "spam", sample_weight=weight - self.weight)
        self.label, self.weight = label, weight

    def follow(self, lesson: Lesson | None) -> None:
        self.set(lesson.label if lesson else self.label, lesson.weight if lesson else 0.0)

    def score(self) -> float:
        return float(self._scorer.score_batch(self._batch)[0])

    def error_weight(self) -> float:
        return float(error_weights(self._model, self._batch, self._row, self.label == "spam")[0])

    def log_ratios(self) -> Floats:
        """Those of `buckets`: all that this message's weight changes for other messages."""
        return np.asarray(self._model.table["log_ratios"][self.buckets], np.float64)

    def raise_until_confident(self, spam_threshold: float) -> float:
        """Raise the weight until the score is far enough on its label's side. Returns the rise."""
        start, margin = self.weight, self._config.confidence_margin
        threshold = min(spam_threshold, self._config.max_threshold)
        goal = expit(logit(threshold) + margin if self.label == "spam" else -margin)
        most = whole_steps(self._config.max_weight * self.size_factor)
        while self._scorer.trained and self.weight < most and not self._has_passed(goal):
            self.set(self.label, min(whole_steps(SEARCH_STEP * self.weight) + WEIGHT_STEP, most))
        return self.weight - start

    def lower_until_delivered(self, spam_threshold: float, least: float) -> None:
        """Lower the weight, down to `least`, until the message is not blocked."""
        while self.weight > least and self.score() > spam_threshold:
            self.set(self.label, max(whole_steps(self.weight / SEARCH_STEP), least))

    def _has_passed(self, goal: float) -> bool:
        return self.score() >= goal if self.label == "spam" else self.score() <= goal
