"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from spamweir.datasets.grid import GridLayout
from spamweir.datasets.table import SAMPLE_ROWS, NoMessagesError, ReadOptions, Row, Table, cell_text
from spamweir.errors import UserError

MAX_SHEET_CELLS = 20_000_000


def read_workbook(path: Path, data: bytes, options: ReadOptions) -> list[Table]:
    """Every visible sheet that holds messages."""
    sheets = [
        (GridLayout.find(title, rows[:SAMPLE_ROWS], options), rows)
        for title, rows in _sheets(path, data, options)
    ]
    tables, problems = [], list[NoMessagesError]()
    for layout, rows in sheets:
        try:
            if not layout.recognised and any(other.recognised for other, _ in sheets):
                raise NoMessagesError(f"{layout.sample.source}: it has no known columns or labels")
            tables.append(layout.read(rows[layout.start :], ",", "a workbook", options))
        except NoMessagesError as problem:
            problems.insert(0 if layout.recognised else len(problems), problem)
    if problems and not tables:
        raise problems[0]
    for skipped in problems:
        options.note(f"Skipped {skipped}")
    return tables


def _sheets(path: Path, data: bytes, options: ReadOptions) -> Iterator[tuple[str, list[Row]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            title = f"{path}, sheet {sheet.name!r}"
            if sheet.visible != SheetVisibleEnum.Visible:
                options.note(f"Skipped {title}: it is hidden")
                continue
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            if (cells.total_height + 1) * (cells.total_width + 1) > MAX_SHEET_CELLS:
                advice = "Delete any stray cell far from the table, or save it as CSV."
                raise UserError(f"{title} spans more than {MAX_SHEET_CELLS:,} cells. {advice}")
            if rows := cells.to_python(skip_empty_area=False):
                yield title, [list(map(cell_text, row)) for row in rows]
    except CalamineError as error:
        kind = f"a {path.suffix or 'zip or Office'} file that cannot be opened as a workbook"
        raise NoMessagesError(f"{path} is {kind}: {error}.") from None
