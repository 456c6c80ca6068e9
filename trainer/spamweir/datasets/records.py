"""JSON Lines, or one JSON document: an object, or an array of objects."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec

from spamweir.datasets.columns import TEXT_NAMES, ColumnSample
from spamweir.datasets.labels import normalise
from spamweir.datasets.table import SAMPLE_ROWS, ReadOptions, Table, TextFile, cell_text, quoted
from spamweir.errors import UserError

MAX_FIELD_DEPTH = 8

_Record = dict[str, Any]
_Path = tuple[str, ...]


def read_records(file: TextFile, is_document: bool, options: ReadOptions) -> Table:
    records = _document(file) if is_document else _lines(file)
    head = list(islice(records, SAMPLE_ROWS))
    if len(head) == 1 and _holds_table(head[0]):
        raise UserError(
            f"{file.name} is one JSON object that holds a table. Save the rows as an array of "
            'objects or as JSON Lines, as orient="records" does in pandas.'
        )
    paths, sample = _sample(file.name, head)
    columns = sample.choose(options)
    options.note(f"{file.name}: {file.encoding}, JSON; {sample.describe(columns)}")

    wanted = [paths[i] for i in (columns.text, columns.label, columns.id) if i is not None]
    tops = list(dict.fromkeys(path[0] for path in wanted))
    found = None if is_document else _decode_at_once(file, tops)
    if found is None:
        found = _values_of(chain(head, records), tops)

    def column(index: int) -> list[Any]:
        top, *inner = paths[index]
        cells = found[top]
        for key in inner:
            cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        return cells

    def strings(index: int) -> list[str]:
        cells = column(index)
        kinds = set(map(type, cells))
        if kinds & {dict, list}:
            row = next(row for row, cell in enumerate(cells) if isinstance(cell, dict | list))
            raise UserError(f"{file.name}, {_locate(row)}: {sample.title(index)} is not a string.")
        return cells if kinds == {str} else list(map(cell_text, cells))

    labels = [] if columns.label is None else strings(columns.label)
    ids = [] if columns.id is None else column(columns.id)
    return Table(file.name, strings(columns.text), labels, ids, _locate)


def _sample(source: str, head: list[_Record]) -> tuple[list[_Path], ColumnSample]:
    """Each innermost field is a column."""
    fields = [dict(_flatten(record)) for record in head]
    paths = list(dict.fromkeys(path for record in fields for path in record))
    parents = {path[:-1] for path in paths}
    paths = [path for path in paths if path not in parents]
    values = [[cell_text(record[path]) for record in fields if path in record] for path in paths]
    return paths, ColumnSample(source, [".".join(path) for path in paths], values)


def _locate(index: int) -> str:
    return f"record {index + 1:,}"


def _holds_table(record: _Record) -> bool:
    """Whether one object is a whole table: columns keyed by row number, or a list of rows."""
    values = record.values()
    if values and all(isinstance(value, dict) for value in values):
        return all(key.isdecimal() for value in values for key in value)
    has_text = any(
        normalise(path[-1]) in TEXT_NAMES and isinstance(value, str)
        for path, value in _flatten(record)
    )
    return not has_text and any(
        isinstance(value, list) and value and isinstance(value[0], dict) for value in values
    )


def _values_of(records: Iterable[_Record], keys: list[str]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {key: [] for key in keys}
    for record in records:
        for key in keys:
            found[key].append(record.get(key))
    return found


def _decode_at_once(file: TextFile, keys: list[str]) -> dict[str, list[Any]] | None:
    """The values of `keys`, or None if the file is not the strict UTF-8 JSON that msgspec reads."""
    if file.encoding.lower() != "utf-8" and not file.data.isascii():
        return None
    attributes = {f"field{number}": key for number, key in enumerate(keys)}
    try:
        fields = [(attribute, Any, None) for attribute in attributes]
        record = msgspec.defstruct("Record", fields, rename=attributes, gc=False)
        records = msgspec.json.Decoder(record).decode_lines(file.data)
    except (ValueError, RecursionError):
        return None
    return {key: list(map(attrgetter(name), records)) for name, key in attributes.items()}


def _lines(file: TextFile) -> Iterator[_Record]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            record = _parse(file.name, line.rstrip().removeprefix("\ufeff"), number)
            yield _require_object(record, f"{file.name}, line {number:,}")


def _document(file: TextFile) -> Iterator[_Record]:
    document = _parse(file.name, file.lines().read(), 1)
    for index, record in enumerate(document if isinstance(document, list) else [document]):
        yield _require_object(record, f"{file.name}, {_locate(index)}")


def _parse(name: str, text: str, first_line: int) -> Any:
    try:
        # A missing value from pandas is often written as NaN: read it as null.
        return json.loads(text, strict=False, parse_constant=lambda _: None)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{name}, line {first_line + error.lineno - 1:,}: not valid JSON at column "
            f"{error.colno:,}: {error.msg.removesuffix(' at')}."
        ) from None
    except (RecursionError, ValueError):
        raise UserError(
            f"{name}, line {first_line:,}: the JSON nests too deeply or has too long a number."
        ) from None


def _require_object(record: object, where: str) -> _Record:
    if not isinstance(record, dict):
        raise UserError(f"{where}: expected a JSON object, not {quoted(json.dumps(record))}.")
    return record


def _flatten(record: _Record, parent: _Path = ()) -> Iterator[tuple[_Path, object]]:
    for key, value in record.items():
        if isinstance(value, dict) and len(parent) < MAX_FIELD_DEPTH:
            yield from _flatten(value, (*parent, key))
        else:
            yield (*parent, key), value
