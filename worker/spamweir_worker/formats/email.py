"""`--format email`: each value is a raw mail. Reports are JSON, with the raw mail as their text."""

import os

from spamweir.mail import mail_id, mail_text
from spamweir.messages import Message
from spamweir_worker.formats.decoder import DecodedMessages, DecodedReports, Decoder
from spamweir_worker.formats.json import decode_json_reports
from spamweir_worker.kafka.codec.records import Records


class EmailDecoder(Decoder):
    def decode_messages(self, records: Records) -> DecodedMessages:
        mails = records.values.tolist()
        texts = [None if mail is None else mail_text(mail) for mail in mails]
        ids = [None if mail is None else mail_id(mail) for mail in mails]
        return DecodedMessages.from_columns(records, texts, ids, {})

    def decode_reports(self, records: Records) -> DecodedReports:
        return decode_json_reports(records, self.parse_reported)

    def parse_reported(self, text: str) -> Message:
        return Message(mail_text(text))

    def parse_input(self, given: str | bytes) -> Message:
        """An argument goes back to its bytes, because a mail names its own character sets."""
        return Message(mail_text(os.fsencode(given)))
