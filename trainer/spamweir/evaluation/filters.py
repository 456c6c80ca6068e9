"""What can be evaluated: spamweir, and the textbook recipes to compare it with."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from spamweir.compiled import kernel
from spamweir.datasets import Corpus
from spamweir.errors import UserError
from spamweir.evaluation.metrics import Labels, Scores
from spamweir.evaluation.simulation import Reporting, simulate
from spamweir.model.weighting import scorer_of
from spamweir.training import train

Rows = NDArray[np.intp]
Round = tuple[Rows, Rows]  # the rows to learn, and the rows to score


class Filter(Protocol):
    @property
    def name(self) -> str: ...

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[Scores]:
        """Each round's scores. Every round learns from nothing."""

    def online(self, corpus: Corpus) -> Iterator[float]:
        """Each row's score before it is learned."""


@dataclass(frozen=True)
class Spamweir:
    reporting: Reporting | None = None
    name: str = "spamweir"

    def held_out(self, training: Corpus, texts: Sequence[str]) -> Scores:
        """The scores of `texts` after learning `training` from nothing."""
        return scorer_of(train(training.texts, training.is_spam).entries.values()).score(texts)

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[Scores]:
        for learned, held_out in rounds:
            yield self.held_out(corpus.take(learned), corpus.take(held_out).texts)

    def online(self, corpus: Corpus) -> Iterator[float]:
        return simulate(corpus.texts, corpus.is_spam.tolist(), self.reporting)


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
                raise self._no_words()
            weighing = TfidfTransformer() if self.tf_idf else None
            recipe = make_pipeline(weighing, MultinomialNB(alpha=self.alpha))
            recipe.fit(counts[learned][:, known], corpus.is_spam[learned])
            yield recipe.predict_proba(counts[held_out][:, known])[:, 1]

    def online(self, corpus: Corpus) -> Iterator[float]:
        """As if MultinomialNB were fitted anew before each row, on the words seen so far.

        TF-IDF takes its document frequencies, which need no labels, from all the rows.
        """
        counts = self._counts(corpus)
        matrix = TfidfTransformer().fit_transform(counts) if self.tf_idf else counts
        odds = _online_log_odds(
            matrix.indptr, matrix.indices, matrix.data, corpus.is_spam, self.alpha
        )
        return map(float, expit(odds))

    def _counts(self, corpus: Corpus) -> csr_matrix:
        vectorizer = CountVectorizer(stop_words=self.stop_words, dtype=np.float64)
        try:
            return vectorizer.fit_transform(corpus.texts)
        except ValueError:
            raise self._no_words() from None

    def _no_words(self) -> UserError:
        return UserError(f"{self.name} finds no words in these rows.")


def textbook_recipes(alpha: float = 1.0, stop_words: bool = False) -> list[Textbook]:
    """With `stop_words`, CountVectorizer leaves out scikit-learn's English list."""
    if not 0 < alpha < np.inf:
        raise UserError(f"--alpha must be above 0, not {alpha}.")
    return [
        Textbook("CountVectorizer", alpha, stop_words="english" if stop_words else None),
        Textbook("TfidfVectorizer", alpha, tf_idf=True),
    ]


@kernel
def _online_log_odds(
    bounds: NDArray[np.int32],
    words: NDArray[np.int32],
    values: Scores,
    is_spam: Labels,
    alpha: float,
) -> Scores:
    """Each row's log-odds of spam by the rows before it, or 0 until those have both labels."""
    counts, totals, messages = np.zeros((words.max() + 1, 2)), np.zeros(2), np.zeros(2)
    odds, vocabulary = np.zeros(len(is_spam)), 0
    for row in range(len(is_spam)):
        entries = range(bounds[row], bounds[row + 1])
        if messages.all():
            odds[row] = np.log(messages[1] / messages[0])
            ham_total, spam_total = totals + alpha * vocabulary
            for at in entries:
                ham, spam = counts[words[at]]
                if ham or spam:
                    ratio = (spam + alpha) / spam_total / ((ham + alpha) / ham_total)
                    odds[row] += values[at] * np.log(ratio)
        label = int(is_spam[row])
        messages[label] += 1
        for at in entries:
            vocabulary += not counts[words[at]].any()
            counts[words[at], label] += values[at]
            totals[label] += values[at]
    return odds
