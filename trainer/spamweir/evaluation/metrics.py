"""Figures from scores and the true labels. A figure that has no rows behind it is None."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from spamweir.model.verdicts import NO_OPINION, VERDICTS, Thresholds, Verdict

Scores = NDArray[np.float64]
Labels = NDArray[np.bool_]
Verdicts = NDArray[np.uint8]  # indexes in `VERDICTS`
Interval = tuple[float, float]

EVEN_ODDS = Thresholds(ham=NO_OPINION, spam=NO_OPINION)
SPAM_THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
HAM_THRESHOLDS = (0.5, 0.4, 0.3, 0.2, 0.1, 0.05, 0.01)
EQUAL_BLOCKING = (0.002, 0.005, 0.01)  # shares of good messages
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Predictions:
    """For each row, its score, and the spam threshold and the verdict that it got at the time."""

    scores: Scores
    spam_thresholds: Scores
    verdicts: Verdicts

    @staticmethod
    def of(scores: Scores, spam_thresholds: Scores, ham_threshold: float) -> "Predictions":
        """With the verdicts that the scores alone decide."""
        verdicts = (scores >= ham_threshold).astype(np.uint8) + (scores > spam_thresholds)
        return Predictions(scores, spam_thresholds, verdicts)


@dataclass(frozen=True)
class Figures:
    """Shares are from 0 to 1. Only `spam` blocks, so errors count `unsure` as let through."""

    spam_caught: float | None
    spam_delivered: float | None
    good_blocked: float | None
    unsure: float
    errors: int
    accuracy: float
    mcc: float
    confusion: dict[str, dict[Verdict, int]]  # by true label, then by verdict


@dataclass(frozen=True)
class Choice:
    """The shares of spam and of ham that a threshold would give its verdict to."""

    threshold: float
    spam: float | None
    ham: float | None


def figures(scores: Scores, is_spam: Labels, thresholds: Thresholds) -> Figures:
    return verdict_figures(thresholds.verdicts(scores), is_spam)


def verdict_figures(verdicts: Verdicts, is_spam: Labels) -> Figures:
    spam, ham = (
        {name: int(np.sum(verdicts[rows] == code)) for code, name in enumerate(VERDICTS)}
        for rows in (is_spam, ~is_spam)
    )
    caught, missed = spam["spam"], spam["ham"] + spam["unsure"]
    blocked, passed = ham["spam"], ham["ham"] + ham["unsure"]
    margins = (caught + missed) * (caught + blocked) * (passed + missed) * (passed + blocked)
    return Figures(
        spam_caught=_share(caught, caught + missed),
        spam_delivered=_share(missed, caught + missed),
        good_blocked=_share(blocked, blocked + passed),
        unsure=(spam["unsure"] + ham["unsure"]) / len(verdicts),
        errors=missed + blocked,
        accuracy=(caught + passed) / len(verdicts),
        mcc=(caught * passed - blocked * missed) / math.sqrt(margins) if margins else 0.0,
        confusion={"spam": spam, "ham": ham},
    )


def intervals(found: Figures) -> dict[str, Interval | None]:
    """Exact (Clopper-Pearson) confidence intervals, which hold even for a count of 0."""
    spam, ham = found.confusion["spam"], found.confusion["ham"]
    spam_rows, ham_rows = sum(spam.values()), sum(ham.values())
    return {
        "spam_caught": _interval(spam["spam"], spam_rows),
        "good_blocked": _interval(ham["spam"], ham_rows),
        "unsure": _interval(spam["unsure"] + ham["unsure"], spam_rows + ham_rows),
    }


def missed_at_equal_blocking(scores: Scores, is_spam: Labels) -> float | None:
    """The mean share of spam missed by the thresholds that block each of `EQUAL_BLOCKING`."""
    if is_spam.all() or not is_spam.any():
        return None
    thresholds = np.quantile(scores[~is_spam], 1 - np.array(EQUAL_BLOCKING))
    return float(np.mean(scores[is_spam][:, np.newaxis] <= thresholds))


def one_minus_auc(scores: Scores, is_spam: Labels) -> float | None:
    """The chance that a good message scores higher than a spam."""
    if is_spam.all() or not is_spam.any():
        return None
    return 1 - float(roc_auc_score(is_spam, scores))


def choices(scores: Scores, is_spam: Labels, chosen: Thresholds) -> dict[str, list[Choice]]:
    """What the usual thresholds, and the chosen ones, would do."""

    def choice(threshold: float, given: Labels) -> Choice:
        spam, ham = (_share(given[rows].sum(), rows.sum()) for rows in (is_spam, ~is_spam))
        return Choice(threshold, spam, ham)

    return {
        "spam": [choice(t, scores > t) for t in sorted({*SPAM_THRESHOLDS, chosen.spam})],
        "ham": [choice(t, scores < t) for t in sorted({*HAM_THRESHOLDS, chosen.ham})[::-1]],
    }


def _interval(part: int, whole: int) -> Interval | None:
    if not whole:
        return None
    low, high = binomtest(part, whole).proportion_ci(CONFIDENCE, method="exact")
    return float(low), float(high)


def _share(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
