"""CSV and TSV, and plain text with one message on each line."""

import csv
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING

from trainer.corpus.folders import label_of_file
from trainer.corpus.grid import Layout, Row
from trainer.corpus.table import SAMPLE_ROWS, Reading, Table, TextFile
from trainer.errors import UserError

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
MAX_CELL_CHARACTERS = 50_000_000

_TABLE_SUFFIXES = (".csv", ".tsv")
_MOST_ROWS = 0.8


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    padded: bool = False

    def rows(self, file: TextFile, strict: bool = True) -> "Reader":
        return csv.reader(
            file.lines(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=strict,
        )

    def head(self, file: TextFile) -> list[Row]:
        return list(islice(self.rows(file, strict=False), SAMPLE_ROWS))


def read_delimited(file: TextFile, reading: Reading) -> Table:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    dialect, head, layout = max(
        (_attempt(file, separator, reading) for separator in SEPARATORS),
        key=lambda attempt: (attempt[2].recognised, _regularity(attempt[1], attempt[2])),
    )
    is_regular = _regularity(head, layout) >= _MOST_ROWS
    is_declared = PurePath(file.name).suffix.lower() in _TABLE_SUFFIXES or reading.text_column
    if not (layout.recognised or (is_regular and (is_declared or dialect.separator == "\t"))):
        if not is_declared:
            return read_lines(file, reading)
        dialect, head, layout = _attempt(file, ",", reading)
    elif layout.width == 1:
        dialect, head, layout = _attempt(file, ",", reading)
    if dialect.separator == "\t" and not _is_quoted(file, dialect, layout.start):
        dialect = replace(dialect, quotes=False)
        layout = Layout.find(file.name, dialect.head(file), reading)
    return _read(file, dialect, layout, reading)


def read_lines(file: TextFile, reading: Reading) -> Table:
    """Blank lines between messages are kept, so that line N of a result is about line N."""
    texts = [line.removesuffix("\n") for line in file.lines()]
    while texts and not texts[-1].strip():
        texts.pop()
    labels = [label_of_file(file.name, reading)] * len(texts) if reading.labelled else []
    reading.note(f"{file.name}: {file.encoding}, one message on each line")
    return Table(file.name, texts, labels, [], lambda index: f"line {index + 1:,}")


def _attempt(
    file: TextFile, separator: str, reading: Reading
) -> tuple[_Dialect, list[Row], Layout]:
    dialect = _Dialect(separator)
    head = dialect.head(file)
    seconds = [row[1] for row in head if len(row) > 1]
    if 2 * sum(cell.startswith(" ") for cell in seconds) > len(seconds):
        dialect = replace(dialect, padded=True)
        head = dialect.head(file)
    return dialect, head, Layout.find(file.name, head, reading)


def _regularity(head: list[Row], layout: Layout) -> float:
    """The share of rows that have the commonest width, if that is two cells or more."""
    widths = Counter(len(row) for row in head[max(layout.start - 1, 0) :] if row)
    return max((n for width, n in widths.items() if width > 1), default=0) / (widths.total() or 1)


def _is_quoted(file: TextFile, dialect: _Dialect, start: int) -> bool:
    """Whether a TSV file's quotes enclose cells, as a spreadsheet's do, or belong to the text."""
    rows = dialect.rows(file)
    try:
        count = sum(1 for _ in rows)
    except csv.Error:
        return False
    # Two stray quotes can enclose whole rows. A text that really has several lines leaves some
    # without a tab.
    lines = islice(file.lines(), start, None)
    return count == rows.line_num or any("\t" not in line and line.strip() for line in lines)


def _read(file: TextFile, dialect: _Dialect, layout: Layout, reading: Reading) -> Table:
    rows = dialect.rows(file)
    how = f"{file.encoding}, separated by {SEPARATORS[dialect.separator]}"
    try:
        table = layout.read(islice(rows, layout.start, None), dialect.separator, how, reading)
    except csv.Error as error:
        raise UserError(
            f"{file.name}, line {_broken_line(file, dialect):,}: a quoted cell is broken "
            f'({error}). Close the quote, and write a quote inside the cell as "".'
        ) from None
    if rows.line_num > layout.start + len(table.texts):
        spanning = [index for index, text in enumerate(table.texts) if "\n" in text]
        if spanning:
            reading.note(
                f"{file.name}: quoted texts that run over several lines: {len(spanning):,} "
                f"(the first is {table.place(spanning[0])})"
            )
    return table


def _broken_line(file: TextFile, dialect: _Dialect) -> int:
    """The line on which the first unreadable row begins."""
    rows, line = dialect.rows(file), 1
    with suppress(csv.Error):
        for _ in rows:
            line = rows.line_num + 1
    return line
