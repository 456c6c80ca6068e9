"""Error weights: a lesson counts for as much as the model was wrong about it.

This is discriminative multinomial naive Bayes (Su, Zhang, Ling and Matwin, ICML 2008), with a
margin: a message that the model only just got right still teaches it.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, TextBatch
from spamweir.features.buffers import BufferPair, thread_buffers
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.vectorizer import Buckets
from spamweir.model.naive_bayes import Labels, SparseMultinomialNB, add_row, csr_arrays
from spamweir.model.scoring import Floats, judge
from spamweir.model.table import ENOUGH_WEIGHT, SPAM, ScoringTable
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs

WEIGHT_STEP = 1 / 1024  # sums of whole steps are exact, so they can be undone in any order
MARGINS = 1.0, 1.4  # for ham and spam: the log-odds of being right at which the weight is a half


def error_weights(
    model: SparseMultinomialNB, batch: TextBatch, rows: csr_matrix, is_spam: ArrayLike
) -> Floats:
    """The weight, from 0 to 1, that each message gets once those before it have been learned.

    `rows` are the messages as the vectorizer gives them. The model changes during the call
    and ends as it was, so no other thread may be using it.
    """
    labels = np.full(len(batch), is_spam, np.int64)
    texts, state = (GLYPH_TABLE, batch.codes, batch.bounds), (model.feature_count_, model.table)
    return _error_weights(*texts, *csr_arrays(rows), labels, *state, thread_buffers())


def separate_error_weights(
    model: SparseMultinomialNB, batch: TextBatch, is_spam: ArrayLike
) -> Floats:
    """The weight that each message would get if it were the next to be learned."""
    return error_weights(model, batch, csr_matrix((len(batch), N_BUCKETS)), is_spam)


@kernel
def whole_steps(weight: float) -> float:
    """The weight, rounded down to a multiple of `WEIGHT_STEP`."""
    return float(np.floor(weight / WEIGHT_STEP) * WEIGHT_STEP)


@kernel
def _error_weights(
    glyph_table: Glyphs,
    codes: Codes,
    code_bounds: Bounds,
    values: Floats,
    buckets: Buckets,
    bounds: NDArray[np.int32],
    labels: Labels,
    counts: Floats,
    table: ScoringTable,
    scratch: BufferPair,
) -> Floats:
    weights = np.empty(len(labels))
    for row, label in enumerate(labels):
        if row:  # Count the previous message, as if it had been learned.
            last = slice(bounds[row - 1], bounds[row])
            add_row(values[last], buckets[last], labels[row - 1], weights[row - 1], counts, table)
        text = codes[code_bounds[row] : code_bounds[row + 1]]
        judgement, _ = judge(glyph_table, text, table, scratch)
        weights[row] = _error_weight(judgement.odds.unbounded, label, table)
    for row in range(len(labels) - 1):
        counted = slice(bounds[row], bounds[row + 1])
        add_row(values[counted], buckets[counted], labels[row], -weights[row], counts, table)
    return weights


@kernel
def _error_weight(log_odds: float, label: int, table: ScoringTable) -> float:
    if table.class_weights[label] < ENOUGH_WEIGHT:
        log_odds = 0.0  # The first few lessons of a class count as if the model had no opinion.
    rightness = log_odds if label == SPAM else -log_odds
    return whole_steps(1 / (1 + np.exp(rightness - MARGINS[label])))
