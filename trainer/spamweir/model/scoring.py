"""Scoring: a message is judged whole, and a long one also by its most spam-like part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamweir.compiled import borrowing, kernel
from spamweir.features.batches import Bounds, Rows, featurise
from spamweir.features.buffers import Desk, Desks, own_desks
from spamweir.features.hashing import bucket_for
from spamweir.features.tokens import NO_BUCKET, Layout, drop_repeats, lay_out
from spamweir.model.respacing import respace
from spamweir.model.table import HAM, Evidence, is_trained, odds_of, push_of, send_for, tilt_of
from spamweir.model.verdicts import NO_OPINION
from spamweir.text.folding import fold
from spamweir.text.glyphs import GLYPH_TABLE, Codes, Glyphs

Floats = NDArray[np.float64]

# Any long text has a stretch that looks a little like spam. So parts are sought only in a message
# with LONG times the features of the usual good one, and must reach PART_ODDS to decide.
LONG = 2.0
PART_ODDS = 2.75


class Judgement(NamedTuple):
    """The log-odds of spam, the code points that decided them, and the scale of their row."""

    odds: float
    start: int
    stop: int
    scale: float


@dataclass(frozen=True, eq=False)
class Scorer:
    """The model at one moment. It never changes, so any thread may use it."""

    evidence: Evidence

    @property
    def trained(self) -> bool:
        """Whether it has learned enough of both classes. Until then every score is 0.5."""
        return is_trained(self.evidence)

    def score(self, texts: Sequence[str]) -> Floats:
        """The probability that each text is spam. Time is linear in the texts' length."""
        return score_rows(self.evidence, featurise(texts))


def score_rows(evidence: Evidence, rows: Rows) -> Floats:
    return _score_rows(GLYPH_TABLE, rows.codes, rows.bounds, evidence, own_desks())


@kernel
def _score_rows(
    table: Glyphs, codes: Codes, bounds: Bounds, evidence: Evidence, desks: Desks
) -> Floats:
    scores = np.empty(len(bounds) - 1)
    for row in range(len(scores)):
        judgement, _ = judge(table, codes[bounds[row] : bounds[row + 1]], evidence, desks)
        scores[row] = score_of(judgement, evidence)
    return scores


@kernel
def score_of(judgement: Judgement, evidence: Evidence) -> float:
    return float(1 / (1 + np.exp(-judgement.odds))) if is_trained(evidence) else NO_OPINION


@borrowing
def judge(
    table: Glyphs, codes: Codes, evidence: Evidence, desks: Desks
) -> tuple[Judgement, Layout]:
    """Judge one message. Its first section is left on the first desk, in the layout returned."""
    layout = read_to_judge(table, codes, evidence, desks[0])
    odds, scale, features = odds_of(evidence, desks[0], layout)
    judgement = Judgement(odds, 0, layout.used, scale)
    if odds < PART_ODDS and is_trained(evidence):
        is_long = features >= LONG * _usual_features(evidence) or layout.used < len(codes)
        if is_long:
            judgement = _by_parts(table, codes, evidence, desks, layout, judgement)
    return judgement, layout


@borrowing
def read_to_judge(table: Glyphs, codes: Codes, evidence: Evidence, desk: Desk) -> Layout:
    """Like `tokens.read`, with the words of spaced-out text told apart."""
    size, used = fold(table, codes, desk)
    layout = lay_out(desk, size, used)
    if desk.had_gaps:
        layout = respace(evidence, desk, layout)
    send_for(evidence, desk, layout)
    drop_repeats(desk, layout)
    return layout


@kernel
def _usual_features(evidence: Evidence) -> float:
    return float(evidence.class_masses[HAM] / evidence.class_weights[HAM])


@borrowing
def _by_parts(
    table: Glyphs, codes: Codes, evidence: Evidence, desks: Desks, section: Layout, whole: Judgement
) -> Judgement:
    """Judge the worst stretch of each section as a message by itself, until one is spam."""
    desk, spare = desks[0], desks[1]
    offset = 0
    while True:
        push, start, stop = _worst_stretch(evidence, desk, section)
        # A few bad words are no message: it must push as hard as a spam of the usual size.
        if push > np.sqrt(_usual_features(evidence)):
            start, stop = offset + start, offset + stop
            part = read_to_judge(table, codes[start:stop], evidence, spare)
            odds, scale, _ = odds_of(evidence, spare, part)
            if odds >= PART_ODDS:
                return Judgement(odds, start, stop, scale)
        offset += section.used
        if offset == len(codes):
            return whole
        desk, section = spare, read_to_judge(table, codes[offset:], evidence, spare)


@kernel
def _worst_stretch(evidence: Evidence, desk: Desk, layout: Layout) -> tuple[float, int, int]:
    """The run of tokens that pushes hardest to spam (Kadane's algorithm), in code points."""
    tilt = tilt_of(evidence)
    most = push = 0.0
    first = last = since = 0
    for token in range(layout.pairs):
        since = since if push > 0 else token
        push = max(push, 0.0) + _token_push(evidence, desk, layout, token, tilt)
        if push > most:
            most, first, last = push, since, token
    start, stop = span_of(desk, first, last) if most else (0, 0)
    return most, start, stop


@kernel
def _token_push(evidence: Evidence, desk: Desk, layout: Layout, token: int, tilt: float) -> float:
    bucket = bucket_for(desk.words[token], desk.stops[token] - desk.starts[token])
    word = push_of(evidence, bucket, tilt)
    if desk.buckets[token] == NO_BUCKET:
        # A repeat may only count against, or a stretch could run on through padding said twice.
        word = min(word, 0.0)
    return word + push_of(evidence, desk.buckets[layout.pairs + token], tilt)


@kernel
def span_of(desk: Desk, first: int, last: int) -> tuple[int, int]:
    """Where these tokens start and stop among the code points that were read."""
    return desk.origins[desk.starts[first]], desk.origins[desk.stops[last] - 1] + 1
