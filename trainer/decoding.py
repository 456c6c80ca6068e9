"""Bytes to text, for files and mail that do not say how they are encoded."""

import re

import chardet

_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# A multiple of four, so that the window never starts inside a UTF-16 or UTF-32 character.
_STEP_BYTES = 256
_WINDOW_BYTES = 1_000_000


def detect_encoding(data: bytes, least_confidence: float = 0) -> str | None:
    """The name of the codec that reads `data`, or None if it is not text or is in doubt."""
    # Plain ASCII tells chardet nothing, so it is shown the data from near the first other byte.
    first = None if data.isascii() else _NOT_ASCII.search(data)
    start = max(first.start() // _STEP_BYTES - 1, 0) * _STEP_BYTES if first else 0
    found = chardet.detect(
        data[start : start + _WINDOW_BYTES + 1],
        max_bytes=_WINDOW_BYTES,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # Both pass for ASCII, so one message could switch them on for a whole file.
        exclude_encodings=("utf-7", "hz"),
        prefer_superset=bool(first),
    )
    return found["encoding"] if found["confidence"] >= least_confidence else None
