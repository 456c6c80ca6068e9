"""Bytes to text, for files that do not say how they are encoded."""

import io
import re
from typing import NamedTuple

import chardet

from spamweir.errors import UserError

# chardet's is under 0.005 for damaged UTF-8 in Chinese or Russian, and over 0.05 for five rows.
MIN_CONFIDENCE = 0.02


class TextFile(NamedTuple):
    """A text file, kept as bytes: one emoji would make a `str` of it four times as large."""

    name: str
    data: bytes
    encoding: str
    is_guess: bool = False

    @classmethod
    def detect(
        cls, name: str, data: bytes, encoding: str | None = None, least: float = MIN_CONFIDENCE
    ) -> "TextFile":
        """Take the given encoding, or else chardet's if its confidence is at `least` this."""
        if encoding:
            return cls(name, data.removeprefix(b"\xef\xbb\xbf"), encoding)
        found = chardet.detect(
            data,
            max_bytes=len(data) + 1,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            exclude_encodings=("utf-7", "hz"),  # One message could switch these on for all.
        )
        if not (encoding := found["encoding"]):
            raise UserError(f"{name} is binary ({found['mime_type']}). Unpack it, or export CSV.")
        if found["confidence"] < least:
            raise cls(name, data, "utf-8").damage()
        return cls(name, data, encoding, not encoding.lower().startswith(("utf", "ascii")))

    def lines(self) -> io.TextIOWrapper:
        """Reading raises UnicodeError if the file is damaged."""
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding)

    def describe(self) -> str:
        """The encoding. Any bytes may fit a code page, so that comes with words to check it by."""
        lines = self.lines() if self.is_guess else ()
        words = next(filter(None, map(re.compile(r"\S{0,9}[^\0-\x7f].{0,15}").search, lines)), None)
        return self.encoding + (f" (if {words[0]!r} is garbled, give --encoding)" if words else "")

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
