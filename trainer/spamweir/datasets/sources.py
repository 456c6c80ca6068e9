"""Which reader a path needs, judged by its content before its name."""

import csv
import re
import sys
from dataclasses import replace
from pathlib import Path

from spamweir.charsets import TextFile
from spamweir.datasets.archives import gunzip, unzip
from spamweir.datasets.delimited import read_delimited
from spamweir.datasets.folders import label_files, list_files, read_folder
from spamweir.datasets.lines import FASTTEXT_LABEL, TREC_LINE, read_lines, read_trec_index
from spamweir.datasets.mailboxes import holds_mail, read_mailbox
from spamweir.datasets.records import read_json, read_parquet
from spamweir.datasets.table import JSON_SUFFIXES, Load, ReadOptions, Table, suffix_of
from spamweir.datasets.workbook import read_workbook
from spamweir.errors import UserError

_ZIP, _OLD_OFFICE, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_JSON_START = re.compile(r'\s*+\[?\s*+\{\s*+["}]')
_ONE_DOCUMENT = re.compile(r"\s*+(?:\[|\{ *+\n)")  # An array, or an object of several lines.
_OTHER_START = re.compile(
    r"(?i)\s*+(?:(?P<XML><\?xml)|(?P<HTML><(?:!doctype )?html)|(?P<RTF>\{\\rtf)"
    r"|(?P<ARFF>(?:%.*+\s*+)*+@relation )|(?P<SQL>(?:--.*+\s*+)*+(?:create table|insert into) ))"
)


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    """The tables in a file, in standard input, in a folder, or in a zip file as in a folder."""
    load: Load = _load
    try:
        if is_folder := path.is_dir():
            paths = list(list_files(path))
        else:
            data = gunzip(path, sys.stdin.buffer.read()) if path == Path("-") else _load(path)
            path = Path("standard input") if path == Path("-") else path
            if not (data.startswith(_ZIP) and (files := unzip(path, data))):
                return _read_file(path, data, load, options)
            paths, load = list(files), files.__getitem__
        options = replace(options, file_names={each.name.lower() for each in paths})
        if len(labels := label_files(path, paths, options)) == 1 and not is_folder:
            return _read_file(min(labels), load(min(labels)), load, options)
        return read_folder(path, labels, load, _read_file, options)
    except OSError as error:
        raise UserError(f"Cannot read {error.filename or path}: {error.strerror}.") from None


def _load(path: Path) -> bytes:
    return gunzip(path, path.read_bytes())


def _read_file(path: Path, data: bytes, load: Load, options: ReadOptions) -> list[Table]:
    if not data or data.isspace():
        options.note(f"{path} is empty")
        return []
    if data.startswith(_PARQUET) or suffix_of(path) == ".parquet":
        return [read_parquet(str(path), data, options)]
    if data.startswith((_ZIP, _OLD_OFFICE)):
        return read_workbook(path, data, options)
    if holds_mail(path, data, options):
        return [read_mailbox(path, data, options)]
    file = TextFile.detect(str(path), data, options.encoding)
    try:
        return [_read_text(path, file, load, options)]
    except UnicodeError:
        raise file.damage() from None
    except csv.Error as error:
        raise UserError(f"{path} cannot be read: {error}.") from None


def _read_text(path: Path, file: TextFile, load: Load, options: ReadOptions) -> Table:
    if options.format == "text":
        return read_lines(file, options)
    opening, suffix = file.lines().read(4096), suffix_of(path)
    if options.format == "json" or suffix in JSON_SUFFIXES or _JSON_START.match(opening):
        return read_json(file, bool(_ONE_DOCUMENT.match(opening)), options)
    if other := _OTHER_START.match(opening):
        raise UserError(f"{path} is {other.lastgroup}. Export it as CSV, or give --format text.")
    if (line := TREC_LINE.match(opening)) and (path.stem == "index" or line[2].startswith("../")):
        return read_trec_index(file, load, options)
    if FASTTEXT_LABEL.search(opening.lstrip().partition("\n")[0]):
        return read_lines(file, options, fasttext=True)
    return read_delimited(file, suffix, options)
