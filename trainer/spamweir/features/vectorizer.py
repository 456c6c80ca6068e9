"""The kernels behind scikit-learn's interfaces, for notebooks and for holding them to its own."""

from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import HashingVectorizer

from spamweir.features.batches import featurise
from spamweir.features.buffers import own_desks
from spamweir.features.hashing import ENCODING, N_BUCKETS
from spamweir.features.tokens import (
    FIRST_MEASURE,
    FIRST_VALUE,
    MEASURE_MARK,
    NO_BUCKET,
    OPENING_MARK,
    TRIGRAM_MARK,
    read,
)
from spamweir.model.scoring import Scorer, judge, read_to_judge
from spamweir.text.glyphs import GLYPH_TABLE, code_points, folded_of, typed_of


class Feature(bytes):
    """A feature as it is hashed, which is in UTF-32. It prints as the text that it is."""

    def __str__(self) -> str:
        return self.decode(ENCODING)

    def __repr__(self) -> str:
        return f"Feature({str(self)!r})"


class FoldingVectorizer(HashingVectorizer):  # type: ignore[misc]
    """The binary rows that lessons are learned as.

    A stock `HashingVectorizer` with these settings and this analyzer gives the same matrix.
    """

    def __init__(self) -> None:
        super().__init__(n_features=N_BUCKETS, alternate_sign=False, binary=True, norm=None)

    def build_analyzer(self) -> Callable[[str], list[Feature]]:
        return _analyze

    def transform(self, texts: Iterable[str]) -> csr_matrix:
        buckets, bounds = featurise(_listed(texts)).sparse
        rows = csr_matrix((np.ones(len(buckets)), buckets, bounds), (len(bounds) - 1, N_BUCKETS))
        rows.sort_indices()
        return rows


class ScoredRows(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The rows that messages are scored as: the deciding part's row, scaled."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def fit(self, texts: Iterable[str], labels: object = None) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def transform(self, texts: Iterable[str]) -> csr_matrix:
        evidence, desks = self.scorer.evidence, own_desks()
        buckets, values, sizes = [np.empty(0, np.uint32)], [np.empty(0)], [0]
        for codes in map(code_points, _listed(texts)):
            judgement, _ = judge(GLYPH_TABLE, codes, evidence, desks)
            part = codes[judgement.start : judgement.stop]
            found = desks[0]["buckets"][: read_to_judge(GLYPH_TABLE, part, evidence, desks[0]).end]
            leaning = np.sort(found[evidence["leans"][found] != 0])
            buckets.append(leaning)
            values.append(np.full(len(leaning), judgement.scale))
            sizes.append(len(leaning))
        rows = np.concatenate(values), np.concatenate(buckets), np.cumsum(sizes)
        return csr_matrix(rows, (len(sizes) - 1, N_BUCKETS))


def _listed(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str):
        raise ValueError("Expected an iterable of texts, not one string.")
    return list(texts)


def _analyze(text: str) -> list[Feature]:
    return [Feature(spelling, ENCODING) for spelling in _spellings(text)]


def _spellings(text: str) -> Iterator[str]:
    """Spell out the features that the tokeniser found, from the places that it recorded."""
    desk = own_desks()[0]
    layout = read(GLYPH_TABLE, code_points(text), desk)
    starts, stops, details = desk["starts"], desk["stops"], desk["details"]

    def spell(start: int, stop: int, form: Callable[[int], int] = folded_of) -> str:
        return "".join(chr(form(glyph)) for glyph in desk["glyphs"][start:stop].tolist())

    for slot in np.flatnonzero(desk["buckets"][: layout.end] != NO_BUCKET).tolist():
        detail = details[slot]
        if slot < layout.pairs:
            yield spell(starts[slot], stops[slot])
        elif slot < layout.opening:
            token = slot - layout.pairs
            yield spell(starts[token - 1], stops[token])
        elif slot < layout.typed:
            token = slot - layout.opening
            yield spell(starts[token], stops[token]) + chr(OPENING_MARK)
        elif slot < layout.trigrams:
            yield spell(starts[detail], stops[detail], typed_of)
        elif slot < layout.measures:
            yield spell(detail, detail + 3) + chr(TRIGRAM_MARK)
        else:
            measure = FIRST_MEASURE + slot - layout.measures
            yield chr(measure) + chr(FIRST_VALUE + detail) + chr(MEASURE_MARK)
