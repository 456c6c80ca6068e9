"""Raw mail: an mbox, a single mail, or the cells of a table."""

import re
from pathlib import Path

from spamweir.datasets.labels import label_of_file
from spamweir.datasets.table import SAMPLE_ROWS, TABLE_SUFFIXES, ReadOptions, Row, Table, suffix_of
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


def is_in_maildir(path: Path) -> bool:
    return bool(re.fullmatch(r"cur/.*|new/\d{9,}\..*", f"{path.parent.name}/{path.name}"))


def holds_mail(path: Path, data: bytes, options: ReadOptions) -> bool:
    if suffix_of(path) in TABLE_SUFFIXES:
        return False
    if options.format:  # Even then, JSON and a TREC index are not mail but lead to it.
        return options.format == "email" and not data.startswith((b"{", b"spam ", b"ham "))
    return suffix_of(path) in (".eml", ".mbox") or is_in_maildir(path) or _is_mail(data)


def read_mailbox(path: Path, data: bytes, options: ReadOptions) -> Table:
    label = label_of_file(path, options) if options.labelled else ""
    texts, ids = zip(*((mail_text(raw), mail_id(raw)) for raw in split_mails(data)), strict=True)
    options.note(f"{path}: mails: {len(texts):,}")
    return Table(str(path), [*texts], [label] * len(texts), ids, lambda at: f"mail {at + 1:,}")


def split_mails(data: bytes) -> list[bytes]:
    """Each mail of an mbox. Data that is not an mbox is one mail."""
    if not (first := _MAILBOX_START.match(data)):
        return [data]
    mails = _MAILBOX_SEPARATOR.split(memoryview(data)[first.end() :])
    return [_ESCAPED_FROM.sub(b"\n", mail) for mail in mails]


def join_texts(name: str, subjects: list[Row], bodies: Row, options: ReadOptions) -> list[str]:
    """One text from each row's cells, as a mail's is its subject and body. The body may be mail."""
    sample = [_is_mail(cell.encode(errors="replace")) for cell in bodies[:SAMPLE_ROWS] if cell]
    if options.format == "email" or (not options.format and 2 * sum(sample) > len(sample)):
        options.note(f"{name}: the texts are read as raw mail, as by --format email")
        bodies = list(map(mail_text, bodies))
    rows = zip(subjects, bodies, strict=False)  # `subjects` is empty if the text is one column.
    return ["\n".join(filter(None, [*cells, body])) for cells, body in rows] or bodies


def _is_mail(data: bytes) -> bool:
    headers = _HEADER_BLOCK.match(data)
    return bool(_MAILBOX_START.match(data) or (headers and _MAIL_FIELD.search(headers[0])))
