"""Bytes to text, for files and mail that do not say how they are encoded."""

import re

import chardet

_PLAIN_LINES = re.compile(rb"(?:[\t\r -~]*+\n)*+")
_WIDEST_CODE_UNIT = 4


def detect_encoding(data: bytes) -> str | None:
    """The name of the codec that reads `data`, or None if it is not text."""
    # chardet judges by the start of its input, and opening lines of plain ASCII tell it nothing.
    plain = _PLAIN_LINES.match(data)
    start = plain.end() // _WIDEST_CODE_UNIT * _WIDEST_CODE_UNIT if plain else 0
    return chardet.detect(
        data[start:],
        max_bytes=len(data) + 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        # Both pass for ASCII, so one message could switch them on for a whole file.
        exclude_encodings=("utf-7", "hz"),
        prefer_superset=True,
    )["encoding"]
