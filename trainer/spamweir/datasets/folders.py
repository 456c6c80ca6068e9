"""Folders: which files hold messages, and the labels that names of folders and files give."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import repeat
from pathlib import Path

from spamweir.charsets import TextFile
from spamweir.datasets.labels import CLASS_NAMES, HAM, label_in_name
from spamweir.datasets.mailboxes import holds_mail, is_in_maildir, split_mails
from spamweir.datasets.table import (
    TABLE_SUFFIXES,
    Load,
    NoMessagesError,
    ReadOptions,
    Table,
    suffix_of,
)
from spamweir.errors import UserError
from spamweir.mail import mail_text

Reader = Callable[[Path, bytes, Load, ReadOptions], list[Table]]

_FEW_FILES = 10  # Among so few, a file with any name may be the table.
_SYSTEM_NAMES = ("._", "__MACOSX", "Thumbs.db", "desktop.ini", "_SUCCESS")


def list_files(folder: Path) -> Iterator[Path]:
    for path in folder.iterdir():
        yield from list_files(path) if path.is_dir() else [path]


def label_files(root: Path, paths: list[Path], options: ReadOptions) -> dict[Path, str]:
    """The files to read, in order, each with the label of its nearest labelled folder, or ""."""
    mails = set(filter(is_in_maildir, paths))
    boxes = {mail.parent.parent for mail in mails}
    inboxes = {box for box in boxes if box == root or box.name.lower() in ("maildir", "inbox")}
    # All else in a Maildir is the server's own. Its subfolders start with a dot.
    maildirs = {box.parent if box.name.startswith(".") else box for box in boxes}
    lineage = cache(lambda folder: (folder, *folder.parents))
    paths = sorted(p for p in paths if p in mails or maildirs.isdisjoint(lineage(p.parent)))
    names = set(paths).union(*{lineage(path.parent) for path in paths})
    named = {path: name for path in names if (name := label_in_name(path.name, options))}
    above_ham = {up for p in named if CLASS_NAMES.get(named[p]) == HAM for up in p.parents}
    above_spam = {up for p in named if CLASS_NAMES.get(named[p]) != HAM for up in p.parents}

    @cache
    def is_hidden(path: Path) -> bool:
        is_dotted = path.name.startswith(".") and path not in boxes and path not in named
        is_system = path.name.startswith(_SYSTEM_NAMES)
        return path != root and (is_dotted or is_system or is_hidden(path.parent))

    @cache
    def label(folder: Path) -> str:
        if folder in above_ham and folder in above_spam:  # Then "spam" is the data set's name.
            return ""
        if folder == root:
            return label_in_name(root.resolve().name, options)
        if found := named.get(folder) or label(folder.parent):
            return found
        if folder.parent in inboxes and folder.name in ("cur", "new"):
            options.note(f"{folder}: taken as ham, since it is a Maildir's inbox")
            return "ham"
        is_beside_spam = folder.parent in above_spam and folder not in above_spam
        return folder.name if options.spam_labels and is_beside_spam else ""

    return {path: label(path.parent) for path in paths if not is_hidden(path)}


def read_folder(
    root: Path, labels: dict[Path, str], load: Load, read_file: Reader, options: ReadOptions
) -> list[Table]:
    """Tables, and lists such as `spam.txt`, are read as when named. Any other file is a message."""
    if indexes := [path for path in labels if path.parts[-2:] == ("full", "index")]:
        return [table for path in indexes for table in read_file(path, load(path), load, options)]
    # In a series such as `spam-1.txt`, `spam-2.txt`, each file is one message.
    is_numbered = len({re.sub(r"\d+", "0", str(path)) for path in labels}) < len(labels)
    series = {path for path in labels if is_numbered and re.search(r"\d", path.name)}
    owns = {path: label_in_name(path.name, options) for path in labels}
    has_hint = any(labels[p] or owns[p] or suffix_of(p) in TABLE_SUFFIXES for p in labels)
    tries_all = options.labelled and not has_hint and len(labels) <= _FEW_FILES
    alone = replace(options, file_names=())  # `spam/spam-a.txt` is one message, even in a pair.
    tables, rows, skipped = list[Table](), list[tuple[str, str, str]](), []
    for path, label in labels.items():
        name, own = path.relative_to(root).as_posix(), owns[path]
        is_table = suffix_of(path) in TABLE_SUFFIXES
        is_list = own and label in ("", label_in_name(path.name, alone)) and path not in series
        if options.labelled and not (label or own or is_table or tries_all):
            skipped.append(name)
        elif holds_mail(path, data := load(path), options):
            mails = list(map(mail_text, split_mails(data)))
            rows += zip(mails, repeat(label or own), _ids(name, mails))
        elif is_table or is_list or tries_all:
            try:
                found = read_file(path, data, load, options)
                tables += [replace(each, ids=each.ids or _ids(name, each.texts)) for each in found]
            except UserError as error:
                if not (tries_all or isinstance(error, NoMessagesError)):
                    raise
                options.note(f"Skipped {error}")
        else:
            text = TextFile.detect(str(path), data, options.encoding, least=0).message()
            rows.append((text, label or own, name))
    if skipped:
        options.note(f"{root}: unlabelled files skipped: {len(skipped):,}, such as {skipped[0]}")
    if rows:
        texts, words, ids = map(list, zip(*rows, strict=True))
        tables.append(Table(str(root), texts, words, ids, ids.__getitem__))
        options.note(f"{root}: messages that are a whole file or a mail: {len(rows):,}")
    if options.labelled and not tables:
        raise UserError(f"{root} has no labelled table, nor files in folders named spam and ham.")
    return tables


def _ids(name: str, texts: list[str]) -> list[str]:
    return [f"{name}#{row + 1}" for row in range(len(texts))] if len(texts) > 1 else [name]
