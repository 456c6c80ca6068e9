"""What every reader is given, and what it returns."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from spamweir.charsets import detect_encoding
from spamweir.errors import UserError

SAMPLE_ROWS = 500
# A file of mixed encodings gets about 0.003, and five short rows in one encoding 0.05 or more.
LEAST_CONFIDENCE = 0.02
_LONGEST_QUOTE = 40

Row = list[str]


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. What is left at None is found from the file itself.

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
    """The columns that matter. `place` turns an index into words that find the row in the file."""

    name: str
    texts: list[str]
    labels: list[str]
    ids: list[object]
    place: Callable[[int], str]


@dataclass(frozen=True)
class TextFile:
    """A file kept as bytes: as one string, a single emoji would make it four times the size."""

    name: str
    data: bytes
    encoding: str

    @classmethod
    def detect(
        cls, name: str, data: bytes, least_confidence: float = LEAST_CONFIDENCE
    ) -> "TextFile":
        encoding = detect_encoding(data, least_confidence)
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
        with self.naming_damage():
            return self.lines().read().rstrip("\n")

    @contextmanager
    def naming_damage(self) -> Iterator[None]:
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
    return repr(value if len(value) <= _LONGEST_QUOTE else value[:_LONGEST_QUOTE] + "...")
