"""Which of a table's first rows is its header, and where its data begins.

Rows are given without the empty ones. `labels` lists the columns whose values look like labels.
"""

import re
import unicodedata
from collections.abc import Sequence

from spamweir.datasets.columns import ID_NAMES, LABEL_NAMES, TEXT_NAMES
from spamweir.datasets.labels import BOOLEAN_LABELS, is_label, normalise
from spamweir.datasets.table import ReadOptions, Row

_MAX_TITLE_ROWS = 30
TITLE_LINES = 2  # up to this many leading rows of one cell are assumed to be a title
_MAX_LABEL_WORDS = 2
_NAME = re.compile(r"\s*[\w.()/#?-]{0,30}(?: [\w.()/#?-]{1,30}){0,2}\s*")
_WORD = re.compile(r"\s*(?:[^\W\d]\w{0,30})?\s*")


def filled_cells(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_data(row: Row, labels: list[int], options: ReadOptions) -> bool:
    return filled_cells(row) > 1 and any(is_label(row[i], options) for i in labels if i < len(row))


def named_header(rows: Sequence[Row], labels: list[int], options: ReadOptions) -> int | None:
    """The row above the data with the most column names that we know or were given."""
    given = [name for name in (options.text_column, options.label_column) if name]
    known = {
        *TEXT_NAMES,
        *LABEL_NAMES,
        *ID_NAMES,
        *(normalise(n) for n in given if not n.isdecimal()),
    }
    known.discard("spam")
    scores = []
    for number, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        names_spam = _names_spam_column(row, rows[number + 1 :])
        if _is_data(row, labels, options) and not names_spam:
            break
        # Below a title, a lone word is more likely a message than a header.
        is_lone = number > TITLE_LINES and filled_cells(row) == 1
        names = sum(normalise(cell) in known for cell in row)
        scores.append(0 if is_lone else names + names_spam)
    best = max(range(len(scores)), key=lambda number: (scores[number], number), default=None)
    return best if best is not None and scores[best] else None


def _names_spam_column(row: Row, below: Sequence[Row]) -> bool:
    """Whether "spam" in this row is a column's name, as it is above values such as 1 and 0."""
    columns = [i for i, cell in enumerate(row) if normalise(cell) == "spam"]
    cells = [normalise(later[i]) for later in below for i in columns if i < len(later)]
    return 2 * sum(cell in BOOLEAN_LABELS for cell in cells) > len(cells)


def unnamed_header(
    rows: Sequence[Row], labels: list[int], options: ReadOptions
) -> tuple[int | None, int]:
    """The header, if there is one, and the first row of data, when no name is known."""
    if rows and _numbers_columns(rows[0]):
        return 0, 1
    top = rows[:_MAX_TITLE_ROWS]
    first = next((i for i, row in enumerate(top) if _is_data(row, labels, options)), None)
    if first is None:
        is_header = len(rows) > 1 and filled_cells(rows[0]) > 1 and _all_match(_WORD, rows[0])
        return (0, 1) if is_header else (None, 0)
    tabular = [i for i, row in enumerate(top[:first]) if filled_cells(row) > 1]
    if not tabular:
        return None, first
    if options.spam_labels:
        # With --spam-label, the ham labels are unknown words. A label recurs in later rows, while
        # a column's name does not.
        column = labels[0]
        later = {row[column] for row in rows[first:] if column < len(row)}
        repeated = [i for i in tabular if column < len(rows[i]) and rows[i][column] in later]
        first = min(repeated, default=first)
        tabular = [i for i in tabular if i < first]
    if tabular and _could_be_header(rows[tabular[-1]], labels[0]):
        return tabular[-1], tabular[-1] + 1
    return None, min(tabular, default=first)


def _numbers_columns(row: Row) -> bool:
    """Whether the row is pandas' default header (0, 1 and so on), which looks like labels."""
    cells = row[1:] if row[0] == "" else row
    return len(cells) > 1 and cells == [str(number) for number in range(len(cells))]


def _could_be_header(row: Row, label: int) -> bool:
    """Whether every cell is a short name, or the label cell is a phrase like "Is this spam?"."""
    return _all_match(_NAME, row) or (
        label < len(row) and len(row[label].split()) > _MAX_LABEL_WORDS
    )


def _all_match(pattern: re.Pattern[str], row: Row) -> bool:
    """Combining marks are ignored: `\\w` does not match the vowel signs of Hindi or Thai."""
    cells = ("".join(c for c in cell if unicodedata.category(c)[0] != "M") for cell in row)
    return all(map(pattern.fullmatch, cells))
