"""Rows of cells, from a CSV file or a sheet: where the header is, and the columns below it."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from trainer.corpus.columns import ID_NAMES, LABEL_NAMES, TEXT_NAMES, Columns, Sample
from trainer.corpus.labels import ANSWERS, is_label, plain
from trainer.corpus.table import Reading, Table
from trainer.errors import UserError

Row = list[str]

_MOST_TITLE_ROWS = 30
_TITLE_LINES = 2
_LABEL_WORDS = 2
_NAME = re.compile(r"\s*[\w.()/#?-]{0,30}(?: [\w.()/#?-]{1,30}){0,2}\s*")
_WORD = re.compile(r"\s*(?:[^\W\d]\w{0,30})?\s*")
_PANDAS_BLANK = re.compile(r"Unnamed: \d+")
_NEARLY_ALL = 0.9


@dataclass(frozen=True)
class Layout:
    """`start` is the index of the first row of data, and `width` leaves out stray cells."""

    sample: Sample
    start: int
    width: int
    title_rows: int
    recognised: bool

    @classmethod
    def find(cls, source: str, head: Sequence[Row], reading: Reading) -> "Layout":
        """From the first rows. It is `recognised` if known names or labels show it is a table."""
        numbers = [number for number, row in enumerate(head) if _filled(row)]
        rows = [head[number] for number in numbers]
        titles = sum(1 for _ in takewhile(lambda row: _filled(row) == 1, rows[:_TITLE_LINES]))
        # In a table of two rows, a header would outvote the only label.
        whole = _sample(source, [], rows[-1:] if len(rows) == titles + 2 else rows[titles:])
        labels = [i for i in range(len(whole.names)) if whole.holds_labels(i, reading)]
        header = _named_header(rows, labels, reading)
        recognised = header is not None or (bool(labels) and len(whole.names) > 1)
        if header is None:
            header, first = _unnamed_header(rows, labels, reading)
        else:
            first = header + 1
        names = [] if header is None else rows[header]
        sample = _sample(source, names, rows[first:])
        real = [
            bool(name) or sum(map(bool, values)) > _NEARLY_ALL * (len(rows) - first)
            for name, values in zip(sample.names, sample.values, strict=True)
        ]
        width = max((i + 1 for i, is_real in enumerate(real) if is_real), default=len(real))
        start = numbers[first - 1] + 1 if first else 0
        return cls(sample, start, width, first if header is None else header, recognised)

    def read(self, rows: Iterable[Row], separator: str, how: str, reading: Reading) -> Table:
        """The table in `rows`, which begin at `start`. `how` tells the user the file's format."""
        name, columns = self.sample.source, self.sample.choose(reading)
        extra = columns.label if reading.labelled else columns.id
        text_at, extra_at = columns.text, columns.text if extra is None else extra
        width = max(self.width, text_at + 1, extra_at + 1)
        texts: list[str] = []
        extras: list[str] = []
        blanks: list[int] = []
        spilled = 0

        def place(index: int) -> str:
            return f"row {self.start + index + bisect_right(blanks, index) + 1:,}"

        for row in rows:
            if len(row) < width:
                row += [""] * (width - len(row))
            elif len(row) > width and "".join(row[width:]).strip():
                self._require_room(columns, width, place(len(texts)))
                row[text_at] = separator.join(row[text_at:]).rstrip(separator)
                spilled += 1
            if not row[text_at].strip() and not _filled(row):
                blanks.append(len(texts))
                continue
            texts.append(row[text_at])
            extras.append(row[extra_at])

        reading.note(f"{name}: {how}; {self.sample.describe(columns)}")
        for count, what in [
            (self.title_rows, "title rows skipped above the table"),
            (len(blanks), "empty rows skipped"),
            (spilled, "texts joined again that had spilled into the next columns"),
        ]:
            if count:
                reading.note(f"{name}: {what}: {count:,}")
        if reading.labelled:
            return Table(name, texts, extras, [], place)
        return Table(name, texts, [], [] if extra is None else [*extras], place)

    def _require_room(self, columns: Columns, width: int, place: str) -> None:
        """Surplus cells can only be the rest of the text if the text comes last."""
        if columns.text != width - 1:
            raise UserError(
                f"{self.sample.source}, {place}: there are more cells than the table's {width} "
                f"columns. Put the value of {self.sample.title(columns.text)} in double quotes."
            )


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _sample(source: str, header: Row, rows: Sequence[Row]) -> Sample:
    width = max(map(len, [header, *rows]))
    names = ["" if _PANDAS_BLANK.fullmatch(name) else name.strip() for name in header]
    values = [[row[i] for row in rows if i < len(row)] for i in range(width)]
    return Sample(source, names + [""] * (width - len(names)), values)


def _is_data(row: Row, labels: list[int], reading: Reading) -> bool:
    return _filled(row) > 1 and any(is_label(row[i], reading) for i in labels if i < len(row))


def _named_header(rows: Sequence[Row], labels: list[int], reading: Reading) -> int | None:
    """The row above the data with the most column names that we know or were given."""
    given = [name for name in (reading.text_column, reading.label_column) if name]
    known = {*TEXT_NAMES, *LABEL_NAMES, *ID_NAMES, *(plain(n) for n in given if not n.isdecimal())}
    known.discard("spam")
    scores = []
    for number, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        if _is_data(row, labels, reading) and not _names_spam_column(row, rows[number + 1 :]):
            break
        # Below a title, a lone word is more likely a message than a header.
        is_lone = number > _TITLE_LINES and _filled(row) == 1
        names = sum(plain(cell) in known for cell in row)
        scores.append(0 if is_lone else names + _names_spam_column(row, rows[number + 1 :]))
    best = max(range(len(scores)), key=lambda number: (scores[number], number), default=None)
    return best if best is not None and scores[best] else None


def _names_spam_column(row: Row, below: Sequence[Row]) -> bool:
    """The word spam is a label, but above answers such as 1 and 0 it is a column's name."""
    columns = [i for i, cell in enumerate(row) if plain(cell) == "spam"]
    cells = [plain(later[i]) for later in below for i in columns if i < len(later)]
    return 2 * sum(cell in ANSWERS for cell in cells) > len(cells)


def _unnamed_header(
    rows: Sequence[Row], labels: list[int], reading: Reading
) -> tuple[int | None, int]:
    """The header, if there is one, and the first row of data, when no name is known."""
    if rows and _numbers_columns(rows[0]):
        return 0, 1
    top = rows[:_MOST_TITLE_ROWS]
    first = next((i for i, row in enumerate(top) if _is_data(row, labels, reading)), None)
    if first is None:
        is_header = len(rows) > 1 and _filled(rows[0]) > 1 and _all_match(_WORD, rows[0])
        return (0, 1) if is_header else (None, 0)
    tabular = [i for i, row in enumerate(top[:first]) if _filled(row) > 1]
    if not tabular:
        return None, first
    if reading.spam_labels:
        # Rows of ham hold no label that we know, but theirs comes again and a name does not.
        column = labels[0]
        later = {row[column] for row in rows[first:] if column < len(row)}
        repeated = [i for i in tabular if column < len(rows[i]) and rows[i][column] in later]
        first = min(repeated, default=first)
        tabular = [i for i in tabular if i < first]
    if tabular and _could_be_header(rows[tabular[-1]], labels[0]):
        return tabular[-1], tabular[-1] + 1
    return None, min(tabular, default=first)


def _numbers_columns(row: Row) -> bool:
    """pandas heads unnamed columns 0, 1 and so on, which would pass for labels."""
    cells = row[1:] if row[0] == "" else row
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]


def _could_be_header(row: Row, label: int) -> bool:
    """Short names, or a phrase such as "Is this spam?" where no mistyped label would be so long."""
    return _all_match(_NAME, row) or (label < len(row) and len(row[label].split()) > _LABEL_WORDS)


def _all_match(pattern: re.Pattern[str], row: Row) -> bool:
    """Marks are left out, since `\\w` does not match the vowel signs of Hindi or Thai."""
    cells = ("".join(c for c in cell if unicodedata.category(c)[0] != "M") for cell in row)
    return all(map(pattern.fullmatch, cells))
