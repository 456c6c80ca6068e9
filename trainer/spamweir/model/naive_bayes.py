"""The MultinomialNB that every lesson is learned by."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix, issparse
from sklearn.naive_bayes import MultinomialNB

from spamweir.compiled import borrowing
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.vectorizer import Buckets
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import ALPHA, HAM, SPAM, TABLE, ScoringTable, update_bucket

Labels = NDArray[np.int64]


class SparseMultinomialNB(MultinomialNB):  # type: ignore[misc]
    """A `MultinomialNB` whose `partial_fit` touches only the features that it is given.

    It takes the rows of `FoldingVectorizer`, with 0 for ham and 1 for spam. The stock class
    recomputes two million logarithms at every call; this one keeps a `ScoringTable` up to date.
    For one thread: other threads use its `scorer()`.
    """

    def __init__(self) -> None:
        # Reports say nothing of how common spam is, so the prior stays at even odds.
        super().__init__(alpha=ALPHA, fit_prior=False)

    @classmethod
    def empty(cls) -> Self:
        """A model that has learned nothing, and so scores everything 0.5."""
        return cls().fit(csr_matrix((0, N_BUCKETS)), [])

    def fit(self, X: csr_matrix, y: ArrayLike, sample_weight: ArrayLike = 1.0) -> Self:
        self.classes_, self.n_features_in_ = np.array([HAM, SPAM]), N_BUCKETS
        self.class_log_prior_ = np.log([0.5, 0.5])
        # In this order, a feature's two counts share a cache line.
        self.feature_count_ = np.zeros((2, N_BUCKETS), order="F")
        self._tables = np.zeros(1, TABLE)  # A lone record would be read-only once unpickled.
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(
        self,
        X: csr_matrix,
        y: ArrayLike,
        classes: ArrayLike = (HAM, SPAM),
        sample_weight: ArrayLike = 1.0,
    ) -> Self:
        """Add the weighted rows to the counts. A negative weight undoes a row.

        With weights in whole steps, neither the order of rows nor their batching changes a count.
        """
        if not hasattr(self, "classes_"):
            return self.fit(X, y, sample_weight)
        if not issparse(X) or X.shape[1] != N_BUCKETS:
            raise ValueError(f"Expected sparse rows of {N_BUCKETS} features.")
        labels = np.full(X.shape[0], y, np.int64)
        if not {*labels.tolist(), *np.ravel(classes).tolist()} <= {HAM, SPAM}:
            raise ValueError(f"The classes are {HAM} for ham and {SPAM} for spam.")
        weights = np.full(len(labels), sample_weight, np.float64)
        _add_rows(*csr_arrays(X), labels, weights, self.feature_count_, self.table)
        return self

    @property
    def table(self) -> ScoringTable:
        """It changes as the model learns."""
        return self._tables[0]

    @property
    def class_count_(self) -> Floats:
        return np.array(self.table["class_weights"])

    @property
    def feature_log_prob_(self) -> Floats:
        """For the stock `predict` methods. Kernels read the table instead."""
        smoothed = self.feature_count_ + ALPHA
        return np.asarray(np.log(smoothed) - np.log(smoothed.sum(axis=1, keepdims=True)))

    def scorer(self) -> Scorer:
        """A snapshot, which later learning leaves as it is."""
        return Scorer(self._tables.view(np.uint8).copy().view(TABLE)[0])


def csr_arrays(rows: csr_matrix) -> tuple[Floats, Buckets, NDArray[np.int32]]:
    """The values, buckets and bounds of sparse rows, in the types that kernels are compiled for."""
    rows = rows.tocsr()
    return (
        np.asarray(rows.data, np.float64),
        np.asarray(rows.indices, np.int32),
        np.asarray(rows.indptr, np.int32),
    )


@borrowing
def _add_rows(
    values: Floats,
    buckets: Buckets,
    bounds: NDArray[np.int32],
    labels: Labels,
    weights: Floats,
    counts: Floats,
    table: ScoringTable,
) -> None:
    for row in range(len(labels)):
        start, stop = bounds[row], bounds[row + 1]
        add_row(values[start:stop], buckets[start:stop], labels[row], weights[row], counts, table)


@borrowing
def add_row(
    values: Floats, buckets: Buckets, label: int, weight: float, counts: Floats, table: ScoringTable
) -> None:
    if not weight:
        return
    # Two passes, so that the first can have many cache misses under way at once.
    total = 0.0
    for index in range(len(buckets)):
        counts[label, buckets[index]] += weight * values[index]
        total += values[index]
    for bucket in buckets:
        update_bucket(table, bucket, counts[HAM, bucket], counts[SPAM, bucket])
    table.class_weights[label] += weight
    table.class_totals[label] += weight * total
