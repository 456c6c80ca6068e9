"""Records with named fields: JSON Lines, one JSON object or array, and Parquet."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import msgspec

from spamweir.charsets import TextFile
from spamweir.datasets.archives import require_within_limit
from spamweir.datasets.columns import ColumnSample
from spamweir.datasets.mailboxes import join_texts
from spamweir.datasets.table import SAMPLE_ROWS, ReadOptions, Table, cell_text
from spamweir.errors import UserError

MAX_FIELD_DEPTH = 8
Record = dict[str, Any]
Fetch = Callable[[list[str]], list[list[Any]]]  # From keys to each one's values in all records.


def read_json(file: TextFile, is_document: bool, options: ReadOptions) -> Table:
    records = _parse(file, is_document)
    head = list(islice(records, SAMPLE_ROWS))

    def fetch(keys: list[str]) -> list[list[Any]]:
        if not is_document and file.encoding.lower() in ("utf-8", "ascii"):
            # msgspec is far quicker, but refuses NaN and cut escapes, and names no line.
            with suppress(ValueError, RecursionError):
                names = {f"field{number}": key for number, key in enumerate(keys)}
                fields = [(name, Any, None) for name in names]
                struct = msgspec.defstruct("Record", fields, rename=names, gc=False)
                structs = msgspec.json.Decoder(struct).decode_lines(file.data)
                return [list(map(attrgetter(name), structs)) for name in names]
        cells = [record.get(key) for record in chain(head, records) for key in keys]
        return [cells[i :: len(keys)] for i in range(len(keys))]

    return _read(file.name, head, fetch, f"{file.describe()}, JSON", options)


def read_parquet(name: str, data: bytes, options: ReadOptions) -> Table:
    import arro3.io  # Only those who read Parquet wait for the import.

    if not data.endswith(b"PAR1"):
        raise UserError(f"{name} cannot be opened as Parquet: its end is missing.")
    batches, size = [], 0
    try:
        for batch in arro3.io.read_parquet(data, batch_size=SAMPLE_ROWS):
            batches.append(batch)
            require_within_limit(name, size := size + batch.nbytes)
        head: Any = batches[0].to_struct_array().to_pylist() if batches else []
    except (UserError, KeyboardInterrupt):
        raise
    except BaseException as error:  # arro3 reports a bad footer as a panic, which is no Exception.
        raise UserError(f"{name} cannot be opened as Parquet: {error}") from None

    def fetch(keys: list[str]) -> list[list[object]]:
        return [[cell for batch in batches for cell in batch[key].to_pylist()] for key in keys]

    return _read(name, head, fetch, "Parquet", options)


def _read(name: str, head: list[Record], fetch: Fetch, how: str, options: ReadOptions) -> Table:
    """Each innermost field of `head`, the first records, is a column."""
    flat = [dict(_flatten(record)) for record in head]
    paths = list(dict.fromkeys(path for record in flat for path in record))
    parents = {path[:-1] for path in paths}
    paths = [path for path in paths if path not in parents]
    values = [[cell_text(record[path]) for record in flat if path in record] for path in paths]
    sample = ColumnSample(name, [".".join(path) for path in paths], values)
    texts, extra = sample.choose(how, options)
    keys = list(dict.fromkeys(paths[i][0] for i in texts + extra))
    found = dict(zip(keys, fetch(keys), strict=True))

    def column(index: int) -> list[Any]:
        cells = found[paths[index][0]]
        for key in paths[index][1:]:
            cells = [cell.get(key) if isinstance(cell, dict) else None for cell in cells]
        return cells

    def strings(index: int) -> list[str]:
        cells = column(index)
        kinds = set(map(type, cells))
        if kinds & {dict, list, bytes}:
            row = next(i for i, cell in enumerate(cells) if isinstance(cell, dict | list | bytes))
            problem = f"{sample.titles([index])} is not a string. Save one record for each message"
            raise UserError(f'{name}, {_locate(row)}: {problem}, as orient="records" does.')
        return cells if kinds == {str} else list(map(cell_text, cells))

    labels = strings(extra[0]) if options.labelled else []
    ids = column(extra[0]) if extra and not options.labelled else []
    subjects, bodies = [*map(list, zip(*map(strings, texts[:-1]), strict=True))], strings(texts[-1])
    return Table(name, join_texts(name, subjects, bodies, options), labels, ids, _locate)


def _locate(index: int) -> str:
    return f"record {index + 1:,}"


def _parse(file: TextFile, is_document: bool) -> Iterator[Record]:
    for number, text in enumerate([file.lines().read()] if is_document else file.lines(), 1):
        if not (text := text.rstrip().removeprefix("\ufeff")):
            continue
        try:
            # A missing value from pandas is often written as NaN: read it as null.
            value = json.loads(text, strict=False, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            raise UserError(
                f"{file.name}, line {number + error.lineno - 1:,}: not valid JSON at column "
                f"{error.colno:,}: {error.msg.removesuffix(' at')}."
            ) from None
        except (RecursionError, ValueError):
            problem = "the JSON nests too deeply or has too long a number"
            raise UserError(f"{file.name}, line {number:,}: {problem}.") from None
        for index, record in enumerate(value if is_document and type(value) is list else [value]):
            if not isinstance(record, dict):
                where = f"{file.name}, {_locate(index) if is_document else f'line {number:,}'}"
                raise UserError(f"{where}: expected a JSON object.")
            yield record


def _flatten(record: Record, parent: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in record.items():
        # An object whose keys are row numbers is a whole column, not a group of fields.
        is_group = isinstance(value, dict) and not (value and all(map(str.isdecimal, value)))
        if is_group and len(parent) < MAX_FIELD_DEPTH:
            yield from _flatten(value, (*parent, key))
        else:
            yield (*parent, key), value
