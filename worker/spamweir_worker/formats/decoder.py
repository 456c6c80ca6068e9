"""What every format implements, and what it returns."""

from typing import Any, NamedTuple, Protocol, Self

from spamweir.messages import Message, Messages
from spamweir.reports import Report
from spamweir_worker.formats.reasons import Reason, Refusals
from spamweir_worker.kafka.codec.records import Records
from spamweir_worker.kafka.codec.spans import NULL


class DecodedMessages(NamedTuple):
    """`messages` and `ids` leave out the refused rows."""

    messages: Messages
    ids: list[Any]
    refusals: Refusals

    @classmethod
    def from_columns(
        cls, records: Records, texts: list[Any], ids: list[Any], refusals: Refusals
    ) -> Self:
        """Takes a text and an id for each record, and refuses those whose text is None."""
        if None in texts:
            for row in (row for row, text in enumerate(texts) if text is None):
                refusals.setdefault(row, missing_text_reason(records, row))
            ids = [id_ for id_, text in zip(ids, texts, strict=True) if text is not None]
            texts = [text for text in texts if text is not None]
        return cls(Messages(texts), ids, refusals)


class DecodedReports(NamedTuple):
    """`reports` leaves out the refused rows."""

    reports: list[Report]
    refusals: Refusals


class Decoder(Protocol):
    """Reads one format. Subclass it to inherit the two `parse` methods, which suit plain text.

    The `decode` methods never raise for a bad value: they refuse its row, and read the others.
    """

    def decode_messages(self, records: Records) -> DecodedMessages:
        """Read records of the input topic. This is the hot path, so work in columns."""

    def decode_reports(self, records: Records) -> DecodedReports:
        """Read records of the feedback topic."""

    def parse_reported(self, text: str) -> Message:
        """The message that a user's or the operator's report means by its text."""
        return Message(text)

    def parse_input(self, given: str | bytes) -> Message:
        """The message that a command got as an argument (str) or on standard input (bytes)."""
        from spamweir.charsets import TextFile

        if isinstance(given, bytes):
            return Message(TextFile.detect("standard input", given).message())
        return Message(given)


def missing_text_reason(records: Records, row: int) -> Reason:
    if records.unread:
        return records.unread.reason
    return "null_value" if records.values.lengths[row] == NULL else "no_text"
