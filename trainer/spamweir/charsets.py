"""Bytes to text, for files and mail that do not say how they are encoded."""

import codecs
import re

import chardet

_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# A multiple of four, so that the window never starts inside a UTF-16 or UTF-32 character.
_STEP_BYTES = 256
_WINDOW_BYTES = 1_000_000
# In any other encoding, far more bytes break the rules of UTF-8 than happen to keep them.
_CHARACTERS_PER_STRAY_BYTE = 2


def detect_encoding(data: bytes, least_confidence: float = 0) -> str | None:
    """The name of the codec that reads `data`, or None if it is not text or is in doubt."""
    # Plain ASCII tells chardet nothing, so it is shown the data from near the first other byte.
    first = None if data.isascii() else _NOT_ASCII.search(data)
    start = max(first.start() // _STEP_BYTES - 1, 0) * _STEP_BYTES if first else 0
    window = data[start : start + _WINDOW_BYTES + 1]
    if first and _is_damaged_utf8(window):
        return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"
    found = chardet.detect(
        window,
        max_bytes=_WINDOW_BYTES,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # Both pass for ASCII, so one message could switch them on for a whole file.
        exclude_encodings=("utf-7", "hz"),
        prefer_superset=bool(first),
    )
    return found["encoding"] if found["confidence"] >= least_confidence else None


def _is_damaged_utf8(data: bytes) -> bool:
    """For one stray byte, chardet rules out UTF-8, and its next guess garbles all the rest."""
    text = data.decode(errors="ignore")
    strays = len(data) - len(text.encode())
    characters = len(text) - len(text.encode("ascii", "ignore"))
    return characters > _CHARACTERS_PER_STRAY_BYTE * strays > 0
