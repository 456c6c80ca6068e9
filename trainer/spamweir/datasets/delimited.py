"""CSV and TSV, and plain text with one message on each line."""

import csv
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING

from spamweir.datasets.columns import TEXT_NAMES
from spamweir.datasets.grid import GridLayout
from spamweir.datasets.labels import CLASS_NAMES, label_of_file, normalise
from spamweir.datasets.table import SAMPLE_ROWS, ReadOptions, Row, Table, TextFile
from spamweir.errors import UserError

if TYPE_CHECKING:
    from _csv import Reader

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
MAX_CELL_CHARACTERS = 50_000_000

_SUFFIXES = (".csv", ".tsv")
_MIN_REGULARITY = 0.8  # in a table, at least this share of rows has the same width


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    padded: bool = False  # a space follows each separator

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


@dataclass(frozen=True)
class _Attempt:
    """The start of a file, read with one separator."""

    dialect: _Dialect
    layout: GridLayout
    widths: Counter[int]

    @classmethod
    def make(cls, file: TextFile, dialect: _Dialect, options: ReadOptions) -> "_Attempt":
        head = dialect.head(file)
        second_cells = [row[1] for row in head if len(row) > 1]
        if 2 * sum(cell.startswith(" ") for cell in second_cells) > len(second_cells):
            dialect = replace(dialect, padded=True)
            head = dialect.head(file)
        layout = GridLayout.find(file.name, head, options)
        return cls(dialect, layout, Counter(map(len, filter(None, head[layout.start :]))))

    @property
    def regularity(self) -> float:
        """The share of rows that have the commonest width, if that is two cells or more."""
        commonest = max((rows for width, rows in self.widths.items() if width > 1), default=0)
        return commonest / (self.widths.total() or 1)

    @property
    def could_be_prose(self) -> bool:
        """Lines such as "1,000 free texts" and "Message, from your bank" can pass for a table."""
        rows, layout = self.widths.total(), self.layout
        if self.dialect.padded and not any(layout.sample.names) and self._starts_with_yes_or_no:
            return True
        if self.regularity >= _MIN_REGULARITY and rows > 1:
            return not (layout.recognised or self.dialect.separator == "\t")
        if not (layout.recognised and rows) or self.dialect.padded or layout.title_rows:
            return True
        first_cells = (normalise(values[0]) for values in layout.sample.values if values)
        has_label = layout.width > 1 and not CLASS_NAMES.keys().isdisjoint(first_cells)
        return not has_label and TEXT_NAMES.isdisjoint(map(normalise, layout.sample.names))

    @property
    def _starts_with_yes_or_no(self) -> bool:
        """Replies such as "Yes, I will" and "No, thanks" look like a label and a text."""
        first_cells = (cell for values in self.layout.sample.values[:1] for cell in values)
        return not {"yes", "no"}.isdisjoint(map(normalise, first_cells))


def read_delimited(file: TextFile, options: ReadOptions) -> Table:
    """Read with the separator that fits best, or line by line if the file is not a table."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    attempts = {each: _Attempt.make(file, _Dialect(each), options) for each in SEPARATORS}
    best = max(attempts.values(), key=lambda each: (each.layout.recognised, each.regularity))
    suffix = PurePath(file.name).suffix.lower()
    is_table = suffix in _SUFFIXES or options.text_column or options.label_column
    if best.could_be_prose and not (is_table or (options.labelled and best.layout.recognised)):
        return read_lines(file, options)
    if best.layout.width == 1 or not (best.layout.recognised or best.regularity >= _MIN_REGULARITY):
        best = attempts["\t" if suffix == ".tsv" else ","]
    if best.dialect.separator == "\t" and not _is_quoted(file, best.dialect, best.layout.start):
        best = _Attempt.make(file, _Dialect("\t", quotes=False), options)
    return _read(file, best.dialect, best.layout, options)


def read_lines(file: TextFile, options: ReadOptions) -> Table:
    """Blank lines between messages are kept, so that line N of a result is about line N."""
    texts = [line.removesuffix("\n") for line in file.lines()]
    while texts and not texts[-1].strip():
        texts.pop()
    labels = [label_of_file(file.name, options)] * len(texts) if options.labelled else []
    options.note(f"{file.name}: {file.encoding}, one message on each line")
    return Table(file.name, texts, labels, [], lambda index: f"line {index + 1:,}")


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


def _read(file: TextFile, dialect: _Dialect, layout: GridLayout, options: ReadOptions) -> Table:
    rows = dialect.rows(file)
    how = f"{file.encoding}, separated by {SEPARATORS[dialect.separator]}"
    try:
        table = layout.read(islice(rows, layout.start, None), dialect.separator, how, options)
    except csv.Error as error:
        raise UserError(
            f"{file.name}, line {_broken_line(file, dialect):,}: a quoted cell is broken "
            f'({error}). Close the quote, and write a quote inside the cell as "".'
        ) from None
    if rows.line_num > layout.start + len(table.texts):
        spanning = [index for index, text in enumerate(table.texts) if "\n" in text]
        if spanning:
            options.note(
                f"{file.name}: quoted texts that run over several lines: {len(spanning):,} "
                f"(the first is {table.locate(spanning[0])})"
            )
    return table


def _broken_line(file: TextFile, dialect: _Dialect) -> int:
    """The line on which the first unreadable row begins."""
    rows, line = dialect.rows(file), 1
    with suppress(csv.Error):
        for _ in rows:
            line = rows.line_num + 1
    return line
