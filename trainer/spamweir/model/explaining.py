"""Why a message got its score: the pieces of its text, and how hard each one pushed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, featurise
from spamweir.features.buffers import Desk, Desks, own_desks
from spamweir.features.tokens import Layout
from spamweir.model.scoring import Floats, Scorer, judge, read_to_judge, span_of
from spamweir.model.table import Evidence, push_of, tilt_of
from spamweir.model.verdicts import NO_OPINION
from spamweir.text.glyphs import GLYPH_TABLE, IDEOGRAPH, Codes, Glyphs, code_points, kind_of

PRIOR = 0.0  # the model starts every message at even odds
LONGEST_PHRASE = 4  # of ideographs, which say little one by one

Spans = NDArray[np.int64]


@dataclass(frozen=True)
class Piece:
    """`text` is `message[start:stop]`. A positive `push` is log-odds towards spam."""

    text: str
    start: int
    stop: int
    push: float


@dataclass(frozen=True)
class Explanation:
    """`prior`, `rest` and the pieces' pushes add up to the log-odds of `score`.

    `rest` comes from the message's length and make-up. If a part of a long message decided its
    score, the pieces are those of that part.
    """

    score: float
    prior: float
    pieces: list[Piece]
    rest: float


def explain(scorer: Scorer, text: str) -> Explanation:
    """The pieces are in the order of the text. Those that changed nothing are left out."""
    if not scorer.trained:
        return Explanation(NO_OPINION, PRIOR, [], 0.0)
    spans, pushes, rest = _pieces(GLYPH_TABLE, code_points(text), scorer.evidence, own_desks())
    pieces = [
        Piece(text[start:stop], start, stop, push)
        for (start, stop), push in zip(spans.tolist(), pushes.tolist(), strict=True)
        if push
    ]
    return Explanation(float(scorer.score([text])[0]), PRIOR, pieces, rest)


def top_reasons(scorer: Scorer, texts: Sequence[str], limit: int = 3) -> list[list[str]]:
    """For each text, the pieces that push hardest towards spam, the hardest first."""
    if not scorer.trained:
        return [[] for _ in texts]
    rows = featurise(texts)
    top = _top_spans(GLYPH_TABLE, rows.codes, rows.bounds, scorer.evidence, own_desks(), limit)
    return [
        [text[start:stop] for start, stop in spans if stop]
        for text, spans in zip(texts, top.tolist(), strict=True)
    ]


@kernel
def _top_spans(
    table: Glyphs, codes: Codes, bounds: Bounds, evidence: Evidence, desks: Desks, limit: int
) -> Spans:
    top = np.zeros((len(bounds) - 1, limit, 2), np.int64)
    for row in range(len(top)):
        spans, pushes, _ = _pieces(table, codes[bounds[row] : bounds[row + 1]], evidence, desks)
        for rank in range(min(limit, len(pushes))):
            piece = pushes.argmax()
            if pushes[piece] > 0:
                top[row, rank, 0], top[row, rank, 1] = spans[piece, 0], spans[piece, 1]
                pushes[piece] = 0
    return top


@kernel
def _pieces(
    table: Glyphs, codes: Codes, evidence: Evidence, desks: Desks
) -> tuple[Spans, Floats, float]:
    """Each piece's span and push, and the push of the measures."""
    judgement, layout = judge(table, codes, evidence, desks)
    desk = desks[0]
    if judgement.stop - judgement.start != layout.used or judgement.start:
        layout = read_to_judge(table, codes[judgement.start : judgement.stop], evidence, desk)
    by_token, rest = _token_pushes(evidence, desk, layout)
    spans, pushes = np.empty((layout.pairs, 2), np.int64), np.zeros(layout.pairs)
    piece, first = -1, 0
    for token in range(layout.pairs):
        if not (token and _continues(desk, by_token, first, token)):
            piece, first = piece + 1, token
        start, stop = span_of(desk, first, token)
        spans[piece, 0], spans[piece, 1] = judgement.start + start, judgement.start + stop
        pushes[piece] += judgement.scale * by_token[token]
    return spans[: piece + 1], pushes[: piece + 1], judgement.scale * rest


@kernel
def _continues(desk: Desk, pushes: Floats, first: int, token: int) -> bool:
    """Whether a token belongs to the piece that `first` began."""
    before, start = desk.stops[token - 1] - 1, desk.starts[token]
    if desk.origins[before] == desk.origins[start]:
        return True  # one character, such as "…", made both
    return bool(
        kind_of(desk.glyphs[start - 1]) == kind_of(desk.glyphs[start]) == IDEOGRAPH
        and pushes[first] * pushes[token] > 0
        and token - first < LONGEST_PHRASE
    )


@kernel
def _token_pushes(evidence: Evidence, desk: Desk, layout: Layout) -> tuple[Floats, float]:
    """Share each feature's push among the tokens that it came from."""
    pushes, rest, tilt = np.zeros(layout.pairs), 0.0, tilt_of(evidence)
    middle = 0
    for slot in range(layout.end):
        push = push_of(evidence, desk.buckets[slot], tilt)
        if slot < layout.pairs:
            pushes[slot] += push
        elif slot < layout.opening:
            token = slot - layout.pairs
            pushes[max(token - 1, 0)] += push / 2
            pushes[token] += push / 2
        elif slot < layout.typed:
            pushes[slot - layout.opening] += push
        elif slot < layout.trigrams:
            pushes[desk.details[slot]] += push
        elif slot < layout.measures:
            while middle + 1 < layout.pairs and desk.starts[middle + 1] <= desk.details[slot] + 1:
                middle += 1
            pushes[middle] += push
        else:
            rest += push
    return pushes, rest
