"""Messages and their labels, read from tables, JSON, text files, mailboxes, folders and archives.

Each detected setting and each skipped row is reported through `ReadOptions.note`. Input that is
ambiguous or unreadable raises `UserError`. `sources.py` chooses the reader for a path.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spamweir.datasets.labels import HAM, SPAM, label_codes, require_given_labels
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
    tables = list(_tables(paths, options := options or ReadOptions()))
    require_given_labels(tables, options)
    codes = np.concatenate([np.empty(0, np.int8), *(label_codes(each, options) for each in tables)])
    kept = (codes == SPAM) | (codes == HAM)
    if not kept.any():
        raise UserError(f"There are no labelled rows in {', '.join(map(str, paths))}.")
    texts = chain.from_iterable(table.texts for table in tables)
    return Corpus(Messages(list(compress(texts, kept.tobytes()))), codes[kept] == SPAM)


def read_messages(path: Path, options: ReadOptions | None = None) -> tuple[Messages, list[object]]:
    """The message and the id (or None) of each row, labelled or not."""
    texts, ids = list[str](), list[object]()
    for table in _tables([path], replace(options or ReadOptions(), labelled=False)):
        texts += table.texts
        ids += table.ids or [None] * len(table.texts)
    return Messages(texts), ids


def _tables(paths: Sequence[Path], options: ReadOptions) -> Iterator[Table]:
    options = replace(options, file_names={path.name.lower() for path in paths})
    for table in chain.from_iterable(read_tables(path, options) for path in paths):
        empty = [index for index, text in enumerate(table.texts) if not text]
        table.note_rows("rows with no text", empty, options)
        yield table
