"""What can be evaluated: spamweir, and the textbook recipes to compare it with."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from spamweir.datasets import Corpus
from spamweir.errors import UserError
from spamweir.evaluation.metrics import Scores
from spamweir.evaluation.simulation import Reporting, simulate
from spamweir.messages import Messages
from spamweir.model.verdicts import NO_OPINION
from spamweir.spam_filter import SpamFilter

RowNumbers = NDArray[np.intp]
Round = tuple[RowNumbers, RowNumbers]  # the rows to learn, and the rows to score
REFIT_AFTER = 0.01  # A stock vectorizer cannot learn row by row, and fitting takes time.


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[Scores]:
        """Each round's scores. Every round learns from nothing."""

    def online(self, corpus: Corpus) -> Iterator[float]:
        """Each row's score before it is learned."""


@dataclass(frozen=True)
class SpamweirCandidate:
    reporting: Reporting | None = None
    name: str = "spamweir"

    def held_out(self, training: Corpus, messages: Messages) -> Scores:
        """The scores of `messages` after learning `training` from nothing."""
        return SpamFilter().fit(training.messages, training.is_spam).predict_proba(messages)[:, 1]

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[Scores]:
        for learned, held_out in rounds:
            yield self.held_out(corpus.take(learned), corpus.take(held_out).messages)

    def online(self, corpus: Corpus) -> Iterator[float]:
        rows = simulate(corpus.messages, corpus.is_spam.tolist(), self.reporting)
        return (row.score for row in rows)


@dataclass(frozen=True)
class Textbook:
    """A stock vectorizer and MultinomialNB with additive smoothing.

    Splitting texts into words takes most of the time, so it is done once for all rounds.
    """

    name: str
    alpha: float
    tf_idf: bool = False
    stop_words: str | None = None

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[Scores]:
        counts = self._counts(corpus)
        for learned, held_out in rounds:
            # A vectorizer fitted on the learned rows would know only their words.
            known = np.flatnonzero(counts[learned].sum(axis=0))
            if not len(known):
                yield np.full(len(held_out), NO_OPINION)
                continue
            weighing = TfidfTransformer() if self.tf_idf else None
            recipe = make_pipeline(weighing, MultinomialNB(alpha=self.alpha))
            recipe.fit(counts[learned][:, known], corpus.is_spam[learned])
            yield recipe.predict_proba(counts[held_out][:, known])[:, 1]

    def online(self, corpus: Corpus) -> Iterator[float]:
        """The recipe is fitted anew on all earlier rows, whenever they have grown by a share.

        Until those rows hold both labels, it has no opinion.
        """
        is_other_label = corpus.is_spam != corpus.is_spam[0]
        first = int(is_other_label.argmax()) + 1 if is_other_label.any() else len(corpus)
        yield from repeat(NO_OPINION, first)
        for scores in self.in_rounds(corpus, _growing_rounds(first, len(corpus))):
            yield from scores.tolist()

    def _counts(self, corpus: Corpus) -> csr_matrix:
        vectorizer = CountVectorizer(stop_words=self.stop_words, dtype=np.float64)
        try:
            return vectorizer.fit_transform(corpus.texts)
        except ValueError:
            raise UserError(f"{self.name} finds no words in these rows.") from None


def textbook_recipes(alpha: float = 1.0, stop_words: bool = False) -> list[Textbook]:
    """With `stop_words`, CountVectorizer leaves out scikit-learn's English list."""
    if not 0 < alpha < np.inf:
        raise UserError(f"--alpha must be above 0, not {alpha}.")
    return [
        Textbook("CountVectorizer", alpha, stop_words="english" if stop_words else None),
        Textbook("TfidfVectorizer", alpha, tf_idf=True),
    ]


def _growing_rounds(start: int, end: int) -> Iterator[Round]:
    while start < end:
        stop = min(start + math.ceil(REFIT_AFTER * start), end)
        yield np.arange(start), np.arange(start, stop)
        start = stop
