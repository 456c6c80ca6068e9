"""Which of a table's first rows that are not empty is its header, and where its data begins."""

import re

from spamweir.datasets.columns import ID_NAMES, LABEL_NAMES, TEXT_NAMES
from spamweir.datasets.labels import BOOLEAN_LABELS, is_label, normalise
from spamweir.datasets.table import ReadOptions, Row

TITLE_LINES = 2  # Up to this many leading rows of one cell are assumed to be a title.
_MAX_TITLE_ROWS = 30
_LETTER = r"\w\u0300-\u1dff"  # `\w` alone lacks the vowel signs of Hindi or Thai.
_NAME = re.compile(rf"\s*[{_LETTER}.()/#?-]{{0,30}}(?: [{_LETTER}.()/#?-]{{1,30}}){{0,2}}\s*")
_WORD = re.compile(rf"\s*(?:[^\W\d][{_LETTER}]{{0,30}})?\s*")


def filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: list[Row], labels: list[int], options: ReadOptions) -> tuple[Row, int, bool]:
    """The header or [], the first row of data, and whether the header has a name that we know."""
    flags = (*options.text_columns, options.label_column)
    given = {normalise(name) for name in flags if name and not name.isdecimal()}
    known = {*TEXT_NAMES, *LABEL_NAMES, *ID_NAMES, *given} - {"spam"}
    best, first = (0, 0), None
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        is_table = filled_cells(row) > 1
        names_spam = _names_spam_column(row, rows[number + 1 :])
        if is_table and not names_spam and any(is_label(_cell(row, i), options) for i in labels):
            first = number
            break
        # Below a title, a lone word is more likely a message than a header.
        if is_table or number <= TITLE_LINES:
            names = sum(normalise(cell) in known for cell in row)
            best = max(best, (names + names_spam, number))
    if best[0]:
        return rows[best[1]], best[1] + 1, True
    is_words = len(rows) > 1 and filled_cells(rows[0]) > 1 and all(map(_WORD.fullmatch, rows[0]))
    if (is_words and first is None) or (rows and _numbers_columns(rows[0])):
        return rows[0], 1, False
    if first is None:
        return [], 0, False
    above = [i for i in range(first) if filled_cells(rows[i]) > 1]
    # An unknown label recurs in later rows, while a column's name does not.
    later = {_cell(row, labels[0]) for row in rows[first:]} - {""}
    first = min((i for i in above if _cell(rows[i], labels[0]) in later), default=first)
    above = [i for i in above if i < first]
    header = rows[above[-1]] if above else []
    # A header has short names, or else a question such as "Is this spam?" above the labels.
    if header and (all(map(_NAME.fullmatch, header)) or len(_cell(header, labels[0]).split()) > 2):
        return header, above[-1] + 1, False
    return [], min(above, default=first), False


def _cell(row: Row, column: int) -> str:
    return row[column] if column < len(row) else ""


def _names_spam_column(row: Row, below: list[Row]) -> bool:
    """Whether "spam" in this row is a column's name, as it is above values such as 1 and 0."""
    columns = [i for i, cell in enumerate(row) if normalise(cell) == "spam"]
    cells = [normalise(later[i]) for later in below for i in columns if i < len(later)]
    return 2 * sum(cell in BOOLEAN_LABELS for cell in cells) > len(cells)


def _numbers_columns(row: Row) -> bool:
    """Whether the row is pandas' default header (0, 1 and so on), which looks like labels."""
    cells = row[1:] if row[0] == "" else row
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]
