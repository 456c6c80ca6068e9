"""The few header fields that decide how a mail reads."""

import binascii
import re
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import unquote_to_bytes

import webencodings

from trainer.decoding import detect_encoding

MAX_FIELD_BYTES = 4096

_FIELD_START = re.compile(rb"[!-9;-~]++[ \t]*+:|From ")
_BLANK_LINE = re.compile(rb"\n\r?\n")
_STRAY_LINE = re.compile(rb"\n(?![ \t]|[!-9;-~]++[ \t]*+:)")
_FIELD = re.compile(
    rb"\n(subject|message-id|content-(?:type|transfer-encoding|disposition))[ \t]*+:"
    rb"(.*+(?:\n[ \t].*+)*+)",
    re.IGNORECASE,
)
_MEDIA_TYPE = re.compile(rb"[\w.+-]++/[\w.+-]++")
_PARAMETER = re.compile(
    rb'[;\s]([\w-]++)(?:\*\d++)?(\*?)\s*+=\s*+(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))'
)
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]++)(?:\*[\w-]*+)?\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
_NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
_NO_CODEC = ("replacement", "x-user-defined")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@dataclass(slots=True)
class Headers:
    fields: dict[bytes, bytes]
    body_start: int

    @classmethod
    def read(cls, raw: bytes, start: int, end: int) -> "Headers":
        """The headers that open `raw[start:end]`. Text that opens with none is all body."""
        if raw.startswith(_BYTE_ORDER_MARK, start, end):
            start += len(_BYTE_ORDER_MARK)
        if not _FIELD_START.match(raw, start, end):
            return cls({}, start)
        blank = _BLANK_LINE.search(raw, start, end)
        headers_end, body_start = blank.span() if blank else (end, end)
        # The blank line may be missing. A stray line starts the body, unless a field follows it.
        stray = _STRAY_LINE.search(raw, start, headers_end)
        if stray and not _FIELD.search(raw, stray.end(), headers_end):
            headers_end, body_start = stray.span()
        fields: dict[bytes, bytes] = {}
        for field in _FIELD.finditer(b"\n" + raw[start:headers_end]):
            name, value = field.groups()
            fields.setdefault(name.lower(), b"".join(value[:MAX_FIELD_BYTES].splitlines()).strip())
        # With no field that we know and no blank line after them, this is text with a colon in it.
        return cls(fields, body_start if fields or (blank and not stray) else start)

    @property
    def subject(self) -> str:
        return self._decode_words(self.fields.get(b"subject", b""))

    @property
    def message_id(self) -> str:
        return self.fields.get(b"message-id", b"").decode(errors="replace")

    @property
    def media_type(self) -> str:
        declared = _MEDIA_TYPE.match(self.fields.get(b"content-type", b""))
        return declared[0].decode().lower() if declared else "text/plain"

    @property
    def charset(self) -> bytes:
        return self._parameter(b"content-type", b"charset")

    @property
    def boundary(self) -> bytes:
        return self._parameter(b"content-type", b"boundary")

    @property
    def transfer_encoding(self) -> bytes:
        return self.fields.get(b"content-transfer-encoding", b"").lower()

    @property
    def is_attachment(self) -> bool:
        return self.fields.get(b"content-disposition", b"").lower().startswith(b"attachment")

    @property
    def file_name(self) -> str:
        name = self._parameter(b"content-disposition", b"filename")
        return self._decode_words(name or self._parameter(b"content-type", b"name"))

    def _parameter(self, field: bytes, wanted: bytes) -> bytes:
        """A parameter's value. One in RFC 2231's pieces and escapes comes back as UTF-8."""
        pieces = [
            (escaped, quoted or bare.strip())
            for name, escaped, quoted, bare in _PARAMETER.findall(self.fields.get(field, b""))
            if name.lower() == wanted
        ]
        if not any(escaped for escaped, _ in pieces):
            return pieces[0][1] if pieces else b""
        *declared, value = b"".join(piece for escaped, piece in pieces if escaped).split(b"'", 2)
        return decode_text(unquote_to_bytes(value), declared[0] if declared else b"").encode()

    def _decode_words(self, value: bytes) -> str:
        """A field's text, with RFC 2047's encoded words decoded."""
        if not value:
            return ""
        lead, *rest = _ENCODED_WORD.split(value)
        runs = [(b"", lead)]
        for charset, method, word, gap in zip(*(rest[i::4] for i in range(4)), strict=True):
            is_base64 = method in b"bB"
            content = decode_base64(word) if is_base64 else binascii.a2b_qp(word, header=True)
            runs.append((charset, content))
            if gap.strip():
                runs.append((b"", gap))
        # Mailers cut words in the middle of a character, so neighbours are decoded together.
        joined = [
            (_declared(charset), b"".join(content for _, content in neighbours))
            for charset, neighbours in groupby(runs, key=lambda run: run[0])
        ]
        guess = _detected(b" ".join(content for codec, content in joined if not codec))
        return "".join(content.decode(codec or guess, "replace") for codec, content in joined)


def decode_base64(encoded: bytes) -> bytes:
    """As much as can be read, whatever the padding."""
    runs = encoded.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run
    )


def decode_text(content: bytes, charset: bytes) -> str:
    """Text in its declared charset, read as mail programs read it, or in the detected one."""
    return content.decode(_declared(charset) or _detected(content), "replace")


def _declared(charset: bytes) -> str | None:
    label = charset.decode("latin-1").lower()
    # Much mail that calls itself ASCII is not.
    known = None if "ascii" in label else webencodings.lookup(label)
    return str(known.codec_info.name) if known and known.name not in _NO_CODEC else None


def _detected(content: bytes) -> str:
    return (None if content.isascii() else detect_encoding(content)) or "utf-8"
