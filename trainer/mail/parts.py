"""The walk through a mail's MIME parts, by offsets, so that attachments are never copied."""

import binascii
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from trainer.mail.headers import Headers, decode_base64

MAX_PARTS = 200
MAX_DEPTH = 20

# Lines that merely start like a delimiter cost time too.
_MAX_CANDIDATES = 5 * MAX_PARTS

_Span = tuple[int, int]
_DELIMITER_END = re.compile(rb"(--)?[ \t]*+(?:\r?\n|\Z)")


@dataclass(slots=True)
class Part:
    headers: Headers
    body: memoryview
    is_text: bool

    def content(self, limit: int) -> bytes:
        """The first `limit` bytes of the body, with their transfer encoding undone."""
        body = bytes(self.body[:limit])
        if self.headers.transfer_encoding.startswith(b"base64"):
            return decode_base64(body)
        if self.headers.transfer_encoding.startswith(b"quoted-printable"):
            return binascii.a2b_qp(body)
        return body


def mail_parts(raw: bytes) -> Iterator[Part]:
    """Every part in reading order, the mail itself first.

    A container that is too deep, or whose boundary never occurs, counts as text. The last part
    that the limit allows runs to the end of its container.
    """
    pending = [((0, len(raw)), 0)]
    room = MAX_PARTS
    while pending:
        (start, end), depth = pending.pop()
        headers = Headers.read(raw, start, end)
        body = (headers.body_start, end)
        media_type = headers.media_type
        is_container = media_type.startswith("multipart/") or media_type == "message/rfc822"
        children = []
        if is_container and depth < MAX_DEPTH and room > 0:
            is_mail = media_type == "message/rfc822"
            children = [body] if is_mail else _split(raw, body, headers.boundary, room)
        room -= len(children)
        pending += [(child, depth + 1) for child in reversed(children)]
        # A mail that calls its only part an attachment still shows it.
        is_shown = media_type.startswith("text/") and not (depth and headers.is_attachment)
        is_text = not children if is_container else is_shown
        yield Part(headers, memoryview(raw)[headers.body_start : end], is_text)


def _split(raw: bytes, body: _Span, boundary: bytes, most: int) -> list[_Span]:
    """The spans between the delimiter lines of a multipart body."""
    delimiters = list(islice(_delimiters(raw, body, boundary), most))
    ends = [start for start, _, _ in delimiters[1:]] + [body[1]]
    return [
        (start, max(start, end))
        for (_, start, is_last), end in zip(delimiters, ends, strict=False)
        if not is_last
    ]


def _delimiters(raw: bytes, body: _Span, boundary: bytes) -> Iterator[tuple[int, int, bool]]:
    """Where each delimiter line starts and ends, and whether it is the closing one."""
    marker = b"\n--" + boundary
    position, end = body
    for _ in range(_MAX_CANDIDATES if boundary else 0):
        # The line break before a delimiter may be the one that ended the line before.
        start = raw.find(marker, position - 1, end)
        if start < 0:
            return
        position = start + len(marker)
        if tail := _DELIMITER_END.match(raw, position, end):
            position = tail.end()
            yield start, position, bool(tail[1])
            if tail[1]:
                return
