"""Folders with a message, or an mbox, in each file. Folder or file names give the labels."""

from collections.abc import Iterator
from itertools import compress
from pathlib import Path

from spamweir.datasets.labels import CLASS_NAMES, label_in_name, normalise
from spamweir.datasets.mailboxes import is_mail, split_mails
from spamweir.datasets.table import ReadOptions, Table, TextFile
from spamweir.errors import UserError
from spamweir.mail import mail_text


def read_folder(folder: Path, options: ReadOptions) -> Table:
    """Every file below `folder`, in the order of their paths, which are also their ids."""
    paths = [path.relative_to(folder) for path in sorted(_files(folder))]
    labels = _labels(folder, paths, options)
    if options.labelled and not any(labels):
        raise UserError(f"{folder} has no files in folders named spam and ham.")
    if options.labelled and not all(labels):
        options.note(
            f"{folder}: files skipped for being in no spam or ham folder: {labels.count(''):,} "
            f"(the first is {paths[labels.index('')]})"
        )
        paths, labels = list(compress(paths, labels)), list(filter(None, labels))
    table = Table(str(folder), [], [], [], lambda index: str(table.ids[index]))
    mails = 0
    for path, label in zip(paths, labels, strict=True):
        data = (folder / path).read_bytes()
        if options.format == "email" or (not options.format and is_mail(path.name, data)):
            texts = [mail_text(raw) for raw in split_mails(data)]
            mails += len(texts)
        else:
            texts = [TextFile.detect(str(folder / path), data, min_confidence=0).message()]
        table.texts.extend(texts)
        table.labels.extend([label] * len(texts))
        numbered = (f"{path.as_posix()}#{number}" for number in range(1, len(texts) + 1))
        table.ids.extend(numbered if len(texts) > 1 else [path.as_posix()])
    options.note(f"{folder}: files: {len(paths):,}; messages read as mail: {mails:,}")
    return table


def _files(folder: Path) -> Iterator[Path]:
    """Every file below `folder`, except hidden and system files. Maildir's `.Junk` is included."""
    for path in folder.iterdir():
        is_hidden = path.name.startswith(".") and normalise(path.name) not in CLASS_NAMES
        if not is_hidden and path.name not in ("__MACOSX", "Thumbs.db", "desktop.ini"):
            yield from _files(path) if path.is_dir() else [path]


def _labels(folder: Path, paths: list[Path], options: ReadOptions) -> list[str]:
    """Each file's label, or "": by the nearest subfolder, else `folder`, else the file's name."""
    by_parent = {
        parent: _nearest_label(parent, options) for parent in {path.parent for path in paths}
    }
    if any(by_parent.values()):
        other = "ham" if options.spam_labels else ""
        return [by_parent[path.parent] or (other if path.parent.parts else "") for path in paths]
    own = label_in_name(folder.resolve().name, options)
    return [own or label_in_name(path.stem, options) for path in paths]


def _nearest_label(subfolder: Path, options: ReadOptions) -> str:
    for name in reversed(subfolder.parts):
        if label := label_in_name(name, options):
            return label
    return ""
