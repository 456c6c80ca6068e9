"""Rows of cells, from a CSV file or a sheet: their layout, and the table that they hold."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from spamweir.datasets.columns import Columns, ColumnSample
from spamweir.datasets.headers import TITLE_LINES, filled_cells, named_header, unnamed_header
from spamweir.datasets.table import ReadOptions, Row, Table
from spamweir.errors import UserError

_PANDAS_BLANK = re.compile(r"Unnamed: \d+")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class GridLayout:
    """Where the table lies among the rows of a file or sheet.

    `start` is the index of the first row of data, and `width` leaves out stray cells.
    `recognised` says that known column names or labels were found.
    """

    sample: ColumnSample
    start: int
    width: int
    title_rows: int
    recognised: bool

    @classmethod
    def find(cls, source: str, head: Sequence[Row], options: ReadOptions) -> "GridLayout":
        """Detect the layout from `head`, the first rows."""
        numbers = [number for number, row in enumerate(head) if filled_cells(row)]
        rows = [head[number] for number in numbers]
        body = _sample(source, [], _below_titles(rows))
        labels = [i for i in range(len(body.names)) if body.holds_labels(i, options)]
        header = named_header(rows, labels, options)
        recognised = header is not None or (bool(labels) and len(body.names) > 1)
        if header is None:
            header, first = unnamed_header(rows, labels, options)
        else:
            first = header + 1
        names = [] if header is None else rows[header]
        sample = _sample(source, names, rows[first:])
        width = _width(sample, len(rows) - first)
        start = numbers[first - 1] + 1 if first else 0
        title_rows = first if header is None else header
        return cls(sample, start, width, title_rows, recognised)

    def read(self, rows: Iterable[Row], separator: str, how: str, options: ReadOptions) -> Table:
        """The table in `rows`, which begin at `start`. `how` names the format, for a note."""
        name, columns = self.sample.source, self.sample.choose(options)
        # Beside the text, one more column is kept: the label, or else the id if there is one.
        extra = columns.label if options.labelled else columns.id
        text_at, extra_at = columns.text, columns.text if extra is None else extra
        width = max(self.width, text_at + 1, extra_at + 1)
        texts: list[str] = []
        extras: list[str] = []
        blanks: list[int] = []  # for each empty row, how many texts came before it
        spilled = 0

        def locate(index: int) -> str:
            return f"row {self.start + index + bisect_right(blanks, index) + 1:,}"

        for row in rows:
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and "".join(row[width:]).strip():
                self._require_text_last(columns, width, locate(len(texts)))
                row[text_at] = separator.join(row[text_at:]).rstrip(separator)
                spilled += 1
            if not row[text_at].strip() and not filled_cells(row):
                blanks.append(len(texts))
                continue
            texts.append(row[text_at])
            extras.append(row[extra_at])

        options.note(f"{name}: {how}; {self.sample.describe(columns)}")
        for count, what in [
            (self.title_rows, "title rows skipped above the table"),
            (len(blanks), "empty rows skipped"),
            (spilled, "texts joined again that had spilled into the next columns"),
        ]:
            if count:
                options.note(f"{name}: {what}: {count:,}")
        if options.labelled:
            return Table(name, texts, extras, [], locate)
        return Table(name, texts, [], [] if extra is None else [*extras], locate)

    def _require_text_last(self, columns: Columns, width: int, location: str) -> None:
        """Surplus cells can only be the rest of the text if the text comes last."""
        if columns.text != width - 1:
            raise UserError(
                f"{self.sample.source}, {location}: there are more cells than the table's {width} "
                f"columns. Put the value of {self.sample.title(columns.text)} in double quotes."
            )


def _below_titles(rows: Sequence[Row]) -> Sequence[Row]:
    titles = sum(1 for _ in takewhile(lambda row: filled_cells(row) == 1, rows[:TITLE_LINES]))
    # Labels must be most of a column. Of just two rows, skip the first, which may be a header.
    return rows[-1:] if len(rows) == titles + 2 else rows[titles:]


def _width(sample: ColumnSample, rows: int) -> int:
    """Count columns up to the last that has a name, or a value in nearly all the rows."""
    for column in reversed(range(len(sample.names))):
        if sample.names[column] or sum(map(bool, sample.values[column])) > _NEARLY_ALL * rows:
            return column + 1
    return len(sample.names)


def _sample(source: str, header: Row, rows: Sequence[Row]) -> ColumnSample:
    width = max(map(len, [header, *rows]))
    names = ["" if _PANDAS_BLANK.fullmatch(name) else name.strip() for name in header]
    values = [[row[i] for row in rows if i < len(row)] for i in range(width)]
    return ColumnSample(source, names + [""] * (width - len(names)), values)
