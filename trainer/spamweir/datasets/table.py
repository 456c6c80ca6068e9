"""What every reader is given, and what it returns."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from spamweir.errors import UserError

SAMPLE_ROWS = 500
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".ods", ".parquet", *JSON_SUFFIXES)
_MAX_QUOTE_LENGTH = 40

Row = list[str]
Load = Callable[[Path], bytes]


class NoMessagesError(UserError):
    """A file or sheet lacks texts or labels. Another in its folder or workbook may have them."""


@dataclass(frozen=True)
class ReadOptions:
    """What is not given is detected. A column goes by its name, or by its number from 1."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    spam_labels: Sequence[str] = ()
    skip_labels: Sequence[str] = ()
    format: Literal["json", "text", "email"] | None = None
    encoding: str | None = None
    labelled: bool = True
    file_names: Container[str] = ()  # Of all that is read together, in lower case.
    note: Callable[[str], object] = lambda _: None


@dataclass(frozen=True)
class Table:
    """A file's texts, labels and ids. `locate` gives an index's position, such as "row 12"."""

    name: str
    texts: list[str]
    labels: list[str]
    ids: Sequence[object]
    locate: Callable[[int], str]

    def note_rows(self, what: str, indexes: Sequence[int], options: ReadOptions) -> None:
        if indexes:
            first = self.locate(indexes[0])
            options.note(f"{self.name}: {what}: {len(indexes):,} (the first is {first})")


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def cell_text(value: object) -> str:
    """A typed cell as a spreadsheet shows it. NaN, which differs from itself, is no value."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value)


def quoted(value: str) -> str:
    """A cell's value, short and escaped, for a note or an error."""
    return repr(value if len(value) <= _MAX_QUOTE_LENGTH else value[:_MAX_QUOTE_LENGTH] + "...")
