"""Why a message got its score: the pieces of its text, and what each one added."""

import msgspec
import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import kernel
from spamweir.features.batches import Bounds, TextBatch
from spamweir.features.buffers import BufferPair, thread_buffers
from spamweir.features.sources import source_of
from spamweir.features.tokens import TRIGRAM_MARK, FeatureSlots
from spamweir.messages import Message, Messages, MessagesLike
from spamweir.model.reordering import likeliest_order
from spamweir.model.scoring import Floats, Scorer, extract_for_scoring, judge, span_of
from spamweir.model.table import ScoringTable, contribution_of, normaliser_of
from spamweir.model.verdicts import NO_OPINION
from spamweir.text.buffers import ScratchBuffers
from spamweir.text.direction import Places, has_override
from spamweir.text.glyphs import GLYPH_TABLE, IDEOGRAPH, Codes, Glyphs, code_points, kind_of

PRIOR = 0.0  # the model starts every message at even odds
LONGEST_PHRASE = 4  # of ideographs, which say little one by one

Spans = NDArray[np.int64]


class Piece(msgspec.Struct, frozen=True):
    """The text from `start` to `stop`, and what it adds to the log-odds of spam."""

    text: str
    start: int
    stop: int
    contribution: float = msgspec.field(name="push")  # its name in `explain --json`


class Explanation(msgspec.Struct, frozen=True):
    """`prior`, `rest` and the pieces' contributions add up to the log-odds of `score`.

    `rest` comes from the message's length and make-up. If a part of a long message decided its
    score, the pieces are those of that part.
    """

    score: float
    prior: float
    pieces: list[Piece]
    rest: float


def explain(scorer: Scorer, message: Message) -> Explanation:
    """The pieces are in the order of the text. Those that changed nothing are left out."""
    if not scorer.trained:
        return Explanation(NO_OPINION, PRIOR, [], 0.0)
    text, codes = message.text, code_points(message.text)
    if has_override(text):
        order = likeliest_order(scorer.table, codes)
        codes = codes[order]
    spans, contributions, rest = _pieces(GLYPH_TABLE, codes, scorer.table, thread_buffers())
    if has_override(text):
        spans, contributions = _as_typed(spans, contributions, order)
    pieces = [
        Piece(text[start:stop], start, stop, contribution)
        for (start, stop), contribution in zip(spans.tolist(), contributions.tolist(), strict=True)
        if contribution
    ]
    return Explanation(float(scorer.score([message])[0]), PRIOR, pieces, rest)


def top_reasons(scorer: Scorer, messages: MessagesLike, limit: int = 3) -> list[list[str]]:
    """For each message, the pieces that add most to its score, the largest first."""
    messages = Messages.of(messages)
    if not scorer.trained:
        return [[] for _ in messages]
    batch = TextBatch.of(messages)
    top = _top_spans(GLYPH_TABLE, batch.codes, batch.bounds, scorer.table, thread_buffers(), limit)
    reasons = [
        [text[start:stop] for start, stop in spans if stop]
        for text, spans in zip(messages.texts, top.tolist(), strict=True)
    ]
    for row in batch.overridden:
        ranked = sorted(explain(scorer, messages[row]).pieces, key=lambda it: -it.contribution)
        reasons[row] = [piece.text for piece in ranked[:limit] if piece.contribution > 0]
    return reasons


def _as_typed(spans: Spans, contributions: Floats, order: Places) -> tuple[Spans, Floats]:
    """From spans in display order to those of the text. Any that overlap there become one."""
    typed = [(order[start:stop].min(), order[start:stop].max() + 1) for start, stop in spans]
    merged: list[list[int]] = []
    sums: list[float] = []
    for (start, stop), contribution in sorted(zip(typed, contributions.tolist(), strict=True)):
        if merged and start < merged[-1][1]:
            merged[-1][1] = max(merged[-1][1], stop)
            sums[-1] += contribution
        else:
            merged.append([start, stop])
            sums.append(contribution)
    return np.array(merged, np.int64), np.array(sums)


@kernel
def _top_spans(
    glyph_table: Glyphs,
    codes: Codes,
    bounds: Bounds,
    table: ScoringTable,
    scratch: BufferPair,
    limit: int,
) -> Spans:
    top = np.zeros((len(bounds) - 1, limit, 2), np.int64)
    for row in range(len(top)):
        spans, contributions, _ = _pieces(
            glyph_table, codes[bounds[row] : bounds[row + 1]], table, scratch
        )
        for rank in range(min(limit, len(contributions))):
            piece = contributions.argmax()
            if contributions[piece] > 0:
                top[row, rank, 0], top[row, rank, 1] = spans[piece, 0], spans[piece, 1]
                contributions[piece] = 0
    return top


@kernel
def _pieces(
    glyph_table: Glyphs, codes: Codes, table: ScoringTable, scratch: BufferPair
) -> tuple[Spans, Floats, float]:
    """Each piece's span and contribution, and what the message's shape adds."""
    judgement, slots = judge(glyph_table, codes, table, scratch)
    buffers = scratch[0]
    if judgement.stop - judgement.start != slots.used or judgement.start:
        slots = extract_for_scoring(
            glyph_table, codes[judgement.start : judgement.stop], table, buffers
        )
    by_token = _token_contributions(table, buffers, slots)
    spans, contributions = np.empty((slots.pairs, 2), np.int64), np.zeros(slots.pairs)
    piece, first = -1, 0
    for token in range(slots.pairs):
        if not (token and _continues(buffers, by_token, first, token)):
            piece, first = piece + 1, token
        start, stop = span_of(buffers, first, token)
        spans[piece, 0], spans[piece, 1] = judgement.start + start, judgement.start + stop
        contributions[piece] += judgement.odds.scale * by_token[token]
    return (
        spans[: piece + 1],
        contributions[: piece + 1],
        judgement.odds.log_odds - contributions.sum(),
    )


@kernel
def _continues(buffers: ScratchBuffers, contributions: Floats, first: int, token: int) -> bool:
    """Whether a token belongs to the piece that `first` began."""
    before, start = buffers.stops[token - 1] - 1, buffers.starts[token]
    if buffers.origins[before] == buffers.origins[start]:
        return True  # one character, such as "…", made both
    return bool(
        kind_of(buffers.glyphs[start - 1]) == kind_of(buffers.glyphs[start]) == IDEOGRAPH
        and contributions[first] * contributions[token] > 0
        and token - first < LONGEST_PHRASE
    )


@kernel
def _token_contributions(
    table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots
) -> Floats:
    """Share each feature's contribution among the tokens that it came from."""
    contributions, normaliser = np.zeros(slots.pairs), normaliser_of(table)
    tokens = _token_at_each_place(buffers, slots)
    for slot in range(slots.measures):
        contribution = contribution_of(table, buffers.buckets[slot], normaliser)
        start, stop, mark, _ = source_of(buffers, slots, slot)
        if mark == TRIGRAM_MARK:  # It goes to the token at its middle.
            start, stop = start + 1, stop - 1
        contributions[tokens[start]] += contribution / 2
        contributions[tokens[stop - 1]] += contribution / 2
    return contributions


@kernel
def _token_at_each_place(buffers: ScratchBuffers, slots: FeatureSlots) -> NDArray[np.int64]:
    """A space counts with the token before it."""
    tokens = np.zeros(buffers.stops[slots.pairs - 1] + 1 if slots.pairs else 0, np.int64)
    for token in range(1, slots.pairs):
        tokens[buffers.starts[token]] = 1
    return np.cumsum(tokens)
