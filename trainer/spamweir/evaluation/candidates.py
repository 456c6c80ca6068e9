"""What can be evaluated: spamweir, and the textbook recipes to compare it with."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from spamweir.datasets import Corpus
from spamweir.errors import UserError
from spamweir.evaluation.metrics import Scores
from spamweir.evaluation.simulation import Reporting, Scored, simulate
from spamweir.feedback import Policy
from spamweir.model.verdicts import DEFAULT_BUDGET, NO_OPINION, Budget
from spamweir.spam_filter import SpamFilter
from spamweir.store.lesson_store import LessonStore

RowNumbers = NDArray[np.intp]
Round = tuple[RowNumbers, RowNumbers]  # the rows to learn, and the rows to score
REFIT_AFTER = 0.01  # A stock vectorizer cannot learn row by row, and fitting takes time.


class ScoredRound(NamedTuple):
    """The scores of a round's held-out rows, and the spam threshold of the round's model."""

    scores: Scores
    spam_threshold: float = NO_OPINION


class Candidate(Protocol):
    @property
    def name(self) -> str: ...

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[ScoredRound]:
        """Each round's scores. Every round learns from nothing."""

    def online(self, corpus: Corpus) -> Iterator[Scored]:
        """Each row's score before it is learned."""


@dataclass(frozen=True)
class SpamweirCandidate:
    """`SpamFilter` in rounds, and the learner's policy online."""

    reporting: Reporting | None = None
    budget: Budget = DEFAULT_BUDGET
    name: str = "spamweir"

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[ScoredRound]:
        spam_filter = SpamFilter(
            spam_threshold=self.budget.fixed_threshold,
            max_good_blocked=self.budget.max_good_blocked,
        )
        for learned, held_out in rounds:
            training = corpus.take(learned)
            spam_filter.fit(training.messages, training.is_spam)
            scores = spam_filter.predict_proba(corpus.take(held_out).messages)[:, 1]
            yield ScoredRound(scores, spam_filter.thresholds_.spam)

    def online(self, corpus: Corpus) -> Iterator[Scored]:
        policy = Policy(LessonStore(), budget=self.budget)
        return simulate(corpus.messages, corpus.is_spam.tolist(), self.reporting, policy)


@dataclass(frozen=True)
class Textbook:
    """A stock vectorizer and MultinomialNB with additive smoothing.

    Splitting texts into words takes most of the time, so it is done once for all rounds.
    """

    name: str
    alpha: float
    tf_idf: bool = False
    stop_words: str | None = None

    def in_rounds(self, corpus: Corpus, rounds: Iterable[Round]) -> Iterator[ScoredRound]:
        counts = self._counts(corpus)
        for learned, held_out in rounds:
            # A vectorizer fitted on the learned rows would know only their words.
            known = np.flatnonzero(counts[learned].sum(axis=0))
            if not len(known):
                yield ScoredRound(np.full(len(held_out), NO_OPINION))
                continue
            weighing = TfidfTransformer() if self.tf_idf else None
            recipe = make_pipeline(weighing, MultinomialNB(alpha=self.alpha))
            recipe.fit(counts[learned][:, known], corpus.is_spam[learned])
            yield ScoredRound(recipe.predict_proba(counts[held_out][:, known])[:, 1])

    def online(self, corpus: Corpus) -> Iterator[Scored]:
        """The recipe is fitted anew on all earlier rows, whenever they have grown by a share.

        Until those rows hold both labels, it has no opinion.
        """
        is_other_label = corpus.is_spam != corpus.is_spam[0]
        first = int(is_other_label.argmax()) + 1 if is_other_label.any() else len(corpus)
        yield from repeat(Scored(NO_OPINION, NO_OPINION), first)
        for scores, threshold in self.in_rounds(corpus, _growing_rounds(first, len(corpus))):
            yield from (Scored(score, threshold) for score in scores.tolist())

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
