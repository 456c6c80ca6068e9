"""The rows that messages are scored as, so that a stock MultinomialNB can check the kernels."""

from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin

from spamweir.features.buffers import thread_buffers
from spamweir.features.hashing import N_BUCKETS
from spamweir.messages import Messages, MessagesLike
from spamweir.model.reordering import likeliest_order
from spamweir.model.scoring import Scorer, extract_for_scoring, judge
from spamweir.text.glyphs import GLYPH_TABLE, code_points


class ScoredRows(TransformerMixin, BaseEstimator):
    """Gives the row of the part that decides a message's score, scaled as the scorer scales it."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def fit(self, messages: MessagesLike, labels: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, messages: MessagesLike) -> csr_matrix:
        table, scratch = self.scorer.table, thread_buffers()
        buckets, values, sizes = [np.empty(0, np.uint32)], [np.empty(0)], [0]
        for codes in map(code_points, Messages.of(messages).texts):
            codes = codes[likeliest_order(table, codes)]
            judgement, _ = judge(GLYPH_TABLE, codes, table, scratch)
            part = codes[judgement.start : judgement.stop]
            slots = extract_for_scoring(GLYPH_TABLE, part, table, scratch[0])
            found = scratch[0]["buckets"][: slots.end]
            bounded = (
                judgement.odds.log_odds / judgement.odds.unbounded
                if judgement.odds.unbounded
                else 1
            )
            informative = np.sort(found[table["log_ratios"][found] != 0])
            buckets.append(informative)
            values.append(np.full(len(informative), judgement.odds.scale * bounded))
            sizes.append(len(informative))
        rows = np.concatenate(values), np.concatenate(buckets), np.cumsum(sizes)
        return csr_matrix(rows, (len(sizes) - 1, N_BUCKETS))
