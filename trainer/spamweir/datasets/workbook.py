"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from spamweir.datasets.columns import MissingColumnError
from spamweir.datasets.grid import GridLayout
from spamweir.datasets.table import SAMPLE_ROWS, ReadOptions, Row, Table, cell_text, quoted
from spamweir.errors import UserError

MAX_SHEET_CELLS = 20_000_000


def read_workbook(name: str, data: bytes, options: ReadOptions) -> list[Table]:
    """Every visible sheet that holds messages."""
    sheets = [
        (GridLayout.find(f"{name}, sheet {quoted(title)}", rows[:SAMPLE_ROWS], options), rows)
        for title, rows in _sheets(name, data, options)
    ]
    any_recognised = any(layout.recognised for layout, _ in sheets)
    tables, problems = [], []
    for layout, rows in sheets:
        if any_recognised and not layout.recognised:
            options.note(f"{layout.sample.source}: skipped, as it has no known columns or labels")
            continue
        try:
            tables.append(layout.read(rows[layout.start :], ",", "a workbook", options))
        except MissingColumnError as problem:
            problems.append(problem)
    if problems and not tables:
        raise problems[0]
    for skipped in problems:
        options.note(f"Skipped {skipped}")
    return tables


def _sheets(name: str, data: bytes, options: ReadOptions) -> Iterator[tuple[str, list[Row]]]:
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for sheet in workbook.sheets_metadata:
            if sheet.visible != SheetVisibleEnum.Visible:
                options.note(f"{name}, sheet {quoted(sheet.name)}: skipped, as it is hidden")
                continue
            cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            if (cells.total_height + 1) * (cells.total_width + 1) > MAX_SHEET_CELLS:
                raise UserError(
                    f"{name}, sheet {quoted(sheet.name)} spans more than {MAX_SHEET_CELLS:,} "
                    "cells. Delete any stray cell far from the table, or save it as CSV."
                )
            rows = cells.to_python(skip_empty_area=False)
            if rows:
                yield sheet.name, [list(map(cell_text, row)) for row in rows]
    except CalamineError as error:
        raise UserError(f"{name} cannot be opened as a workbook: {error}.") from None
