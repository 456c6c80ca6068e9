"""Bytes to text, by the WHATWG Encoding Standard, which mail clients follow."""

import codecs
import re

import chardet
import turbohtml.detect  # noqa: F401  # Registers the standard's decoders, as "whatwg-<name>".
import webencodings

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NO_CODEC = ("replacement", "x-user-defined")
_META_CHARSET = re.compile(rb"""<meta\s[^<>]*?charset\s*+=[\s"']*+([\w.:-]++)""", re.IGNORECASE)
_META_BYTES = 1024
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_CONTEXT_BYTES = 256
# In any other encoding, far more bytes break the rules of UTF-8 than happen to keep them.
_CHARACTERS_PER_STRAY_BYTE = 2


def codec_of(charset: bytes) -> str | None:
    """The codec that mail programs read a declared charset with, if it can be trusted."""
    label = charset.decode("latin-1").lower()
    # Much mail that calls itself ASCII is not.
    known = None if "ascii" in label else webencodings.lookup(label)
    if not known or known.name in _NO_CODEC:
        return None
    return "utf-8" if known.name == "utf-8" else f"whatwg-{known.name}"


def meta_codec(markup: bytes) -> str | None:
    """The codec that HTML declares for itself. It cannot be UTF-16, or we could not read that."""
    meta = _META_CHARSET.search(markup, 0, _META_BYTES)
    codec = codec_of(meta[1]) if meta else None
    return "utf-8" if codec and "utf-16" in codec else codec


def decode_text(content: bytes, codec: str | None) -> str:
    """Decode by a byte-order mark, or `codec`, or a detected one. Invalid bytes are replaced."""
    for mark, marked_codec in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return content[len(mark) :].decode(marked_codec, "replace")
    return content.decode(codec or detect_codec(content), "replace")


def detect_codec(content: bytes) -> str:
    """For text that declares no charset."""
    first = None if content.isascii() else _NOT_ASCII.search(content)
    if not first or _is_mostly_utf8(content):
        return "utf-8"
    found = chardet.detect(
        content[max(first.start() - _CONTEXT_BYTES, 0) :],  # Plain ASCII tells it nothing.
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=("utf-7", "hz"),
        prefer_superset=True,
    )
    return found["encoding"] or "utf-8"


def _is_mostly_utf8(content: bytes) -> bool:
    """For one stray byte, chardet rules out UTF-8, and its next guess garbles all the rest."""
    text = content.decode(errors="ignore")
    strays = len(content) - len(text.encode())
    characters = len(text) - len(text.encode("ascii", "ignore"))
    return characters > _CHARACTERS_PER_STRAY_BYTE * strays
