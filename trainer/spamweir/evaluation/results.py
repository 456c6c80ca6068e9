"""One evaluation as plain data, which `evaluate --json` prints as it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spamweir.datasets import Corpus
from spamweir.errors import UserError
from spamweir.evaluation.candidates import RowNumbers
from spamweir.evaluation.metrics import (
    EVEN_ODDS,
    Choice,
    Figures,
    Scores,
    choices,
    figures,
    one_minus_auc,
)
from spamweir.evaluation.validation import HeldOut, Online
from spamweir.model.verdicts import NO_OPINION, Thresholds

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
class Results:
    protocol: str
    rows: int
    counted: int
    thresholds: Thresholds
    one_minus_auc: float | None
    at_even_odds: Figures
    at_thresholds: Figures
    threshold_choices: dict[str, list[Choice]]
    worst_mistakes: list[Mistake]
    compared: list[Comparison]


def summarise(
    corpus: Corpus,
    protocol: HeldOut | Online,
    scores: Scores,
    thresholds: Thresholds,
    others: Mapping[str, Scores],
) -> Results:
    """`scores`, and each of the `others`, come from `protocol.scores`."""
    rows = protocol.counted
    ours, is_spam = scores[rows], corpus.is_spam[rows]
    return Results(
        protocol=protocol.description,
        rows=len(corpus),
        counted=len(rows),
        thresholds=thresholds,
        one_minus_auc=one_minus_auc(ours, is_spam),
        at_even_odds=figures(ours, is_spam, EVEN_ODDS),
        at_thresholds=figures(ours, is_spam, thresholds),
        threshold_choices=choices(ours, is_spam, thresholds),
        worst_mistakes=[
            *_worst(corpus, scores, rows[~is_spam & (ours > NO_OPINION)], "ham"),
            *_worst(corpus, scores, rows[is_spam & (ours <= NO_OPINION)], "spam"),
        ],
        compared=[
            Comparison(
                name, one_minus_auc(other[rows], is_spam), figures(other[rows], is_spam, EVEN_ODDS)
            )
            for name, other in others.items()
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
    try:
        with path.open("w", encoding="ascii") as file:
            file.writelines(f"{score!r}\n" for score in scores.tolist())
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
