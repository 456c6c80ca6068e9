"""Raw RFC 5322 mail reduced to the text that a mail client shows.

Nothing here raises on broken mail, and cost is linear in its size. The standard library's parser
is not used because it walks attachments line by line and has no limit on nesting.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from spamweir.mail.bodies import Body
from spamweir.mail.calendars import calendar_texts, unfolded
from spamweir.mail.charsets import decode_text, meta_codec
from spamweir.mail.encodings import decode_transfer
from spamweir.mail.headers import first_value, read_fields
from spamweir.mail.html import Budget, html_body
from spamweir.mail.parts import CALENDAR, HTML, MAX_MAIL_BYTES, MailPart, Page, mail_parts
from spamweir.mail.plain import plain_body
from spamweir.messages import PAGE_BREAK
from spamweir.text.direction import OVERRIDE, display_order
from spamweir.text.glyphs import code_points

__all__ = ["HIDDEN_MARK", "MAX_MAIL_BYTES", "MAX_TEXT_BYTES", "mail_id", "mail_text"]

MAX_TEXT_BYTES = 2_000_000
MAX_PART_BYTES = 1_000_000
HIDDEN_MARK = "hiddentext"  # the word that stands for all that a part hides


def mail_text(mail: bytes | str) -> str:
    """A page for each thing that a reader may be shown: the subject, text, hosts and file names.

    Whatever lies past a limit is left unread, and the rest is returned. A mail that comes as a
    string has been decoded already, apart from what is in a transfer encoding.
    """
    raw = _readable(mail.encode(errors="replace") if isinstance(mail, str) else mail)
    parts = list(mail_parts(raw))
    reader = _PartReader(raw if isinstance(mail, str) else None, _fair_share(parts))
    pages: dict[Page, list[Body]] = defaultdict(list)
    for part in parts:
        bodies = reader.bodies(part)
        # An empty alternative makes no page, or the subject would be judged by itself.
        if part.page.is_mail or any(body.text or body.hosts for body in bodies):
            pages[part.page] += bodies
    texts = [text for page, bodies in pages.items() for text in _page_texts(page, bodies)]
    # An override is followed in all pages or in none, and a decoy could decide which.
    drawn = [_as_drawn(text) for text in texts if OVERRIDE in text]
    return f"\n{PAGE_BREAK}".join(dict.fromkeys(drawn + texts))


def mail_id(raw: bytes) -> str | None:
    """The Message-ID as it is written, angle brackets included. Only the headers are read."""
    raw = _readable(raw)
    fields, _ = read_fields(raw, 0, len(raw))
    return first_value(fields, b"message-id").decode(errors="replace") or None


@dataclass(slots=True)
class _PartReader:
    """Decodes one mail's parts, within the limits that they share."""

    decoded_mail: bytes | None  # the mail in UTF-8, if it came as a string
    max_part_bytes: int
    budget: Budget = field(default_factory=Budget)

    def bodies(self, part: MailPart) -> list[Body]:
        name = part.content.file_name
        bodies = [Body(name, name)] if name else []
        if part.read_as == CALENDAR:
            text, markup = calendar_texts(self._text(part))
            bodies += [plain_body(text), html_body(markup, self.budget)]
        elif part.read_as == HTML:
            bodies.append(html_body(self._text(part), self.budget))
        elif part.read_as:
            bodies.append(plain_body(self._text(part), part.content.deletes_spaces))
        return bodies

    def _text(self, part: MailPart) -> str:
        written = part.body.head(self.max_part_bytes)
        body = decode_transfer(written, part.content.transfer_encoding)
        was_decoded = part.body.raw is self.decoded_mail and body == written and not body.isascii()
        codec = "utf-8" if was_decoded else part.content.codec
        if part.read_as == HTML:
            codec = codec or meta_codec(body)
        return decode_text(unfolded(body) if part.read_as == CALENDAR else body, codec)


def _fair_share(parts: list[MailPart]) -> int:
    """The size to cut text parts to. Only the largest are cut, so padding hides no other part."""
    sizes = sorted(part.body.end - part.body.start for part in parts if part.read_as)
    bytes_left = MAX_TEXT_BYTES
    for count, size in enumerate(sizes):
        if size > (share := bytes_left // (len(sizes) - count)):
            return min(share, MAX_PART_BYTES)
        bytes_left -= size
    return MAX_PART_BYTES


def _page_texts(page: Page, bodies: list[Body]) -> list[str]:
    """The page with all that may be seen, and again with only what is sure to be."""
    full = [page.subject, *(_with_notes(body.text, body) for body in bodies)]
    if all(body.sure_text == body.text for body in bodies):
        return [_lines(full)]
    sure = [page.subject, *(_with_notes(body.sure_text, body) for body in bodies)]
    return [_lines(full), _lines(sure)]


def _as_drawn(text: str) -> str:
    places = display_order(code_points(text)).tolist()
    return "".join(map(text.__getitem__, places)).replace(OVERRIDE, "")


def _with_notes(text: str, body: Body) -> str:
    return " ".join([text, *body.hosts, HIDDEN_MARK * body.has_hidden])


def _lines(pieces: list[str]) -> str:
    """The sender does not get to break a page, which would leave spam in harmless pieces."""
    return "\n".join(filter(None, map(str.strip, pieces))).replace(PAGE_BREAK, "\n")


def _readable(raw: bytes) -> bytes:
    """Cut at the limit. Lines that end in a carriage return alone get a line feed."""
    raw = raw[:MAX_MAIL_BYTES]
    return raw if b"\n" in raw else raw.replace(b"\r", b"\n")
