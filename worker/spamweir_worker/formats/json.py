"""`--format json`: each value is an object, with its text and id in the configured fields."""

from collections.abc import Callable
from itertools import repeat
from typing import Any

from spamweir.messages import Message
from spamweir_worker.config.settings import Input
from spamweir_worker.formats import schemas
from spamweir_worker.formats.decoder import DecodedMessages, DecodedReports, Decoder
from spamweir_worker.formats.json_values import JsonValues
from spamweir_worker.formats.reasons import Refusals
from spamweir_worker.formats.reports import validate_reports
from spamweir_worker.kafka.codec.records import Records

_REPORTS = JsonValues(schemas.LenientReport)


class JsonDecoder(Decoder):
    def __init__(self, settings: Input) -> None:
        self._text_paths, self._id_path = settings.text_field, settings.id_field
        self._values = JsonValues(
            schemas.message_type(self._text_paths, self._id_path, lenient=True)
        )

    def decode_messages(self, records: Records) -> DecodedMessages:
        refusals: Refusals = {}
        objects = self._values.decode(records.values, refusals)
        texts = _joined([_field_of_each(objects, path) for path in self._text_paths])
        ids = _field_of_each(objects, self._id_path)
        return DecodedMessages.from_columns(records, texts, ids, refusals)

    def decode_reports(self, records: Records) -> DecodedReports:
        return decode_json_reports(records, self.parse_reported)


def decode_json_reports(records: Records, parse: Callable[[str], Message]) -> DecodedReports:
    """Also serves the formats that have no fields. `parse` turns a report's text into a message."""
    refusals: Refusals = {}
    return validate_reports(records, _REPORTS.decode(records.values, refusals), refusals, parse)


def _field_of_each(objects: list[Any], path: str) -> list[Any]:
    for name in path.split("."):
        objects = list(map(getattr, objects, repeat(schemas.attribute(name)), repeat(None)))
    return objects


def _joined(columns: list[list[Any]]) -> list[Any]:
    if len(columns) == 1:
        return columns[0]
    rows = zip(*columns, strict=True)
    return [_joined_with_gaps(row) if None in row else "\n".join(row) for row in rows]


def _joined_with_gaps(fields: tuple[str | None, ...]) -> str | None:
    present = [field for field in fields if field is not None]
    return "\n".join(present) if present else None
