"""The model: a MultinomialNB whose counts are the weighted sum of the lessons."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from spamweir.compiled import kernel
from spamweir.errors import UserError
from spamweir.features.batches import Bounds, Buckets, Counts, featurise
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import MEASURES
from spamweir.features.vectorizer import ScoredRows
from spamweir.model.scoring import Floats, Scorer
from spamweir.model.table import ALPHA, HAM, SPAM, Evidence, copy_of, no_evidence, note_counts

CHUNK = 2**20  # characters featurised at once


class Term(NamedTuple):
    """A sum of rows, to learn if `sign` is 1 and to undo if it is -1."""

    counts: Counts
    label: int
    sign: int


class Model:
    """Learns only through `partial_fit`. For one thread; other threads use its `scorer()`.

    With weights in whole steps, neither the order of lessons nor their batching changes a count.
    """

    def __init__(self) -> None:
        # Reports say nothing of how common spam is, so the prior stays at even odds.
        self._classifier = MultinomialNB(alpha=ALPHA, fit_prior=False)
        self._evidence = no_evidence()

    def learn(self, texts: Sequence[str], is_spam: ArrayLike, weights: ArrayLike) -> None:
        """Learn lessons with one `partial_fit`. A negative weight undoes a lesson exactly."""
        labels = np.full(len(texts), is_spam, np.int64)
        by_row = np.full(len(texts), weights, np.float64)
        self._fit(_summed(texts, labels, by_row))

    def learn_counts(self, added: Sequence[Counts] = (), removed: Sequence[Counts] = ()) -> None:
        """Learn summed messages as ham, and undo others, with one `partial_fit`."""
        self._fit([Term(it, HAM, 1) for it in added] + [Term(it, HAM, -1) for it in removed])

    @property
    def classifier(self) -> MultinomialNB:
        """A copy that can predict: two empty rows that cancel out renew its probabilities."""
        copy = deepcopy(self._classifier)
        return copy.partial_fit(csr_matrix((2, N_BUCKETS)), [HAM, HAM], [HAM, SPAM], [1, -1])

    def scorer(self) -> Scorer:
        return Scorer(self._evidence)

    def pipeline(self) -> Pipeline:
        """A snapshot for notebooks: column 1 of its `predict_proba(texts)` is the score."""
        if not (scorer := self.scorer()).trained:
            raise UserError("The model has not learned enough of both spam and ham to be used.")
        return Pipeline([("rows", ScoredRows(scorer)), ("classifier", self.classifier)])

    def _fit(self, terms: list[Term]) -> None:
        terms = [term for term in terms if len(term.counts.buckets) or term.counts.weight]
        if not terms:
            return
        # A sum goes in as one row of weight 1, and an empty row carries the rest of its weight.
        sizes, labels, weights = [0], [], []
        for counts, label, sign in terms:
            sizes += [len(counts.buckets), 0]
            labels += [label, label]
            weights += [sign, sign * (counts.weight - 1)]
        values = np.concatenate([term.counts.values for term in terms], dtype=np.float64)
        buckets = np.concatenate([term.counts.buckets for term in terms], dtype=np.int32)
        rows = csr_matrix((values, buckets, np.cumsum(sizes)), (len(labels), N_BUCKETS))
        self._classifier.partial_fit(rows, labels, [HAM, SPAM], weights)
        del self._classifier.feature_log_prob_  # 16 MB that the kernels do not read.

        evidence = copy_of(self._evidence)  # Scorers hold the old one.
        _refresh(evidence, buckets, self._classifier.feature_count_)
        evidence["class_weights"] = self._classifier.class_count_
        evidence["class_masses"] = self._classifier.feature_count_.sum(axis=1)
        self._evidence = evidence


def _summed(texts: Sequence[str], labels: NDArray[np.int64], weights: Floats) -> list[Term]:
    sums = np.zeros((2, N_BUCKETS))
    for chunk in _chunks(texts):
        _accumulate(*featurise(texts[chunk]).sparse, labels[chunk], weights[chunk], sums)
    terms = []
    for label in (HAM, SPAM):
        buckets = np.flatnonzero(sums[label] != 0).astype(np.int32)
        values, weight = sums[label, buckets], weights[labels == label].sum()
        # MultinomialNB takes a negative weight, but no negative count.
        gains, losses = values > 0, values < 0
        terms.append(Term(Counts(buckets[gains], values[gains], weight), label, 1))
        terms.append(Term(Counts(buckets[losses], -values[losses], 0.0), label, -1))
    return terms


def _chunks(texts: Sequence[str]) -> Iterator[slice]:
    # Even an empty text has features, so each text counts for some characters more than it has.
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + MEASURES)
    cuts = np.flatnonzero(np.diff(ends // CHUNK)) + 1
    return starmap(slice, pairwise([0, *cuts.tolist(), len(texts)]))


@kernel
def _accumulate(
    buckets: Buckets, bounds: Bounds, labels: NDArray[np.int64], weights: Floats, sums: Floats
) -> None:
    for row in range(len(labels)):
        for bucket in buckets[bounds[row] : bounds[row + 1]]:
            sums[labels[row], bucket] += weights[row]


@kernel
def _refresh(evidence: Evidence, buckets: Buckets, counts: Floats) -> None:
    for bucket in buckets:
        note_counts(evidence, bucket, counts[HAM, bucket], counts[SPAM, bucket])
