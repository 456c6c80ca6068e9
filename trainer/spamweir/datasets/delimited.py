"""CSV and TSV: which separator a file has, and whether it is a table at all."""

import csv
from _csv import Reader
from collections import Counter
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from spamweir.charsets import TextFile
from spamweir.datasets.columns import TEXT_NAMES
from spamweir.datasets.grid import GridLayout
from spamweir.datasets.labels import CLASS_NAMES, label_in_name, normalise
from spamweir.datasets.lines import read_lines
from spamweir.datasets.table import SAMPLE_ROWS, ReadOptions, Table
from spamweir.errors import UserError

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars"}
MAX_CELL_CHARACTERS = 50_000_000
_MIN_REGULARITY = 0.8


class _Attempt:
    """A file read with one separator. `regularity` is the share of rows of the commonest width."""

    def __init__(self, file: TextFile, separator: str, quote: str | None, options: ReadOptions):
        self.file, self.separator, self.quote, self.padded = file, separator, quote, False
        seconds = [row[1] for row in islice(self.rows(strict=False), SAMPLE_ROWS) if len(row) > 1]
        self.padded = 2 * sum(cell.startswith(" ") for cell in seconds) > len(seconds)
        head = list(islice(self.rows(strict=False), SAMPLE_ROWS))
        self.layout = GridLayout.find(file.name, head, options)
        widths = Counter(map(len, filter(None, head[self.layout.start :])))
        commonest = max((rows for width, rows in widths.items() if width > 1), default=0)
        self.length, self.regularity = widths.total(), commonest / (widths.total() or 1)

    def rows(self, strict: bool = True) -> Reader:
        dialect: Any = {"delimiter": self.separator, "skipinitialspace": self.padded}
        return csv.reader(self.file.lines(), quotechar=self.quote, strict=strict, **dialect)

    def could_be_prose(self) -> bool:
        """Lines such as "1,000 free texts" and "Yes, I will" can pass for a table."""
        layout, sample = self.layout, self.layout.sample
        firsts = {normalise(values[0]) for values in sample.values if values}
        if self.padded and not any(sample.names) and firsts & {"yes", "no"}:
            return True
        if self.regularity >= _MIN_REGULARITY and self.length > 1:
            return not (layout.recognised or self.separator == "\t")
        if not (layout.recognised and self.length) or self.padded or layout.title_rows:
            return True
        has_label = layout.width > 1 and not firsts.isdisjoint(CLASS_NAMES)
        return not has_label and TEXT_NAMES.isdisjoint(map(normalise, sample.names))

    def is_quoted(self) -> bool:
        """Whether a TSV file's quotes enclose cells, as a spreadsheet's do, or are text."""
        rows, lines = self.rows(), islice(self.file.lines(), self.layout.start, None)
        with suppress(csv.Error):
            # Two stray quotes can enclose whole rows. A text of several lines has some with no tab.
            is_one_line_each = sum(1 for _ in rows) == rows.line_num
            return is_one_line_each or any("\t" not in line and line.strip() for line in lines)
        return False

    def read(self, options: ReadOptions) -> Table:
        rows, start, separator = self.rows(), self.layout.start, self.separator + " " * self.padded
        how = f"{self.file.describe()}, separated by {SEPARATORS[self.separator]}"
        try:
            table = self.layout.read(islice(rows, start, None), separator, how, options)
        except csv.Error as error:
            rows, line = self.rows(), 1
            with suppress(csv.Error):
                for _ in rows:
                    line = rows.line_num + 1
            raise UserError(
                f"{self.file.name}, line {line:,}: a quoted cell is broken ({error}). "
                'Close the quote, and write a quote inside the cell as "".'
            ) from None
        if rows.line_num > start + len(table.texts):
            spanning = [index for index, text in enumerate(table.texts) if "\n" in text]
            table.note_rows("texts of several lines", spanning, options)
        return table


def read_delimited(file: TextFile, suffix: str, options: ReadOptions) -> Table:
    """Read with the separator that fits best, or line by line if the file is not a table."""
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    attempts = {each: _Attempt(file, each, '"', options) for each in SEPARATORS}
    best = max(attempts.values(), key=lambda each: (each.layout.recognised, each.regularity))
    is_table = suffix in (".csv", ".tsv") or options.text_columns or options.label_column
    needs_labels = options.labelled and not label_in_name(Path(file.name).name, options)
    if best.could_be_prose() and not (is_table or (needs_labels and best.layout.recognised)):
        return read_lines(file, options)
    if best.layout.width == 1 or not (best.layout.recognised or best.regularity >= _MIN_REGULARITY):
        best = attempts["\t" if suffix == ".tsv" else ","]
    if best.separator == "\t" and not best.is_quoted():
        best = _Attempt(file, "\t", None, options)
    return best.read(options)
