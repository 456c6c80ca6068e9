"""The model: a MultinomialNB whose counts are the weighted sum of the lessons."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.naive_bayes import MultinomialNB

from trainer.features import FEATURES_VERSION, N_BUCKETS, Counts, featurise
from trainer.weighing import ALPHA, ENOUGH_WEIGHT, refresh, score_rows

__all__ = ["FEATURES_VERSION", "Model", "Scorer"]

CHUNK = 20_000


@dataclass(frozen=True)
class Scorer:
    """The model at one moment. It never changes, so any thread may use it."""

    evidence: NDArray[np.float32]
    totals: NDArray[np.float64]

    @property
    def trained(self) -> bool:
        return bool(self.totals[0].min() >= ENOUGH_WEIGHT)

    def score(self, texts: Sequence[str]) -> NDArray[np.float64]:
        rows = featurise(texts)
        return score_rows(self.evidence, self.totals, rows.starts, rows.indices)


class Model:
    def __init__(self) -> None:
        self.classifier = MultinomialNB(alpha=ALPHA)
        self._evidence = np.zeros(N_BUCKETS, np.float32)
        self._totals = np.zeros((2, 2))

    def learn(self, texts: Sequence[str], is_spam: ArrayLike, weights: ArrayLike) -> None:
        labels, by_row = np.asarray(is_spam, int), np.asarray(weights, float)
        for at in range(0, len(texts), CHUNK):
            rows = featurise(texts[at : at + CHUNK])
            parts = np.ones(len(rows.indices)), rows.indices, rows.starts
            matrix = csr_matrix(parts, (len(rows), N_BUCKETS))
            self._fit(matrix, labels[at : at + CHUNK], by_row[at : at + CHUNK])

    def learn_counts(self, added: Sequence[Counts] = (), removed: Sequence[Counts] = ()) -> None:
        for sign, sums in ((1, added), (-1, removed)):
            for counts in sums:
                parts = counts.values, counts.buckets, [0, len(counts.values), len(counts.values)]
                matrix = csr_matrix(parts, (2, N_BUCKETS))
                self._fit(matrix, [0, 0], [sign, sign * (counts.weight - 1)])

    def scorer(self) -> Scorer:
        return Scorer(self._evidence.copy(), self._totals)

    def _fit(self, matrix: csr_matrix, labels: ArrayLike, weights: ArrayLike) -> None:
        if not np.any(weights):
            return
        with np.errstate(divide="ignore", invalid="ignore"):
            self.classifier.partial_fit(matrix, labels, [0, 1], weights)
        counts = self.classifier.feature_count_
        refresh(self._evidence, counts.T, matrix.indices)
        self._totals = np.array([self.classifier.class_count_, counts.sum(axis=1)])
