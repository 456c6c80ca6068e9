"""Mail's ways of writing text as bytes: charsets, transfer encodings and encoded words."""

import binascii
import re
from itertools import groupby

import chardet
import webencodings

_ENCODED_WORD = re.compile(rb"=\?([\w.:-]++)(?:\*[\w-]*+)?\?([bq])\?([^?]*+)\?=", re.IGNORECASE)
_NOT_BASE64 = bytes(byte for byte in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([byte])))
_NO_CODEC = ("replacement", "x-user-defined")


def codec_of(charset: bytes) -> str | None:
    """The codec that mail programs read a declared charset with, if it can be trusted."""
    label = charset.decode("latin-1").lower()
    # Much mail that calls itself ASCII is not.
    known = None if "ascii" in label else webencodings.lookup(label)
    return str(known.codec_info.name) if known and known.name not in _NO_CODEC else None


def decode_text(content: bytes, codec: str | None) -> str:
    """Decode with `codec`, or else with a detected one. Invalid bytes are replaced."""
    return content.decode(codec or _detected(content), "replace")


def decode_transfer(body: bytes, encoding: bytes) -> bytes:
    if encoding.startswith(b"base64"):
        return _decode_base64(body)
    if encoding.startswith(b"quoted-printable"):
        return binascii.a2b_qp(body)
    return body


def decode_words(value: bytes) -> str:
    """A field's text, with RFC 2047's encoded words decoded."""
    if b"=?" not in value:
        return decode_text(value, None)
    lead, *rest = _ENCODED_WORD.split(value)
    runs = [(b"", lead)]
    for charset, method, word, gap in zip(*(rest[i::4] for i in range(4)), strict=True):
        content = _decode_base64(word) if method in b"bB" else binascii.a2b_qp(word, header=True)
        runs.append((charset, content))
        if gap.strip():
            runs.append((b"", gap))
    # Mailers cut words in the middle of a character, so neighbours are decoded together.
    joined = [
        (codec_of(charset), b"".join(content for _, content in neighbours))
        for charset, neighbours in groupby(runs, key=lambda run: run[0])
    ]
    guess = _detected(b" ".join(content for codec, content in joined if not codec))
    return "".join(decode_text(content, codec or guess) for codec, content in joined)


def _decode_base64(encoded: bytes) -> bytes:
    """Decode as much as possible, ignoring invalid characters and wrong padding."""
    runs = encoded.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs if run
    )


def _detected(content: bytes) -> str:
    if content.isascii():
        return "utf-8"
    era = chardet.EncodingEra.MODERN_WEB
    return chardet.detect(content, encoding_era=era, prefer_superset=True)["encoding"] or "utf-8"
