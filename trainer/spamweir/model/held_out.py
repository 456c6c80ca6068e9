"""Scoring learned messages as if they were new: each with its own lesson undone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_matrix

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, TextBatch
from spamweir.features.buffers import BufferPair, thread_buffers
from spamweir.features.vectorizer import Buckets
from spamweir.model.naive_bayes import Labels, SparseMultinomialNB, add_row, csr_arrays
from spamweir.model.scoring import Floats, judge
from spamweir.model.table import ScoringTable, weigh_row
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs


class HeldOutOdds(NamedTuple):
    """Fields of each whole message's `RowOdds`, and the log-odds of the part that overrules it."""

    words: Floats
    unbounded: Floats
    scales: Floats
    parts: Floats  # minus infinity where there is none


def held_out_odds(
    model: SparseMultinomialNB,
    batch: TextBatch,
    rows: csr_matrix,
    is_spam: ArrayLike,
    weights: ArrayLike,
) -> HeldOutOdds:
    """Each message's odds with its weight undone.

    The model changes during the call and ends as it was, so no other thread may be using it.
    """
    lessons = np.full(len(batch), is_spam, np.int64), np.full(len(batch), weights, np.float64)
    texts, state = (GLYPH_TABLE, batch.codes, batch.bounds), (model.feature_count_, model.table)
    return _held_out(*texts, *csr_arrays(rows), *lessons, *state, thread_buffers())


@kernel
def _held_out(
    glyph_table: Glyphs,
    codes: Codes,
    code_bounds: Bounds,
    values: Floats,
    buckets: Buckets,
    bounds: NDArray[np.int32],
    labels: Labels,
    weights: Floats,
    counts: Floats,
    table: ScoringTable,
    scratch: BufferPair,
) -> HeldOutOdds:
    words, unbounded, scales = np.empty(len(labels)), np.empty(len(labels)), np.empty(len(labels))
    parts = np.full(len(labels), -np.inf)
    for row, label in enumerate(labels):
        own = slice(bounds[row], bounds[row + 1])
        add_row(values[own], buckets[own], label, -weights[row], counts, table)
        text = codes[code_bounds[row] : code_bounds[row + 1]]
        judgement, slots = judge(glyph_table, text, table, scratch)
        whole = judgement.odds
        if (judgement.start, judgement.stop) != (0, slots.used):
            whole, parts[row] = weigh_row(table, scratch[0], slots), judgement.odds.log_odds
        words[row], unbounded[row], scales[row] = whole.words, whole.unbounded, whole.scale
        add_row(values[own], buckets[own], label, weights[row], counts, table)
    return HeldOutOdds(words, unbounded, scales, parts)
