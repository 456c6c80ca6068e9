"""From the values of records to messages and reports, or to the reason why they are neither."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from trainer.mail import mail_id, mail_text
from trainer.reports import Report
from worker import schemas
from worker.kafka.records import Records
from worker.reasons import Reason, Refusals
from worker.settings import Input

T = TypeVar("T")

MOST_VALUES_TO_MEND = 1_000_000
"""Mending JSON makes an object of each value in it, at 25 times the size of its bytes."""


class Messages(NamedTuple):
    """`texts` and `ids` leave out the refused rows."""

    texts: list[str]
    ids: list[Any]
    refusals: Refusals


class MessageDecoder:
    def __init__(self, settings: Input) -> None:
        self._settings = settings
        message = schemas.message_type(settings.text_field, settings.id_field, lenient=True)
        self._json = JsonDecoder(message)

    def decode(self, records: Records) -> Messages:
        values = records.values.tolist()
        refusals: Refusals = {}
        texts: list[Any]  # None marks a refused row until the end.
        if self._settings.format == "json":
            messages = self._json.decode(values, refusals)
            texts = _joined([_column(messages, path) for path in self._settings.text_field])
            ids = _column(messages, self._settings.id_field)
        elif self._settings.format == "email":
            texts = _each(mail_text, values)
            ids = _each(mail_id, values)
        else:
            texts = _each(partial(bytes.decode, errors="replace"), values)
            ids = [None] * len(values)

        if None in texts:
            for row in (row for row, text in enumerate(texts) if text is None):
                refusals.setdefault(row, _absence(records, values[row]))
            ids = [id_ for id_, text in zip(ids, texts, strict=True) if text is not None]
            texts = [text for text in texts if text is not None]
        return Messages(texts, ids, refusals)


def decode_reports(records: Records) -> tuple[list[Report], Refusals]:
    """Users' reports, whatever else their JSON claims."""
    values = records.values.tolist()
    refusals: Refusals = {}
    reports = []
    decoded = _REPORTS.decode(values, refusals)
    times = records.plausible_timestamps.tolist()
    for row, (sent, time) in enumerate(zip(decoded, times, strict=True)):
        if sent is None or not sent.text or sent.text.isspace():
            refusals.setdefault(row, _absence(records, values[row]))
        elif (label := _LABELS.get((sent.label or "").strip().lower())) is None:
            refusals[row] = "unknown_label"
        else:
            reporter = None if sent.reporter in (None, "") else str(sent.reporter)
            reports.append(Report(sent.text, label, reporter, time))
    return reports, refusals


class JsonDecoder(Generic[T]):
    """Reads JSON as real producers write it. Well-formed values pay nothing for that."""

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
                decoded.append(
                    None if value is None else self._retry(value, len(decoded), refusals)
                )
        return decoded

    def _retry(self, value: bytes, row: int, refusals: Refusals) -> T | None:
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


class _LooseReport(msgspec.Struct, gc=False):
    """A `schemas.Report` that may lack a field, so that its dead letter can say which."""

    text: str | None = None
    label: str | None = None
    reporter: str | int | None = None


_LENIENT = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)
_REPORTS = JsonDecoder(_LooseReport)
_LABELS: dict[str, Any] = {label: label for label in ("spam", "ham", "retract")}


def _holds_more_than(count: int, document: bytes) -> bool:
    """Outside strings, a comma or an opening bracket comes before each value."""
    if len(document) <= count:
        return False
    structure = _STRING.sub(b"", document, count=count)
    return sum(map(structure.count, b",[{")) > count


def _each(read: Callable[[bytes], object], values: list[bytes | None]) -> list[Any]:
    return [None if value is None else read(value) for value in values]


def _column(messages: list[Any], path: str) -> list[Any]:
    for name in path.split("."):
        messages = list(map(getattr, messages, repeat(schemas.attribute(name)), repeat(None)))
    return messages


def _joined(columns: list[list[str | None]]) -> list[Any]:
    if len(columns) == 1:
        return columns[0]
    rows = ([text for text in row if text is not None] for row in zip(*columns, strict=True))
    return ["\n".join(row) if row else None for row in rows]


def _absence(records: Records, value: bytes | None) -> Reason:
    if records.withheld:
        return "too_large"
    return "null_value" if value is None else "no_text"
