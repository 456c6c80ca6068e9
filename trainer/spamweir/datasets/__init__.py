"""Messages and their labels, from files as people save them.

Every choice and every row left out is told through `Reading.note`. Whatever cannot be read with
certainty raises `UserError`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spamweir.datasets.labels import NO_LABEL, SPAM, label_codes, plain
from spamweir.datasets.sources import read_tables
from spamweir.datasets.table import Reading, Table
from spamweir.errors import UserError

__all__ = ["Corpus", "Reading", "read_corpus", "read_messages"]


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    is_spam: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: NDArray[np.intp]) -> "Corpus":
        return Corpus([self.texts[row] for row in rows.tolist()], self.is_spam[rows])

    def require_both_labels(self, what: str) -> None:
        if self.is_spam.all() or not self.is_spam.any():
            missing = "ham" if self.is_spam.any() else "spam"
            raise UserError(f"There is no {missing} in {what}, and both spam and ham are needed.")


def read_corpus(paths: Sequence[Path], reading: Reading | None = None) -> Corpus:
    """The labelled rows of all `paths`, in order. The path `-` is standard input."""
    reading = reading or Reading()
    tables = [table for path in paths for table in _tables(path, reading)]
    for label in reading.spam_labels:
        if not any(plain(label) in map(plain, set(table.labels)) for table in tables):
            raise UserError(f"No row has the label {label!r} given by --spam-label.")
    parts = [_labelled(table, reading) for table in tables]
    texts = list(chain.from_iterable(part.texts for part in parts))
    if not texts:
        raise UserError(f"There are no labelled rows in {', '.join(map(str, paths))}.")
    return Corpus(texts, np.concatenate([part.is_spam for part in parts]))


def read_messages(path: Path, reading: Reading | None = None) -> tuple[list[str], list[object]]:
    """The text and the id (or None) of each row, labelled or not."""
    texts: list[str] = []
    ids: list[object] = []
    for table in _tables(path, replace(reading or Reading(), labelled=False)):
        texts += table.texts
        ids += table.ids or [None] * len(table.texts)
    return texts, ids


def _tables(path: Path, reading: Reading) -> Iterator[Table]:
    for table in read_tables(path, reading):
        if empty := table.texts.count(""):
            first = table.place(table.texts.index(""))
            reading.note(f"{table.name}: rows with no text: {empty:,} (the first is {first})")
        yield table


def _labelled(table: Table, reading: Reading) -> Corpus:
    codes = label_codes(table, reading)
    kept = codes != NO_LABEL
    if kept.all():
        return Corpus(table.texts, codes == SPAM)
    reading.note(
        f"{table.name}: rows skipped for having no label: {np.sum(~kept):,} "
        f"(the first is {table.place(int(kept.argmin()))})"
    )
    return Corpus(list(compress(table.texts, kept)), codes[kept] == SPAM)
