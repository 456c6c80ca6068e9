"""`--format text`: each value is the text itself, in UTF-8, with no id. Reports are JSON."""

from spamweir_worker.formats.decoder import DecodedMessages, DecodedReports, Decoder
from spamweir_worker.formats.json import decode_json_reports
from spamweir_worker.kafka.codec.records import Records


class TextDecoder(Decoder):
    def decode_messages(self, records: Records) -> DecodedMessages:
        values = records.values.tolist()
        texts = [None if value is None else value.decode(errors="replace") for value in values]
        return DecodedMessages.from_columns(records, texts, [None] * len(records), {})

    def decode_reports(self, records: Records) -> DecodedReports:
        return decode_json_reports(records, self.parse_reported)
