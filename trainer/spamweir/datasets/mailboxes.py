"""Files of raw mail: an mbox, or a single mail."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from spamweir.datasets.labels import label_of_file
from spamweir.datasets.table import ReadOptions, Table
from spamweir.mail import mail_id, mail_text

# What opens each mail of an mbox: "From " with a time or with nothing but a sender, then a header.
_FROM_LINE = (
    rb"From (?:\S[^\n]*\d:\d\d[^\n]*|(?:[^\s@]++@\S++|MAILER-DAEMON|-)? *\r?)\n(?=[!-9;-~]+:)"
)
_MAILBOX_START = re.compile(rb"\s*" + _FROM_LINE)
_MAILBOX_SEPARATOR = re.compile(rb"\n" + _FROM_LINE)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+){2,}+")
_MAIL_FIELD = re.compile(rb"(?im)^(?:from|received|message-id|mime-version|content-type):")


def is_mail(name: str, data: bytes) -> bool:
    """Whether the file has a mail suffix, or starts with an mbox separator or mail headers."""
    if PurePath(name).suffix.lower() in (".eml", ".mbox") or _MAILBOX_START.match(data):
        return True
    headers = _HEADER_BLOCK.match(data)
    return bool(headers and _MAIL_FIELD.search(headers[0]))


def read_mailbox(name: str, data: bytes, options: ReadOptions) -> Table:
    label = label_of_file(name, options) if options.labelled else ""
    mails = [(mail_text(raw), mail_id(raw)) for raw in split_mails(data)]
    options.note(f"{name}: mails: {len(mails):,}")
    texts, ids = [text for text, _ in mails], [identifier for _, identifier in mails]
    return Table(name, texts, [label] * len(texts), [*ids], lambda index: f"mail {index + 1:,}")


def split_mails(data: bytes) -> Iterator[bytes]:
    """Each mail of an mbox. Data that is not an mbox is yielded as one mail."""
    first = _MAILBOX_START.match(data)
    if not first:
        yield data
        return
    start = first.end()
    for separator in _MAILBOX_SEPARATOR.finditer(data, start):
        yield _ESCAPED_FROM.sub(b"\n", data[start : separator.start()])
        start = separator.end()
    yield _ESCAPED_FROM.sub(b"\n", data[start:])
