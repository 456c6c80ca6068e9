"""Which reader a path needs, judged by its content before its name."""

import csv
import re
import sys
from dataclasses import replace
from pathlib import Path

from spamweir.datasets.delimited import read_delimited, read_lines
from spamweir.datasets.folders import read_folder
from spamweir.datasets.mailboxes import is_mail, read_mailbox
from spamweir.datasets.records import read_records
from spamweir.datasets.table import ReadOptions, Table, TextFile
from spamweir.datasets.workbook import read_workbook
from spamweir.errors import UserError
from spamweir.mail import mail_text

STANDARD_INPUT = Path("-")

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".ods", *_JSON_SUFFIXES)
_JSON_START = re.compile(r'\s*+\[?\s*+\{\s*+["}]')
# An array, or an object that is spread over several lines.
_ONE_DOCUMENT = re.compile(r"\s*+(?:\[|\{ *+\n)")
_PEEK_CHARACTERS = 4096


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    name = "standard input" if path == STANDARD_INPUT else str(path)
    try:
        if path.is_dir():
            return [read_folder(path, options)]
        data = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
        return _read_file(name, data, path.suffix.lower(), options)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or name}: {error.strerror}.") from None
    except csv.Error as error:
        raise UserError(f"{name} cannot be read: {error}.") from None


def _read_file(name: str, data: bytes, suffix: str, options: ReadOptions) -> list[Table]:
    if not data or data.isspace():
        options.note(f"{name} is empty")
        return []
    if options.format == "email":
        if suffix in _TABLE_SUFFIXES or data.startswith(b"{"):
            return list(map(_with_mail_text, _read_cells(name, data, suffix, options)))
        return [read_mailbox(name, data, options)]
    if not options.format and suffix not in _TABLE_SUFFIXES and is_mail(name, data):
        return [read_mailbox(name, data, options)]
    return _read_cells(name, data, suffix, options)


def _read_cells(name: str, data: bytes, suffix: str, options: ReadOptions) -> list[Table]:
    if data.startswith(_WORKBOOK_SIGNATURES):
        return read_workbook(name, data, options)
    file = TextFile.detect(name, data)
    with file.locating_decode_errors():
        return [_read_text(file, suffix, options)]


def _read_text(file: TextFile, suffix: str, options: ReadOptions) -> Table:
    if options.format == "text":
        return read_lines(file, options)
    opening = file.lines().read(_PEEK_CHARACTERS)
    if options.format == "json" or suffix in _JSON_SUFFIXES or _JSON_START.match(opening):
        return read_records(file, bool(_ONE_DOCUMENT.match(opening)), options)
    return read_delimited(file, options)


def _with_mail_text(table: Table) -> Table:
    return replace(table, texts=list(map(mail_text, table.texts)))
