"""Bytes to text, for files that do not say how they are encoded."""

import io
import re
from dataclasses import dataclass
from pathlib import PurePath

import chardet

from spamweir.errors import UserError

# chardet's confidence is about 0.003 in mixed encodings, and 0.05 or more in five short rows.
MIN_CONFIDENCE = 0.02
_SAMPLE_BYTES = 1_000_000
_ALIGNMENT = 1024  # A multiple of four, so that no UTF-16 or UTF-32 character is split.


@dataclass(frozen=True)
class TextFile:
    """A text file, kept as bytes: one emoji would make a `str` of it four times as large."""

    name: str
    data: bytes
    encoding: str

    @classmethod
    def detect(
        cls, name: str, data: bytes, encoding: str | None = None, least: float = MIN_CONFIDENCE
    ) -> "TextFile":
        """Take the given encoding, or else chardet's if its confidence is at `least` this."""
        if encoding:
            return cls(name, data.removeprefix(b"\xef\xbb\xbf"), encoding)
        # ASCII tells chardet nothing, so its sample starts near the first other byte.
        first = None if data.isascii() else re.search(rb"[\x80-\xff]", data)
        start = first.start() // _ALIGNMENT * _ALIGNMENT if first else 0
        found = chardet.detect(
            sample := data[start : start + _SAMPLE_BYTES + 1],
            max_bytes=_SAMPLE_BYTES,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=("utf-7", "hz"),  # One message could switch these on for all.
            prefer_superset=bool(first),
        )
        if not (encoding := found["encoding"]):
            kind = f"a binary {PurePath(name).suffix or 'data'} file ({found['mime_type']})"
            raise UserError(f"{name} is {kind}, which is not read. Unpack it, or export it as CSV.")
        if found["confidence"] < least or _would_garble_utf8(encoding, sample):
            raise cls(name, data, "utf-8").damage()
        return cls(name, data, encoding)

    def lines(self) -> io.TextIOWrapper:
        """Reading raises UnicodeError if the file is damaged."""
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding)

    def message(self) -> str:
        """The whole file as one text, without the line break that editors add."""
        try:
            return self.lines().read().rstrip("\n")
        except UnicodeError:
            raise self.damage() from None

    def damage(self) -> UserError:
        """The error that names the first line that cannot be decoded."""
        end = 0
        try:
            self.data.decode(self.encoding)
        except UnicodeDecodeError as error:
            end = len(self.data) - len(error.object) + error.start
        line = self.data[:end].decode(self.encoding).count("\n") + 1
        return UserError(
            f"{self.name}, line {line:,}: a character is cut short, or is not in {self.encoding}. "
            "Correct it, or name the file's encoding with --encoding."
        )


def _would_garble_utf8(encoding: str, data: bytes) -> bool:
    """For one stray byte, chardet names a code page, in which any bytes decode without error."""
    text = "" if encoding.lower().startswith("utf") else data.decode(errors="ignore")
    return len(text) - len(text.encode("ascii", "ignore")) > 2 * (len(data) - len(text.encode()))
