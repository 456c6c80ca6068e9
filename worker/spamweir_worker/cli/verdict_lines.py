"""Verdicts for the rows of a file, as JSON Lines with the worker's fields."""

import json
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import msgspec
import numpy as np

from spamweir import SpamFilter
from spamweir.messages import Messages
from spamweir_worker.formats.schemas import SCORE_DIGITS, RowVerdict

CHUNK = 5000
# Scoring runs without the GIL. With more threads than this, the rest of the work is the limit.
MAX_THREADS = 4


def verdict_lines(
    spam_filter: SpamFilter, messages: Messages, ids: Sequence[Any]
) -> Iterator[tuple[int, bytes]]:
    """Blocks of ASCII lines, one line for each message and in order, with each block's count."""

    def block(rows: slice) -> tuple[int, bytes]:
        classified = spam_filter.classify(messages[rows])
        names = [each.verdict for each in classified]
        scores = np.round([each.score for each in classified], SCORE_DIGITS).tolist()
        rules = [each.rule or msgspec.UNSET for each in classified]
        verdicts = list(map(RowVerdict, ids[rows], names, scores, rules))
        return len(verdicts), _encode(verdicts)

    _ = spam_filter.thresholds_  # Estimated once here, or every thread would copy the model for it.
    threads = min(os.cpu_count() or 1, MAX_THREADS)
    pending: deque[Future[tuple[int, bytes]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(messages), CHUNK):
            pending.append(pool.submit(block, slice(start, start + CHUNK)))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _encode(verdicts: list[RowVerdict]) -> bytes:
    """Encode as ASCII. Ids are users' text, and msgspec leaves some terminal controls unescaped."""
    with suppress(UnicodeEncodeError):
        lines = msgspec.json.Encoder().encode_lines(verdicts)
        if lines.isascii():
            return lines
    encode = json.JSONEncoder(separators=(",", ":")).encode
    return "".join(f"{encode(msgspec.to_builtins(each))}\n" for each in verdicts).encode()
