"""Parses the header fields that are needed: Subject, Message-ID and the Content- fields."""

import re
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote_to_bytes

from spamweir.mail.encodings import codec_of, decode_text, decode_words

MAX_FIELD_BYTES = 4096
ENCLOSED_MAIL = "message/rfc822"

Fields = dict[bytes, bytes]

_NAME = rb"[!-9;-~]++[ \t]*+:"
_HEADER_LINES = re.compile(rb"(?:%s|From ).*+(?:\n(?:[ \t]|%s).*+)*+" % (_NAME, _NAME))
_BLANK_LINE = re.compile(rb"\n\r?\n")
_FIELD = re.compile(
    rb"\n(subject|message-id|content-(?:type|transfer-encoding|disposition))[ \t]*+:"
    rb"(.*+(?:\n[ \t].*+)*+)",
    re.IGNORECASE,
)
_MEDIA_TYPE = re.compile(rb"[\w.+-]++/[\w.+-]++")
_PARAMETER = re.compile(
    rb'[;\s]([\w-]++)(?:\*\d++)?(\*?)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))'
)
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(frozen=True, slots=True)
class Content:
    """A MIME part's parsed Content- fields."""

    media_type: str
    codec: str | None
    boundary: bytes
    transfer_encoding: bytes
    is_container: bool
    is_attachment: bool
    file_name: str


def read_fields(raw: bytes, start: int, end: int) -> tuple[Fields, int]:
    """The fields that open `raw[start:end]`, by lower-case name, and where the body starts.

    If there are no header fields, the whole span is the body.
    """
    if raw.startswith(_BYTE_ORDER_MARK, start, end):
        start += len(_BYTE_ORDER_MARK)
    if not (lines := _HEADER_LINES.match(raw, start, end)):
        return {}, start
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
        fields.setdefault(name.lower(), value[:MAX_FIELD_BYTES].translate(None, b"\r\n").strip())
    # With no field that we know and no blank line after them, this is text with a colon in it.
    return fields, body_start if fields or (blank and not has_stray) else start


def content_of(fields: Fields) -> Content:
    return _content(
        fields.get(b"content-type", b""),
        fields.get(b"content-disposition", b""),
        fields.get(b"content-transfer-encoding", b""),
    )


@lru_cache(maxsize=256)
def _content(content_type: bytes, disposition: bytes, transfer_encoding: bytes) -> Content:
    """Cached, since most text parts have one of a few combinations of these fields."""
    declared = _MEDIA_TYPE.match(content_type)
    media_type = declared[0].decode().lower() if declared else "text/plain"
    name = _parameter(disposition, b"filename") or _parameter(content_type, b"name")
    return Content(
        media_type=media_type,
        codec=codec_of(_parameter(content_type, b"charset")),
        boundary=_parameter(content_type, b"boundary"),
        transfer_encoding=transfer_encoding.lower(),
        is_container=media_type.startswith("multipart/") or media_type == ENCLOSED_MAIL,
        is_attachment=disposition.lower().startswith(b"attachment"),
        file_name=decode_words(name),
    )


def _parameter(field: bytes, wanted: bytes) -> bytes:
    """A parameter's value. One that is split or escaped as in RFC 2231 is returned as UTF-8."""
    if wanted not in field.lower():
        return b""
    pieces = [
        (escaped, quoted or bare.strip())
        for name, escaped, quoted, bare in _PARAMETER.findall(field)
        if name.lower() == wanted
    ]
    if not any(escaped for escaped, _ in pieces):
        return pieces[0][1] if pieces else b""
    *declared, value = b"".join(piece for escaped, piece in pieces if escaped).split(b"'", 2)
    codec = codec_of(declared[0]) if declared else None
    return decode_text(unquote_to_bytes(value), codec).encode()
