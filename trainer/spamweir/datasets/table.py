"""What every reader is given, and what it returns."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from spamweir.charsets import detect_encoding
from spamweir.errors import UserError

SAMPLE_ROWS = 500
# chardet's confidence is about 0.003 for a file of mixed encodings, and 0.05 or more for five short
# rows in one encoding.
MIN_CONFIDENCE = 0.02
_MAX_QUOTE_LENGTH = 40

Row = list[str]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. An option left at None is detected from the file.

    A column is given by its name, or by its number from 1.
    """

    text_column: str | None = None
    label_column: str | None = None
    spam_labels: tuple[str, ...] = ()
    format: Literal["json", "text", "email"] | None = None
    labelled: bool = True
    note: Callable[[str], object] = lambda _: None


@dataclass(frozen=True)
class Table:
    """A file's texts, labels and ids. `locate` gives an index's position, such as "row 12"."""

    name: str
    texts: list[str]
    labels: list[str]
    ids: list[object]
    locate: Callable[[int], str]


@dataclass(frozen=True)
class TextFile:
    """A text file, kept as bytes: one emoji would make a `str` of it four times as large."""

    name: str
    data: bytes
    encoding: str

    @classmethod
    def detect(cls, name: str, data: bytes, min_confidence: float = MIN_CONFIDENCE) -> "TextFile":
        encoding = detect_encoding(data, min_confidence)
        if encoding is None:
            raise UserError(
                f"{name} is not text in one encoding: it may be compressed, damaged or joined from "
                "files in different encodings. Save it as UTF-8."
            )
        return cls(name, data, encoding)

    def lines(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.data), self.encoding)

    def message(self) -> str:
        """The whole file as one text, without the line break that editors add."""
        with self.locating_decode_errors():
            return self.lines().read().rstrip("\n")

    @contextmanager
    def locating_decode_errors(self) -> Iterator[None]:
        """Turns a failure to decode `lines` into a UserError that says where it is."""
        try:
            yield
        except UnicodeDecodeError:
            raise UserError(
                f"{self.name}, line {self._damaged_line():,}: a character is cut short, or is "
                f"not in {self.encoding} as the rest is. Correct it, and save the file as UTF-8."
            ) from None

    def _damaged_line(self) -> int:
        end = len(self.data)
        try:
            self.data.decode(self.encoding)
        except UnicodeDecodeError as error:
            end -= len(error.object) - error.start
        return self.data[:end].decode(self.encoding).count("\n") + 1


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def quoted(value: str) -> str:
    """A cell's value, short and escaped, for a note or an error."""
    return repr(value if len(value) <= _MAX_QUOTE_LENGTH else value[:_MAX_QUOTE_LENGTH] + "...")
