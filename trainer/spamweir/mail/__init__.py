"""Raw RFC 5322 mail reduced to the text that the model reads.

Nothing here raises on broken mail, and cost is linear in its size. The standard library's parser
is not used because it walks attachments line by line and has no limit on nesting.
"""

from spamweir.mail.encodings import decode_text, decode_transfer, decode_words
from spamweir.mail.headers import read_fields
from spamweir.mail.html import html_text
from spamweir.mail.parts import mail_parts

__all__ = ["MAX_MAIL_BYTES", "MAX_TEXT_BYTES", "mail_id", "mail_text"]

MAX_MAIL_BYTES = 50_000_000
MAX_TEXT_BYTES = 2_000_000


def mail_text(mail: bytes | str) -> str:
    """The subject, each text part, and the names of attachments, joined by line breaks.

    Whatever lies past a limit is left unread, and the rest is returned. A mail that comes as a
    string has been decoded already, apart from what is in a transfer encoding.
    """
    raw = _readable(mail.encode(errors="replace") if isinstance(mail, str) else mail)
    pieces = []
    bytes_left = MAX_TEXT_BYTES
    for part in mail_parts(raw):
        content = part.content
        pieces += [decode_words(part.subject), content.file_name]
        if part.is_text:
            # A part gets at most half of what is left, or padding would hide later parts.
            written = raw[part.start : min(part.end, part.start + bytes_left // 2)]
            body = decode_transfer(written, content.transfer_encoding)
            bytes_left -= len(body)
            was_decoded = isinstance(mail, str) and body == written and not body.isascii()
            text = decode_text(body, "utf-8" if was_decoded else content.codec)
            pieces.append(html_text(text) if content.media_type == "text/html" else text)
    text = "\n".join(filter(None, map(str.strip, pieces)))
    # Looking for one character is far quicker than looking for two.
    return text.replace("\r\n", "\n") if "\r" in text else text


def mail_id(raw: bytes) -> str | None:
    """The Message-ID as it is written, angle brackets included. Only the headers are read."""
    raw = _readable(raw)
    fields, _ = read_fields(raw, 0, len(raw))
    return fields.get(b"message-id", b"").decode(errors="replace") or None


def _readable(raw: bytes) -> bytes:
    """Cut at the limit. Lines that end in a carriage return alone get a line feed."""
    raw = raw[:MAX_MAIL_BYTES]
    return raw if b"\n" in raw else raw.replace(b"\r", b"\n")
