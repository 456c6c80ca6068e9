import io

import pytest
from openpyxl import Workbook

from spamweir.errors import UserError


def workbook(**sheets):
    book, file = Workbook(), io.BytesIO()
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in cells:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_every_sheet_of_messages_is_read_and_the_others_are_named(rows):
    notes = []
    content = workbook(
        notes=[["Exported for the team"]],
        may=[["May"], [], [None, "text", "spam"], [None, "Win now", True], [None, 645, False]],
        june=[["ham", "See you"]],
        hidden=[["spam", "Old"]],
    )
    found = rows(content, "book.xlsx", note=notes.append)
    assert found == [("Win now", True), ("645", False), ("See you", False)]
    assert [note.split("'")[1] for note in notes if note.startswith("Skipped")] == [
        "hidden",
        "notes",
    ]


def test_a_bad_label_is_named_by_sheet_and_row(rows):
    with pytest.raises(UserError, match="sheet 'may', row 4: the label 'maybe'"):
        rows(workbook(may=[[], ["text", "label"], ["a", "spam"], ["b", "maybe"]]), "book.xlsx")


def test_a_damaged_workbook_is_refused(rows):
    with pytest.raises(UserError, match="cannot be opened as a workbook"):
        rows(workbook(may=[["ham", "hi"]])[:-100], "book.xlsx")


def test_a_sheet_past_the_limit_is_refused(rows, monkeypatch):
    monkeypatch.setattr("spamweir.datasets.workbook.MAX_SHEET_CELLS", 4)
    assert len(rows(workbook(may=[["ham", "hi"]] * 2), "book.xlsx")) == 2
    with pytest.raises(UserError, match="spans more than 4 cells"):
        rows(workbook(may=[["ham", "hi"]] * 3), "book.xlsx")
