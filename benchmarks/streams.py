"""The orders in which a corpus arrives, and what users get from the filter as it is deployed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import HashingVectorizer

from spamweir.config import CONFIG, PolicyConfig
from spamweir.datasets import Corpus
from spamweir.evaluation.metrics import Labels, Scores, missed_at_equal_blocking
from spamweir.evaluation.simulation import Reporting, simulate
from spamweir.feedback import Policy
from spamweir.model.verdicts import NO_OPINION
from spamweir.reports import MAX_LESSONS, Outcome, Receipt, Report
from spamweir.store.lesson_store import LessonStore

CORPORA = ("chat_zh", "comments_en", "email_en", "sms_en", "sms_zh")
LABELLED = 500
AS_DEPLOYED = Reporting(LABELLED, report_spam=0.3, delay=50, as_deployed=True)
CAMPAIGNS = 20
CAMPAIGN_LENGTH = 1 / 7  # of the stream


def shuffled(corpus: Corpus, seed: int) -> NDArray[np.intp]:
    return np.random.RandomState(seed).permutation(len(corpus))


def in_waves(corpus: Corpus, seed: int) -> NDArray[np.intp]:
    """Similar spam comes together, in campaigns with staggered starts. Ham is shuffled."""
    spam = np.flatnonzero(corpus.is_spam)
    vectorizer = HashingVectorizer(
        analyzer="char", ngram_range=(2, 3), n_features=2**14, alternate_sign=False
    )
    features = vectorizer.transform(corpus.texts[row][:500] for row in spam)
    campaign = KMeans(CAMPAIGNS, n_init=1, random_state=seed, max_iter=30).fit_predict(features)
    chance = np.random.RandomState(seed)
    arrival = chance.rand(len(corpus))
    starts = chance.permutation(CAMPAIGNS)[campaign] / CAMPAIGNS
    arrival[spam] = (starts + CAMPAIGN_LENGTH * chance.rand(len(spam))) % 1
    return np.argsort(arrival)


ORDERS: dict[str, Callable[[Corpus, int], NDArray[np.intp]]] = {
    "shuffled": shuffled,
    "waves": in_waves,
}


@dataclass(frozen=True)
class Measured:
    """Shares from 0 to 1."""

    good_blocked: float
    spam_delivered: float
    missed_at_equal_blocking: float
    good_above_even_odds: float  # moves sooner, and rests on more rows, than `good_blocked`
    held: float  # of users' reports

    @staticmethod
    def of(is_spam: Labels, scores: Scores, is_blocked: Labels, held: float = np.nan) -> "Measured":
        missed = missed_at_equal_blocking(scores, is_spam)
        return Measured(
            good_blocked=float(is_blocked[~is_spam].mean()),
            spam_delivered=1 - float(is_blocked[is_spam].mean()),
            missed_at_equal_blocking=np.nan if missed is None else missed,
            good_above_even_odds=float(np.mean(scores[~is_spam] > NO_OPINION)),
            held=held,
        )


class CountingPolicy(Policy):
    """A new policy, which counts the outcomes of users' reports."""

    def __init__(self, config: PolicyConfig = CONFIG, max_lessons: int = MAX_LESSONS) -> None:
        super().__init__(LessonStore(), max_lessons, config=config)
        self.outcomes: Counter[Outcome] = Counter()

    def take(self, reports: Sequence[Report], now: int) -> list[Receipt]:
        receipts = super().take(reports, now)
        pairs = zip(reports, receipts, strict=True)
        self.outcomes.update(receipt.outcome for report, receipt in pairs if not report.operator)
        return receipts

    @property
    def share_held(self) -> float:
        return self.outcomes["held"] / max(self.outcomes.total(), 1)


def measure(
    stream: Corpus,
    reporting: Reporting = AS_DEPLOYED,
    config: PolicyConfig = CONFIG,
    max_lessons: int = MAX_LESSONS,
) -> Measured:
    """Every row after the first `LABELLED` counts, by its verdict, even if none was labelled."""
    policy = CountingPolicy(config, max_lessons)
    scored = list(simulate(stream.messages, stream.is_spam.tolist(), reporting, policy))
    scores, thresholds = np.array(scored[LABELLED:]).T
    return Measured.of(stream.is_spam[LABELLED:], scores, scores > thresholds, policy.share_held)
