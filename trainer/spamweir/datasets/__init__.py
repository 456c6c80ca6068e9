"""Messages and their labels, read from tables, JSON, text files, mailboxes and folders.

Each detected setting and each skipped row is reported through `ReadOptions.note`. Input that is
ambiguous or unreadable raises `UserError`. `sources.py` chooses the reader for a path.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spamweir.datasets.labels import NO_LABEL, SPAM, label_codes, normalise
from spamweir.datasets.sources import read_tables
from spamweir.datasets.table import ReadOptions, Table
from spamweir.errors import UserError
from spamweir.messages import Messages

__all__ = ["Corpus", "ReadOptions", "read_corpus", "read_messages"]


@dataclass(frozen=True)
class Corpus:
    """Labelled messages."""

    messages: Messages
    is_spam: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.messages)

    @property
    def texts(self) -> list[str]:
        return self.messages.texts

    def take(self, rows: NDArray[np.intp]) -> "Corpus":
        return Corpus(self.messages.take(rows.tolist()), self.is_spam[rows])

    def require_both_labels(self, what: str) -> None:
        if self.is_spam.all() or not self.is_spam.any():
            missing = "ham" if self.is_spam.any() else "spam"
            raise UserError(f"There is no {missing} in {what}, and both spam and ham are needed.")


def read_corpus(paths: Sequence[Path], options: ReadOptions | None = None) -> Corpus:
    """The labelled rows of all `paths`, in order. The path `-` is standard input."""
    options = options or ReadOptions()
    tables = [table for path in paths for table in _tables(path, options)]
    for label in options.spam_labels:
        if not any(normalise(label) in map(normalise, set(table.labels)) for table in tables):
            raise UserError(f"No row has the label {label!r} given by --spam-label.")
    parts = [_labelled(table, options) for table in tables]
    texts = list(chain.from_iterable(part.texts for part in parts))
    if not texts:
        raise UserError(f"There are no labelled rows in {', '.join(map(str, paths))}.")
    return Corpus(Messages(texts), np.concatenate([part.is_spam for part in parts]))


def read_messages(path: Path, options: ReadOptions | None = None) -> tuple[Messages, list[object]]:
    """The message and the id (or None) of each row, labelled or not."""
    texts: list[str] = []
    ids: list[object] = []
    for table in _tables(path, replace(options or ReadOptions(), labelled=False)):
        texts += table.texts
        ids += table.ids or [None] * len(table.texts)
    return Messages(texts), ids


def _tables(path: Path, options: ReadOptions) -> Iterator[Table]:
    for table in read_tables(path, options):
        if empty := table.texts.count(""):
            first = table.locate(table.texts.index(""))
            options.note(f"{table.name}: rows with no text: {empty:,} (the first is {first})")
        yield table


def _labelled(table: Table, options: ReadOptions) -> Corpus:
    codes = label_codes(table, options)
    kept = codes != NO_LABEL
    if kept.all():
        return Corpus(Messages(table.texts), codes == SPAM)
    options.note(
        f"{table.name}: rows skipped for having no label: {np.sum(~kept):,} "
        f"(the first is {table.locate(int(kept.argmin()))})"
    )
    return Corpus(Messages(list(compress(table.texts, kept))), codes[kept] == SPAM)
