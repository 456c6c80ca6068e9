"""Verdicts for the rows of a file, as JSON Lines with the worker's fields."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import msgspec

from spamweir.model.scoring import Scorer
from spamweir.model.verdicts import VERDICTS, Thresholds

CHUNK = 5000
SCORE_DECIMALS = 4
# Scoring runs without the GIL. With more threads than this, the rest of the work is the limit.
MOST_THREADS = 4


class _Verdict(msgspec.Struct, gc=False):
    id: object
    verdict: str
    score: float


def verdict_lines(
    scorer: Scorer, thresholds: Thresholds, texts: Sequence[str], ids: Sequence[object]
) -> Iterator[tuple[int, bytes]]:
    """Blocks of ASCII lines, one line for each text and in order, with each block's count."""

    def block(rows: slice) -> tuple[int, bytes]:
        scores = scorer.score(texts[rows])
        names = map(VERDICTS.__getitem__, thresholds.verdicts(scores).tolist())
        verdicts = list(map(_Verdict, ids[rows], names, scores.round(SCORE_DECIMALS).tolist()))
        return len(verdicts), _encode(verdicts)

    threads = min(os.cpu_count() or 1, MOST_THREADS)
    pending: deque[Future[tuple[int, bytes]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(texts), CHUNK):
            pending.append(pool.submit(block, slice(start, start + CHUNK)))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _encode(verdicts: list[_Verdict]) -> bytes:
    """Ids are users' text, and msgspec does not escape all that a terminal would act on."""
    with suppress(UnicodeEncodeError):
        lines = msgspec.json.Encoder().encode_lines(verdicts)
        if lines.isascii():
            return lines
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return "".join(f"{encode(msgspec.structs.asdict(each))}\n" for each in verdicts).encode()
