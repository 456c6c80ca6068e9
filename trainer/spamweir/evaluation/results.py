"""One evaluation as plain data, which `evaluate --json` prints as it is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from spamweir.atomic import atomic_write
from spamweir.datasets import Corpus
from spamweir.evaluation.candidates import RowNumbers
from spamweir.evaluation.metrics import (
    EVEN_ODDS,
    Choice,
    Figures,
    Interval,
    Predictions,
    Scores,
    choices,
    figures,
    intervals,
    missed_at_equal_blocking,
    one_minus_auc,
    verdict_figures,
)
from spamweir.model.verdicts import NO_OPINION, Budget, Thresholds

WORST_MISTAKES = 5


@dataclass(frozen=True)
class Mistake:
    row: int  # among the labelled rows, from 1
    label: str
    score: float
    text: str


@dataclass(frozen=True)
class Comparison:
    name: str
    one_minus_auc: float | None
    at_even_odds: Figures


@dataclass(frozen=True)
class Evaluation:
    """What a protocol, or an existing model, made of a corpus."""

    description: str
    counted: RowNumbers
    predictions: Predictions
    ham_threshold: float
    budget: Budget
    others: Mapping[str, Scores] = field(default_factory=dict)  # of the recipes, by name


@dataclass(frozen=True)
class Results:
    protocol: str
    rows: int
    counted: int
    thresholds: Thresholds  # the spam threshold is the median of the counted rows'
    spam_threshold_range: Interval
    max_good_blocked: float | None  # None if the spam threshold is fixed
    one_minus_auc: float | None
    missed_at_equal_blocking: float | None
    at_even_odds: Figures
    at_thresholds: Figures  # each row by the verdict that it got at the time
    intervals: dict[str, Interval | None]  # for `at_thresholds`
    threshold_choices: dict[str, list[Choice]]
    worst_mistakes: list[Mistake]
    compared: list[Comparison]


def summarise(corpus: Corpus, evaluation: Evaluation) -> Results:
    rows, predictions, budget = evaluation.counted, evaluation.predictions, evaluation.budget
    scores, is_spam = predictions.scores[rows], corpus.is_spam[rows]
    lowest, median, highest = np.quantile(
        predictions.spam_thresholds[rows], [0, 0.5, 1], method="lower"
    ).tolist()
    thresholds = Thresholds(evaluation.ham_threshold, median)
    at_thresholds = verdict_figures(predictions.verdicts[rows], is_spam)
    return Results(
        protocol=evaluation.description,
        rows=len(corpus),
        counted=len(rows),
        thresholds=thresholds,
        spam_threshold_range=(lowest, highest),
        max_good_blocked=budget.max_good_blocked if budget.fixed_threshold is None else None,
        one_minus_auc=one_minus_auc(scores, is_spam),
        missed_at_equal_blocking=missed_at_equal_blocking(scores, is_spam),
        at_even_odds=figures(scores, is_spam, EVEN_ODDS),
        at_thresholds=at_thresholds,
        intervals=intervals(at_thresholds),
        threshold_choices=choices(scores, is_spam, thresholds),
        worst_mistakes=[
            *_worst(corpus, predictions.scores, rows[~is_spam & (scores > NO_OPINION)], "ham"),
            *_worst(corpus, predictions.scores, rows[is_spam & (scores <= NO_OPINION)], "spam"),
        ],
        compared=[
            Comparison(
                name, one_minus_auc(other[rows], is_spam), figures(other[rows], is_spam, EVEN_ODDS)
            )
            for name, other in evaluation.others.items()
        ],
    )


def _worst(corpus: Corpus, scores: Scores, mistakes: RowNumbers, label: str) -> list[Mistake]:
    surest = mistakes[np.argsort(-abs(scores[mistakes] - NO_OPINION), kind="stable")]
    return [
        Mistake(row + 1, label, float(scores[row]), corpus.texts[row])
        for row in surest[:WORST_MISTAKES].tolist()
    ]


def write_scores(path: Path, scores: Scores) -> None:
    """One a line, at full precision. A row that was only learned has `nan`."""
    with atomic_write(path) as file:
        file.writelines(f"{score!r}\n".encode() for score in scores.tolist())
