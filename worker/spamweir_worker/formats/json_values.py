"""Decodes JSON values in bulk, and repairs common faults. Valid JSON never takes the slow path."""

import json
import re
from contextlib import suppress
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np

from spamweir.compiled import kernel
from spamweir_worker.formats.reasons import Refusals
from spamweir_worker.kafka.codec.spans import Bytes, Column, Spans, copy_bytes

T = TypeVar("T")

MAX_VALUES_TO_REPAIR = 1_000_000
"""Repairing a document makes an object of each value in it, at 25 times the size of its bytes."""
MAX_LINE_BYTES = 64 << 10
"""A longer value is decoded by itself: as a line, it could hold millions of documents."""
OPENS, CLOSES, NEWLINE = b"{}\n"

_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class JsonValues(Generic[T]):
    def __init__(self, kind: type[T]) -> None:
        self._strict = msgspec.json.Decoder(kind)

    def decode(self, values: Spans, refusals: Refusals) -> list[T | None]:
        """An object for each value, or None if it is null or was added to `refusals`."""
        with suppress(ValueError, RecursionError):
            decoded: list[Any] = self._strict.decode_lines(_as_lines(values.column).data)
            if len(decoded) == len(values.lengths):  # They differ if `_as_lines` gave up.
                return decoded
        return self._one_by_one(values.tolist(), refusals)

    def _one_by_one(self, values: list[Any], refusals: Refusals) -> list[T | None]:
        strict = self._strict.decode
        decoded: list[T | None] = []
        for value in values:
            try:
                decoded.append(strict(value))
            except (ValueError, TypeError, RecursionError):
                decoded.append(
                    None if value is None else self._repair(value, len(decoded), refusals)
                )
        return decoded

    def _repair(self, value: bytes, row: int, refusals: Refusals) -> T | None:
        """Accept a byte-order mark, invalid bytes, lone surrogates, raw line breaks and NaN."""
        if _holds_more_than(MAX_VALUES_TO_REPAIR, value):
            refusals[row] = "too_large"
            return None
        try:
            document = _LENIENT.decode(value.decode("utf-8-sig", errors="replace"))
            return self._strict.decode(
                json.dumps(document, ensure_ascii=False).encode(errors="replace")
            )
        except msgspec.ValidationError:
            refusals[row] = "wrong_type"
        except ValueError:
            refusals[row] = "not_json"
        except RecursionError:
            refusals[row] = "too_deep"
        return None


@kernel
def _as_lines(values: Column) -> Bytes:
    """Each value on a line, or nothing unless each is short and in braces.

    No document can hold "}", a line break and "{" in a row, so none runs from one value into the
    next, and as many documents as values means one in each.
    """
    data, starts, lengths = values
    lines, at = np.empty(np.maximum(lengths, 0).sum() + len(lengths), np.uint8), 0
    for row in range(len(lengths)):
        start, length = starts[row], lengths[row]
        if (
            not 2 <= length <= MAX_LINE_BYTES
            or data[start] != OPENS
            or data[start + length - 1] != CLOSES
        ):
            return lines[:0]
        at = copy_bytes(data, start, length, lines, at) + 1
        lines[at - 1] = NEWLINE
    return lines


def _holds_more_than(count: int, document: bytes) -> bool:
    """Whether it has over `count` values, going by commas and opening brackets outside strings."""
    if len(document) <= count:
        return False
    structure = _STRING.sub(b"", document, count=count)
    return sum(map(structure.count, b",[{")) > count
