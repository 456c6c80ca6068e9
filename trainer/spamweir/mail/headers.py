"""Parses the header fields that are needed: Subject, Message-ID and the Content- fields."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from spamweir.mail.charsets import codec_of, decode_text
from spamweir.mail.encodings import decode_words

MAX_FIELD_BYTES = 4096

Fields = dict[bytes, list[bytes]]  # by lower-case name, each with its values in order

_NAME = rb"[!-9;-~]++[ \t]*+:"
_HEADER_LINES = re.compile(rb"(?:%s|From ).*+(?:\n(?:[ \t]|%s).*+)*+" % (_NAME, _NAME))
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINE_BREAK = re.compile(rb"\r?\n")
_FIELD = re.compile(
    rb"\n(subject|message-id|content-(?:type|transfer-encoding|disposition))[ \t]*+:"
    rb"(.*+(?:\n[ \t].*+)*+)",
    re.IGNORECASE,
)
_MEDIA_TYPE = re.compile(rb"[\w.+-]++/[\w.+-]++")
_TOKEN = re.compile(rb"[\w.:-]++")
_COMMENT = re.compile(rb"\([^()]*+\)")
_PARAMETER = re.compile(
    rb'[;\s]([\w-]++)(?:\*(\d++))?(\*?)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))'
)
_QUOTED_PAIR = re.compile(rb'\\([\\"])')
_MAIL_FIELD = re.compile(
    rb"^(from|to|subject|date|received|return-path|message-id|mime-version):",
    re.IGNORECASE | re.MULTILINE,
)
_CONTENT_FIELDS = (b"content-type", b"content-disposition", b"content-transfer-encoding")
_ABSENT = [b""]
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True)
class Content:
    """A MIME part's parsed Content- fields."""

    media_type: str
    codec: str | None
    boundary: bytes
    transfer_encoding: bytes
    is_attachment: bool
    deletes_spaces: bool  # `format=flowed; delsp=yes`
    file_name: str

    @property
    def is_multipart(self) -> bool:
        return self.media_type.startswith("multipart/")


def read_fields(raw: bytes, start: int, end: int) -> tuple[Fields, int]:
    """The fields that open `raw[start:end]`, and where the body starts.

    If there are no header fields, the whole span is the body.
    """
    if raw.startswith(_BYTE_ORDER_MARK, start, end):
        start += len(_BYTE_ORDER_MARK)
    if not (lines := _HEADER_LINES.match(raw, start, end)):
        blank = _LINE_BREAK.match(raw, start, end)
        return {}, blank.end() if blank else start
    lines_end = lines.end()
    blank = _BLANK_LINE.search(raw, lines_end, end)
    headers_end, body_start = blank.span() if blank else (end, end)
    # The blank line may be missing. A stray line starts the body, unless a field follows it.
    has_stray = lines_end < headers_end
    if has_stray and not _FIELD.search(raw, lines_end, headers_end):
        headers_end, body_start = lines_end, lines_end + 1
    fields: Fields = {}
    for field in _FIELD.finditer(b"\n" + raw[start:headers_end]):
        name, value = field.groups()
        unfolded = value[:MAX_FIELD_BYTES].translate(None, b"\r\n").strip()
        fields.setdefault(name.lower(), []).append(unfolded)
    # With no field that we know and no blank line after them, this is text with a colon in it.
    return fields, body_start if fields or (blank and not has_stray) else start


def first_value(fields: Fields, name: bytes) -> bytes:
    return fields[name][0] if name in fields else b""


def starts_like_mail(content: bytes) -> bool:
    """Whether it opens with header fields, among them two that only a mail has."""
    lines = _HEADER_LINES.match(content.removeprefix(_BYTE_ORDER_MARK))
    return bool(lines and len(set(_MAIL_FIELD.findall(lines[0]))) >= 2)


def contents_of(fields: Fields, default_type: str) -> list[Content]:
    """One, or two if a field is repeated: some clients go by the first, and some by the last."""
    values = [fields.get(name, _ABSENT) for name in _CONTENT_FIELDS]
    first = _content(*[each[0] for each in values], default_type)
    last = _content(*[each[-1] for each in values], default_type)
    return [first] if first is last or first == last else [first, last]


@lru_cache(maxsize=256)
def _content(
    content_type: bytes, disposition: bytes, transfer_encoding: bytes, default_type: str
) -> Content:
    """Cached, since most text parts have one of a few combinations of these fields."""
    declared = _MEDIA_TYPE.match(_COMMENT.sub(b"", content_type).lstrip())
    name = _parameter(disposition, b"filename") or _parameter(content_type, b"name")
    is_flowed = _token(_parameter(content_type, b"format")) == b"flowed"
    return Content(
        media_type=declared[0].decode().lower() if declared else default_type,
        codec=codec_of(_token(_parameter(content_type, b"charset"))),
        boundary=_parameter(content_type, b"boundary"),
        transfer_encoding=_token(transfer_encoding),
        is_attachment=_token(disposition) == b"attachment",
        deletes_spaces=is_flowed and _token(_parameter(content_type, b"delsp")) == b"yes",
        file_name=decode_words(name),
    )


def _token(value: bytes) -> bytes:
    """The first word outside comments, in lower case."""
    found = _TOKEN.search(_COMMENT.sub(b"", value))
    return found[0].lower() if found else b""


def _parameter(field: bytes, wanted: bytes) -> bytes:
    """A parameter's value. One that is split or escaped as in RFC 2231 is returned as UTF-8."""
    if wanted not in field.lower():
        return b""
    plain: list[bytes] = []
    sections: dict[int, tuple[bytes, bool]] = {}  # by number: the text, and whether it is escaped
    for name, number, star, quoted, bare in _PARAMETER.findall(field):
        if name.lower() == wanted:
            value = _QUOTED_PAIR.sub(rb"\1", quoted) or bare.strip()
            if number or star:
                sections.setdefault(int(number or 0), (value, bool(star)))
            else:
                plain.append(value)
    if not sections:
        return plain[0] if plain else b""
    (first, first_is_escaped), *rest = (sections[number] for number in sorted(sections))
    *declared, first = first.split(b"'", 2) if first_is_escaped else [first]
    joined = b"".join(
        unquote_to_bytes(text) if is_escaped else text
        for text, is_escaped in [(first, first_is_escaped), *rest]
    )
    return decode_text(joined, codec_of(declared[0]) if declared else None).encode()
