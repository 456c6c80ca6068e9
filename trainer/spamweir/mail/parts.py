"""The walk through a mail's MIME parts, by offsets, so that attachments are never copied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spamweir.mail.encodings import decode_transfer, decode_words, is_encoded
from spamweir.mail.headers import (
    Content,
    contents_of,
    first_value,
    read_fields,
    starts_like_mail,
)

MAX_MAIL_BYTES = 50_000_000
MAX_PARTS = 200
MAX_DEPTH = 20

PLAIN, HTML, CALENDAR, MAIL = "text/plain", "text/html", "text/calendar", "message/rfc822"

# Also limit the lines that only start like a delimiter, since checking each takes time.
_MAX_CANDIDATES = 5 * MAX_PARTS
_SNIFFED_BYTES = 8192

# What a client opens an attachment as, by its media type or else by its name.
_OPENED_AS = {
    **dict.fromkeys([MAIL, "message/global", "message/news", "eml", "mht", "mhtml"], MAIL),
    **dict.fromkeys([HTML, "application/xhtml+xml", "html", "htm", "shtml", "xhtml"], HTML),
    **dict.fromkeys([CALENDAR, "application/ics", "text/x-vcalendar", "ics", "vcs"], CALENDAR),
}
_DELIMITER_END = re.compile(rb"(?P<closing>--)?[ \t]*+(?:\r?\n|\Z)")


class Span(NamedTuple):
    """`raw[start:end]`, where `raw` is the mail, or an enclosed one that had to be decoded."""

    raw: bytes
    start: int
    end: int

    def head(self, size: int) -> bytes:
        return self.raw[self.start : min(self.end, self.start + size)]


@dataclass(eq=False, slots=True)
class Page:
    """Parts that a client shows together. An alternative or an enclosure is a page of its own."""

    subject: str
    is_mail: bool = False  # It is a mail's first page.


class MailPart(NamedTuple):
    """Its body is not yet decoded."""

    page: Page
    content: Content
    body: Span
    read_as: str | None  # PLAIN, HTML or CALENDAR, or None for a container or a file


class _Entity(NamedTuple):
    """A mail or a part, with its header. A mail has no page yet."""

    span: Span
    page: Page | None = None
    depth: int = 0
    default_type: str = PLAIN
    is_shown: bool = True  # by a client that shows its container


def mail_parts(raw: bytes) -> Iterator[MailPart]:
    """Every part in reading order, the mail itself first.

    A container that is too deep, or whose boundary never occurs, counts as text. So do the
    parts of a container that are past the limit.
    """
    return _Walk().parts(_Entity(Span(raw, 0, len(raw))))


@dataclass(slots=True)
class _Walk:
    parts_left: int = MAX_PARTS
    bytes_left: int = MAX_MAIL_BYTES  # for decoded copies of enclosed mails

    def parts(self, entity: _Entity) -> Iterator[MailPart]:
        raw, start, end = entity.span
        fields, start = read_fields(raw, start, end)
        body = Span(raw, start, end)
        page = entity.page or Page(decode_words(first_value(fields, b"subject")), is_mail=True)
        contents = contents_of(fields, entity.default_type)
        if len(contents) > 1:
            self.parts_left -= 1
            # A boundary that never occurs would have the parts read again, undecoded.
            usable = [c for c in contents if not c.is_multipart or _spans(body, c.boundary, 1)]
            contents = usable or contents[:1]
        for content in contents:
            yield from self._parts_of(entity, content, body, page)
            page = Page(page.subject)

    def _parts_of(
        self, entity: _Entity, content: Content, body: Span, page: Page
    ) -> Iterator[MailPart]:
        may_descend = entity.depth < MAX_DEPTH and self.parts_left > 0
        read_as = _read_as(content, body, is_only_part=entity.page is None)
        is_inline = content.is_multipart or (
            content.media_type in (PLAIN, HTML) and not content.is_attachment
        )
        if entity.page and read_as not in (None, MAIL) and not (entity.is_shown and is_inline):
            page = Page(page.subject)
        children: list[_Entity] = []
        rest: list[Span] = []
        if may_descend and content.is_multipart:
            spans = _spans(body, content.boundary, self.parts_left + 1)
            spans, rest = spans[: self.parts_left], spans[self.parts_left :]
            children = _children(content.media_type, spans, page, entity.depth + 1)
        elif may_descend and read_as == MAIL:
            children = [_Entity(self._decoded(body, content), depth=entity.depth + 1)]
        self.parts_left -= len(children)
        # A mail that is sent as inline text is also shown as it is written.
        if children and not (is_inline and content.media_type == PLAIN):
            read_as = None
        yield MailPart(page, content, body, PLAIN if read_as == MAIL else read_as)
        for child in children:
            yield from self.parts(child)
        yield from (MailPart(Page(page.subject), content, span, PLAIN) for span in rest)

    def _decoded(self, body: Span, content: Content) -> Span:
        if not is_encoded(content.transfer_encoding):
            return body
        raw = decode_transfer(body.head(self.bytes_left // 2), content.transfer_encoding)
        self.bytes_left -= len(raw)
        return Span(raw, 0, len(raw))


def _read_as(content: Content, body: Span, is_only_part: bool) -> str | None:
    media_type = content.media_type
    if content.is_multipart:
        return PLAIN
    if media_type in _OPENED_AS:
        return _OPENED_AS[media_type]
    _, dot, extension = content.file_name.lower().rpartition(".")
    # Mail programs show a mail's only part, even if it is marked as an attachment.
    is_shown = media_type.startswith("text/") and (is_only_part or not content.is_attachment)
    if not is_shown and dot and extension in _OPENED_AS:
        return _OPENED_AS[extension]
    if is_shown and not content.file_name:
        return PLAIN
    if starts_like_mail(decode_transfer(body.head(_SNIFFED_BYTES), content.transfer_encoding)):
        return MAIL
    return PLAIN if is_shown else None


def _children(media_type: str, spans: list[Span], page: Page, depth: int) -> list[_Entity]:
    """A client shows the last of alternatives and the first of related parts (RFC 2046, 2387)."""
    shown = {"multipart/alternative": len(spans) - 1, "multipart/related": 0}.get(media_type)
    default_type = MAIL if media_type == "multipart/digest" else PLAIN
    return [
        _Entity(span, page, depth, default_type, is_shown=shown in (None, index))
        for index, span in enumerate(spans)
    ]


def _spans(body: Span, boundary: bytes, max_parts: int) -> list[Span]:
    """The spans between the delimiter lines of a multipart body."""
    raw, start, end = body
    spans: list[Span] = []
    marker = b"\n--" + boundary
    for _ in range(_MAX_CANDIDATES if boundary else 0):
        # The marker starts with a line break, which may be the byte just before `start`.
        found = raw.find(marker, start - 1, end)
        if found < 0:
            break
        start = found + len(marker)
        if tail := _DELIMITER_END.match(raw, start, end):
            # Each part runs to the end of the body until a delimiter cuts it short.
            if spans:
                opened = spans.pop().start
                spans.append(Span(raw, opened, max(opened, found)))
            if tail["closing"]:
                break
            start = tail.end()
            spans.append(Span(raw, start, end))
            if len(spans) == max_parts:
                break
    return spans
