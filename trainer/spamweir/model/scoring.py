"""Scoring: a message is judged whole, and a long one also by its most spam-like part."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import borrowing, inlined, kernel
from spamweir.features.batches import Bounds, TextBatch
from spamweir.features.buffers import BufferPair, thread_buffers
from spamweir.features.hashing import bucket_for
from spamweir.features.tokens import NO_BUCKET, FeatureSlots, drop_repeats, list_features
from spamweir.messages import PAGE_BREAK, MessagesLike
from spamweir.model.rejoining import may_be_split, rejoin
from spamweir.model.reordering import likeliest_order
from spamweir.model.respacing import respace
from spamweir.model.table import (
    HAM,
    RowOdds,
    ScoringTable,
    contribution_of,
    count_words,
    is_trained,
    normaliser_of,
    prefetch_features,
    usual_features,
    weigh_row,
)
from spamweir.model.verdicts import NO_OPINION
from spamweir.text.buffers import ScratchBuffers
from spamweir.text.folding import fold
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs, code_points

Floats = NDArray[np.float64]

# Any long text has a stretch that looks a little like spam. So parts are sought only in a message
# with LONG_RATIO times the features of the usual good one, and must reach PART_LOG_ODDS to decide.
LONG_RATIO = 2.0
PART_LOG_ODDS = 2.75
# A mail of the usual size has room for a spam and its padding too. There, a part must be clearer.
ROOMY_TOKENS = 200
CLEAR_LOG_ODDS = 4.0
# A page is not picked for looking like spam, so less will do. A mere doubt about one is no verdict.
PAGE_LOG_ODDS = 1.5
BRIEF_PAGE = 0.25  # of the usual features

_PAGE_BREAK = ord(PAGE_BREAK)


class Judgement(NamedTuple):
    """A message's `RowOdds`, and the code points of the part that they come from."""

    odds: RowOdds
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores with a model's table. Any thread may use it, while nothing is learned into that."""

    table: ScoringTable

    @property
    def trained(self) -> bool:
        """Whether it has learned enough of both classes. Until then every score is 0.5."""
        return is_trained(self.table)

    def score(self, messages: MessagesLike) -> Floats:
        """The probability that each message is spam. Time is linear in their length."""
        return self.score_batch(TextBatch.of(messages))

    def score_batch(self, batch: TextBatch) -> Floats:
        """Like `score`, and holds the GIL only to start."""
        codes = batch.codes.copy() if batch.overridden else batch.codes
        for row, text in batch.overridden.items():
            typed, (start, stop) = code_points(text), batch.bounds[row : row + 2]
            codes[start:stop] = typed[likeliest_order(self.table, typed)]
        scores = np.empty(len(batch))
        _score_rows(GLYPH_TABLE, codes, batch.bounds, self.table, thread_buffers(), scores)
        return scores


@borrowing
def _score_rows(
    glyph_table: Glyphs,
    codes: Codes,
    bounds: Bounds,
    table: ScoringTable,
    scratch: BufferPair,
    scores: Floats,
) -> None:
    for row in range(len(scores)):
        judgement, _ = judge(glyph_table, codes[bounds[row] : bounds[row + 1]], table, scratch)
        scores[row] = score_of(judgement, table)


@kernel
def score_of(judgement: Judgement, table: ScoringTable) -> float:
    return float(1 / (1 + np.exp(-judgement.odds.log_odds))) if is_trained(table) else NO_OPINION


@borrowing
def judge(
    glyph_table: Glyphs, codes: Codes, table: ScoringTable, scratch: BufferPair
) -> tuple[Judgement, FeatureSlots]:
    """Judge one message. The features of its first section stay in `scratch[0]`."""
    slots = extract_for_scoring(glyph_table, codes, table, scratch[0])
    odds = weigh_row(table, scratch[0], slots)
    judgement = Judgement(odds, 0, slots.used)
    if odds.log_odds < PART_LOG_ODDS and is_trained(table):
        is_long = odds.features >= LONG_RATIO * _usual_ham_features(table) or slots.used < len(
            codes
        )
        if is_long or slots.pairs >= ROOMY_TOKENS:
            part = _by_parts(glyph_table, codes, table, scratch, slots, judgement)
            judgement = part if is_long or part.odds.log_odds >= CLEAR_LOG_ODDS else judgement
    if is_trained(table) and _has_pages(codes):
        judgement = _by_pages(glyph_table, codes, table, scratch[1], judgement)
    return judgement, slots


@borrowing
def extract_for_scoring(
    glyph_table: Glyphs, codes: Codes, table: ScoringTable, buffers: ScratchBuffers
) -> FeatureSlots:
    """Like `extract_features`, with the words of spaced-out or split text found again."""
    size, used = fold(glyph_table, codes, buffers)
    slots = list_features(buffers, size, used)
    if buffers.had_gaps:
        slots = respace(table, buffers, slots)
    prefetch_features(table, buffers, slots)
    drop_repeats(buffers, slots)
    words, fragments = count_words(table, buffers, slots)
    if may_be_split(words, fragments):
        slots = rejoin(table, buffers, slots)
        count_words(table, buffers, slots)
    return slots


@kernel
def _usual_ham_features(table: ScoringTable) -> float:
    return float(table.class_totals[HAM] / table.class_weights[HAM])


@inlined
def _has_pages(codes: Codes) -> bool:
    found = False
    for place in range(len(codes)):  # With an index and no early exit, this vectorises.
        found |= codes[place] == _PAGE_BREAK
    return found


@borrowing
def _by_pages(
    glyph_table: Glyphs, codes: Codes, table: ScoringTable, spare: ScratchBuffers, worst: Judgement
) -> Judgement:
    """Judge each page by itself, so that a harmless one excuses no other."""
    start = 0
    for stop in range(len(codes) + 1):
        if stop == len(codes) or codes[stop] == _PAGE_BREAK:
            page = extract_for_scoring(glyph_table, codes[start:stop], table, spare)
            odds = weigh_row(table, spare, page)
            # One line, such as an attached receipt, must be as clear as a part to block its mail.
            is_brief = odds.features < BRIEF_PAGE * usual_features(table)
            least = PART_LOG_ODDS if is_brief else PAGE_LOG_ODDS
            if odds.log_odds > max(worst.odds.log_odds, least):
                worst = Judgement(odds, start, start + page.used)
            start = stop + 1
    return worst


@borrowing
def _by_parts(
    glyph_table: Glyphs,
    codes: Codes,
    table: ScoringTable,
    scratch: BufferPair,
    section: FeatureSlots,
    whole: Judgement,
) -> Judgement:
    """Judge the worst stretch of each section as a message by itself, until one is spam."""
    buffers, spare = scratch[0], scratch[1]
    offset = 0
    while True:
        contribution, start, stop = _worst_stretch(table, buffers, section)
        # A few bad words are no message: they must add as much as a spam of the usual size.
        if contribution > np.sqrt(_usual_ham_features(table)):
            start, stop = offset + start, offset + stop
            part = extract_for_scoring(glyph_table, codes[start:stop], table, spare)
            odds = weigh_row(table, spare, part)
            if odds.log_odds >= PART_LOG_ODDS:
                return Judgement(odds, start, stop)
        offset += section.used
        if offset == len(codes):
            return whole
        buffers, section = spare, extract_for_scoring(glyph_table, codes[offset:], table, spare)


@kernel
def _worst_stretch(
    table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots
) -> tuple[float, int, int]:
    """The run of tokens that adds most to the log-odds (Kadane's algorithm), in code points."""
    normaliser = normaliser_of(table)
    most = contribution = 0.0
    first = last = since = 0
    for token in range(slots.pairs):
        since = since if contribution > 0 else token
        contribution = max(contribution, 0.0) + _token_contribution(
            table, buffers, slots, token, normaliser
        )
        if contribution > most:
            most, first, last = contribution, since, token
    start, stop = span_of(buffers, first, last) if most else (0, 0)
    return most, start, stop


@kernel
def _token_contribution(
    table: ScoringTable, buffers: ScratchBuffers, slots: FeatureSlots, token: int, normaliser: float
) -> float:
    bucket = bucket_for(buffers.words[token], buffers.stops[token] - buffers.starts[token])
    word = contribution_of(table, bucket, normaliser)
    if buffers.buckets[token] == NO_BUCKET:
        # A repeat may only count against, or a stretch could run on through padding said twice.
        word = min(word, 0.0)
    return word + contribution_of(table, buffers.buckets[slots.pairs + token], normaliser)


@kernel
def span_of(buffers: ScratchBuffers, first: int, last: int) -> tuple[int, int]:
    """Where these tokens start and stop among the code points that were read."""
    return buffers.origins[buffers.starts[first]], buffers.origins[buffers.stops[last] - 1] + 1
