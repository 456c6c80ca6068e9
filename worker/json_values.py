"""JSON as real producers write it. Well-formed values pay nothing for the forgiveness."""

import json
import re
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import msgspec

from worker.reasons import Refusals

T = TypeVar("T")

MOST_VALUES_TO_MEND = 1_000_000
"""Mending JSON makes an object of each value in it, at 25 times the size of its bytes."""

_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class JsonDecoder(Generic[T]):
    def __init__(self, kind: type[T]) -> None:
        self._strict = msgspec.json.Decoder(kind).decode

    def decode(self, values: Sequence[Any], refusals: Refusals) -> list[T | None]:
        """None stands for a null value, and for one that is added to `refusals`."""
        strict = self._strict
        decoded: list[T | None] = []
        for value in values:
            try:
                decoded.append(strict(value))
            except (ValueError, TypeError, RecursionError):
                decoded.append(None if value is None else self._mend(value, len(decoded), refusals))
        return decoded

    def _mend(self, value: bytes, row: int, refusals: Refusals) -> T | None:
        """Forgive a byte-order mark, invalid bytes, lone surrogates, raw line breaks and NaN."""
        if _holds_more_than(MOST_VALUES_TO_MEND, value):
            refusals[row] = "too_large"
            return None
        try:
            document = _LENIENT.decode(value.decode("utf-8-sig", errors="replace"))
            return self._strict(json.dumps(document, ensure_ascii=False).encode(errors="replace"))
        except msgspec.ValidationError:
            refusals[row] = "wrong_type"
        except ValueError:
            refusals[row] = "not_json"
        except RecursionError:
            refusals[row] = "too_deep"
        return None


def _holds_more_than(count: int, document: bytes) -> bool:
    """Outside strings, a comma or an opening bracket comes before each value."""
    if len(document) <= count:
        return False
    structure = _STRING.sub(b"", document, count=count)
    return sum(map(structure.count, b",[{")) > count
