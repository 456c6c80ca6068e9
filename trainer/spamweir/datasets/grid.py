"""Rows of cells, from a CSV file or a sheet: their layout, and the table that they hold."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile

from spamweir.datasets.columns import ColumnSample
from spamweir.datasets.headers import TITLE_LINES, filled_cells, find_header
from spamweir.datasets.labels import is_label
from spamweir.datasets.mailboxes import join_texts
from spamweir.datasets.table import ReadOptions, Row, Table
from spamweir.errors import UserError


@dataclass(frozen=True)
class GridLayout:
    """Where the table lies among the rows of a file or sheet."""

    sample: ColumnSample
    start: int  # The index of the first row of data.
    width: int  # Up to the last column that has a name or is full.
    title_rows: int
    recognised: bool  # Whether known column names or labels were found.

    @classmethod
    def find(cls, source: str, head: Sequence[Row], options: ReadOptions) -> "GridLayout":
        """Detect the layout from `head`, the first rows."""
        numbers = [number for number, row in enumerate(head) if filled_cells(row)]
        rows = [head[number] for number in numbers]
        titles = len(list(takewhile(lambda row: filled_cells(row) == 1, rows[:TITLE_LINES])))
        # Labels must be most of a column. Of just two rows, skip the first, which may be a header.
        body = _sample(source, [], rows[-1:] if len(rows) == titles + 2 else rows[titles:])
        labels = [i for i in range(len(body.names)) if body.holds_labels(i, options)]
        header, first, is_known = find_header(rows, labels, options)
        sample = _sample(source, header, rows[first:])
        used = [i + 1 for i, name in enumerate(sample.names) if name or sample.is_full(i)]
        start, width = numbers[first - 1] + 1 if first else 0, max(used, default=len(sample.names))
        recognised = is_known or (bool(labels) and len(body.names) > 1)
        return cls(sample, start, width, first - bool(header), recognised)

    def read(self, rows: Iterable[Row], separator: str, how: str, options: ReadOptions) -> Table:
        """The table in `rows`, which begin at `start`. `how` names the format, for a note."""
        name, (texts, extra) = self.sample.source, self.sample.choose(how, options)
        *subjects_at, body_at, extra_at = kept = [*texts, *(extra or texts[:1])]
        # A text with unquoted separators spills into the next `spare` columns, or past `width`.
        text, width = max(texts), max(self.width, max(kept) + 1)
        after = takewhile(lambda i: i not in kept, range(text + 1, width))
        spare = len(list(takewhile(lambda i: self.sample.continues_text(i, options), after)))
        end = text + 1 + spare
        subjects, bodies, extras, spilled = list[Row](), Row(), Row(), list[int]()
        blanks: list[int] = []  # For each empty row, how many texts came before it.

        def locate(index: int) -> str:
            return f"row {self.start + index + bisect_right(blanks, index) + 1:,}"

        def rejoin(row: Row, index: int) -> None:
            surplus = len(list(dropwhile(lambda cell: not cell.strip(), row[: width - 1 : -1])))
            # Cells past the width are text if it is last, or if they pushed the label along.
            was_label, is_now = (is_label(row[extra_at + by], options) for by in (0, surplus))
            if surplus and end < width and (was_label or not is_now or not options.labelled):
                raise UserError(f"{name}, {locate(index)}: there are more cells than columns.")
            if "".join(row[text + 1 : end + surplus]).strip():
                spilled.append(index)
                whole = separator.join(row[text : end + surplus]).rstrip(separator)
                row[text : text + 1 + surplus] = [whole]

        for row in rows:
            if len(row) != width or spare:
                if len(row) < width:
                    row += [""] * (width - len(row))
                if any(row[width:]) or (spare and any(row[text + 1 : end])):
                    rejoin(row, len(bodies))
            if not (row[body_at].strip() or filled_cells(row)):
                blanks.append(len(bodies))
                continue
            bodies.append(row[body_at])
            extras.append(row[extra_at])
            if subjects_at:
                subjects.append([row[i] for i in subjects_at])

        labels, ids = (extras, []) if options.labelled else ([], extras if extra else [])
        table = Table(name, join_texts(name, subjects, bodies, options), labels, ids, locate)
        for what, count in ("title", self.title_rows), ("empty", len(blanks)):
            if count:
                options.note(f"{name}: {what} rows skipped: {count:,}")
        table.note_rows("texts joined again that spilled into the next columns", spilled, options)
        return table


def _sample(source: str, header: Row, rows: Sequence[Row]) -> ColumnSample:
    width = max(map(len, [header, *rows]))
    names = ["" if name.startswith("Unnamed: ") else name.strip() for name in header]  # By pandas.
    values = [[row[i] for row in rows if i < len(row)] for i in range(width)]
    return ColumnSample(source, names + [""] * (width - len(names)), values)
