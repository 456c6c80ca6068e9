"""Raw RFC 5322 mail reduced to the text that the model reads.

Nothing here raises on broken mail, and cost is linear in its size. The standard library's parser
is not used because it walks attachments line by line and has no limit on nesting.
"""

from trainer.mail.headers import Headers, decode_text
from trainer.mail.html import html_text
from trainer.mail.parts import mail_parts

__all__ = ["MAX_MAIL_BYTES", "MAX_TEXT_BYTES", "mail_id", "mail_text"]

MAX_MAIL_BYTES = 50_000_000
MAX_TEXT_BYTES = 2_000_000


def mail_text(raw: bytes) -> str:
    """The subject, each text part, and the names of attachments, joined by line breaks.

    Whatever lies past a limit is left unread, and the rest is returned.
    """
    pieces = []
    allowance = MAX_TEXT_BYTES
    for part in mail_parts(_readable(raw)):
        headers = part.headers
        pieces += [headers.subject, headers.file_name]
        if part.is_text and allowance > 0:
            # No part may use up the allowance, or padding would hide the parts after it.
            content = part.content(limit=allowance // 2)
            allowance -= len(content)
            text = decode_text(content, headers.charset)
            pieces.append(html_text(text) if headers.media_type == "text/html" else text)
    return "\n".join(filter(None, map(str.strip, pieces))).replace("\r\n", "\n")


def mail_id(raw: bytes) -> str | None:
    """The Message-ID as it is written, angle brackets included. Only the headers are read."""
    raw = _readable(raw)
    return Headers.read(raw, 0, len(raw)).message_id or None


def _readable(raw: bytes) -> bytes:
    """Cut at the limit. Lines that end in a carriage return alone get a line feed."""
    raw = raw[:MAX_MAIL_BYTES]
    return raw if b"\n" in raw else raw.replace(b"\r", b"\n")
