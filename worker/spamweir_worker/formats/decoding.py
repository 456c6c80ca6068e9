"""From the values of records to messages and reports, or to the reason why they are neither."""

from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import Any, NamedTuple, get_args

import msgspec

from spamweir.mail import mail_id, mail_text
from spamweir.messages import Message
from spamweir.reports import Report, ReportLabel
from spamweir_worker.config.settings import Input
from spamweir_worker.formats import schemas
from spamweir_worker.formats.json_values import JsonDecoder
from spamweir_worker.formats.reasons import Reason, Refusals
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import NULL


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
        refusals: Refusals = {}
        texts: list[Any]  # None marks a refused row until the end.
        if self._settings.format == "json":
            messages = self._json.decode(records.values, refusals)
            texts = _joined([_field_of_each(messages, path) for path in self._settings.text_field])
            ids = _field_of_each(messages, self._settings.id_field)
        elif self._settings.format == "email":
            values = records.values.tolist()
            texts = _read_each(mail_text, values)
            ids = _read_each(mail_id, values)
        else:
            texts = _read_each(partial(bytes.decode, errors="replace"), records.values.tolist())
            ids = [None] * len(records)

        if None in texts:
            for row in (row for row, text in enumerate(texts) if text is None):
                refusals.setdefault(row, _why_no_text(records, row))
            ids = [id_ for id_, text in zip(ids, texts, strict=True) if text is not None]
            texts = [text for text in texts if text is not None]
        return Messages(texts, ids, refusals)


class _LooseReport(msgspec.Struct, gc=False):
    """A `schemas.Report` that may lack a field, so that its dead letter can say which."""

    text: str | None = None
    label: str | None = None
    reporter: str | int | None = None


_REPORTS = JsonDecoder(_LooseReport)
_LABELS: dict[str, ReportLabel] = {label: label for label in get_args(ReportLabel)}


def decode_reports(records: Records) -> tuple[list[Report], Refusals]:
    """Users' reports, whatever else their JSON claims."""
    refusals: Refusals = {}
    reports = []
    decoded = _REPORTS.decode(records.values, refusals)
    times = records.plausible_timestamps.tolist()
    for row, (sent, time) in enumerate(zip(decoded, times, strict=True)):
        if sent is None or not sent.text or sent.text.isspace():
            refusals.setdefault(row, _why_no_text(records, row))
        elif (label := _LABELS.get((sent.label or "").strip().lower())) is None:
            refusals[row] = "unknown_label"
        else:
            reporter = None if sent.reporter in (None, "") else str(sent.reporter)
            reports.append(Report(Message(sent.text), label, reporter, time))
    return reports, refusals


def _read_each(read: Callable[[bytes], object], values: list[bytes | None]) -> list[Any]:
    return [None if value is None else read(value) for value in values]


def _field_of_each(messages: list[Any], path: str) -> list[Any]:
    for name in path.split("."):
        messages = list(map(getattr, messages, repeat(schemas.attribute(name)), repeat(None)))
    return messages


def _joined(columns: list[list[Any]]) -> list[Any]:
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    return [_joined_with_gaps(row) if None in row else "\n".join(row) for row in rows]


def _joined_with_gaps(fields: tuple[str | None, ...]) -> str | None:
    present = [field for field in fields if field is not None]
    return "\n".join(present) if present else None


def _why_no_text(records: Records, row: int) -> Reason:
    if records.over_limit:
        return "too_large"
    return "null_value" if records.values.lengths[row] == NULL else "no_text"
