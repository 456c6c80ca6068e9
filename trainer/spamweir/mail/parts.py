"""The walk through a mail's MIME parts, by offsets, so that attachments are never copied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from spamweir.mail.headers import ENCLOSED_MAIL, Content, content_of, read_fields

MAX_PARTS = 200
MAX_DEPTH = 20

# Also limit the lines that only start like a delimiter, since checking each takes time.
_MAX_CANDIDATES = 5 * MAX_PARTS

_Span = tuple[int, int]
_DELIMITER_END = re.compile(rb"(?P<closing>--)?[ \t]*+(?:\r?\n|\Z)")


@dataclass(slots=True)
class MailPart:
    """`subject` and the body, which spans `start` to `end` of the mail, are not yet decoded."""

    subject: bytes
    content: Content
    start: int
    end: int
    is_text: bool


def mail_parts(raw: bytes) -> Iterator[MailPart]:
    """Every part in reading order, the mail itself first.

    A container that is too deep, or whose boundary never occurs, counts as text. The last part
    that the limit allows runs to the end of its container.
    """
    pending = [((0, len(raw)), 0)]
    parts_left = MAX_PARTS
    while pending:
        (start, end), depth = pending.pop()
        fields, start = read_fields(raw, start, end)
        content = content_of(fields)
        if content.is_container:
            within_limits = depth < MAX_DEPTH and parts_left > 0
            children = _children(raw, start, end, content, parts_left) if within_limits else []
            parts_left -= len(children)
            pending += [(child, depth + 1) for child in reversed(children)]
            is_text = not children
        else:
            # Mail programs show a mail's only part, even if it is marked as an attachment.
            is_attached = content.is_attachment and depth > 0
            is_text = content.media_type.startswith("text/") and not is_attached
        yield MailPart(fields.get(b"subject", b""), content, start, end, is_text)


def _children(raw: bytes, start: int, end: int, content: Content, max_parts: int) -> list[_Span]:
    """An enclosed mail, or the spans between the delimiter lines of a multipart body."""
    if content.media_type == ENCLOSED_MAIL:
        return [(start, end)]
    spans: list[_Span] = []
    marker = b"\n--" + content.boundary
    for _ in range(_MAX_CANDIDATES if content.boundary else 0):
        # The marker starts with a line break, which may be the byte just before `start`.
        found = raw.find(marker, start - 1, end)
        if found < 0:
            break
        start = found + len(marker)
        if tail := _DELIMITER_END.match(raw, start, end):
            # Each part runs to the end of the body until a delimiter cuts it short.
            if spans:
                opened, _ = spans.pop()
                spans.append((opened, max(opened, found)))
            if tail["closing"]:
                break
            start = tail.end()
            spans.append((start, end))
            if len(spans) == max_parts:
                break
    return spans
