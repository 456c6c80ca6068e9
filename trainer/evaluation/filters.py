"""What can be evaluated: spamweir, and the textbook recipes to compare it with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB

from trainer.corpus import Corpus
from trainer.errors import UserError
from trainer.evaluation.metrics import Scores
from trainer.ledger import Ledger
from trainer.simulation import Reporting, simulate
from trainer.training import train
from trainer.verdicts import NO_OPINION


class Filter(Protocol):
    @property
    def name(self) -> str: ...

    def held_out(self, training: Corpus, texts: Sequence[str]) -> Scores:
        """The scores of `texts` after learning `training` from nothing."""

    def online(self, corpus: Corpus) -> Iterator[float]:
        """Each row's score before it is learned."""


@dataclass(frozen=True)
class Spamweir:
    reporting: Reporting | None = None
    name: str = "spamweir"

    def held_out(self, training: Corpus, texts: Sequence[str]) -> Scores:
        entries = train(training.texts, training.is_spam).entries
        return Ledger(entries.items()).model.scorer().score(texts)

    def online(self, corpus: Corpus) -> Iterator[float]:
        return simulate(corpus.texts, corpus.is_spam.tolist(), self.reporting)


@dataclass(frozen=True)
class Textbook:
    """A stock vectorizer and MultinomialNB with additive smoothing."""

    name: str
    vectorizer: Callable[[], Any]
    alpha: float

    def held_out(self, training: Corpus, texts: Sequence[str]) -> Scores:
        vectorizer, matrix = self._fit(training.texts)
        classifier = MultinomialNB(alpha=self.alpha).fit(matrix, training.is_spam)
        scores: Scores = classifier.predict_proba(vectorizer.transform(texts))[:, 1]
        return scores

    def online(self, corpus: Corpus) -> Iterator[float]:
        """As if MultinomialNB were fitted anew before each row, on the words seen so far.

        TF-IDF takes its document frequencies, which need no labels, from all the rows.
        """
        _, matrix = self._fit(corpus.texts)
        counts, totals, messages = np.zeros((2, matrix.shape[1])), np.zeros(2), np.zeros(2)
        seen, vocabulary = np.zeros(matrix.shape[1], bool), 0
        for row, label in enumerate(corpus.is_spam.astype(int).tolist()):
            span = slice(*matrix.indptr[row : row + 2])
            words, values = matrix.indices[span], matrix.data[span]
            known = seen[words]
            if messages.all():
                smoothed = counts[:, words[known]] + self.alpha
                likelihoods = smoothed / (totals + self.alpha * vocabulary)[:, None]
                ham, spam = np.log(messages) + np.log(likelihoods) @ values[known]
                yield float(expit(spam - ham))
            else:
                yield NO_OPINION
            counts[label, words] += values
            totals[label] += values.sum()
            messages[label] += 1
            vocabulary += int(np.count_nonzero(~known))
            seen[words] = True

    def _fit(self, texts: Sequence[str]) -> tuple[Any, Any]:
        vectorizer = self.vectorizer()
        try:
            return vectorizer, vectorizer.fit_transform(texts)
        except ValueError:
            raise UserError(f"{self.name} finds no words in these rows.") from None


def textbook_recipes(alpha: float = 1.0, stop_words: bool = False) -> list[Textbook]:
    """With `stop_words`, CountVectorizer leaves out scikit-learn's English list."""
    if not 0 < alpha < np.inf:
        raise UserError(f"--alpha must be above 0, not {alpha}.")
    dropped = "english" if stop_words else None
    return [
        Textbook("CountVectorizer", lambda: CountVectorizer(stop_words=dropped), alpha),
        Textbook("TfidfVectorizer", TfidfVectorizer, alpha),
    ]
