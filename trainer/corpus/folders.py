"""Mailboxes, and folders with one message in each file. Their names give the labels."""

import re
from collections.abc import Iterator
from itertools import compress
from pathlib import Path, PurePath

from trainer.corpus.labels import CLASS_NAMES, plain
from trainer.corpus.table import Reading, Table, TextFile
from trainer.errors import UserError
from trainer.mail import mail_id, mail_text

# With a time, or else with nothing but a sender.
_FROM_LINE = (
    rb"From (?:\S[^\n]*\d:\d\d[^\n]*|(?:[^\s@]++@\S++|MAILER-DAEMON|-)? *\r?)\n(?=[!-9;-~]+:)"
)
_MAILBOX_START = re.compile(rb"\s*" + _FROM_LINE)
_MAILBOX_SEPARATOR = re.compile(rb"\n" + _FROM_LINE)
_ESCAPED_FROM = re.compile(rb"\n>(?=>*From )")
_HEADER_BLOCK = re.compile(rb"(?:\xef\xbb\xbf)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+){2,}+")
_MAIL_FIELD = re.compile(rb"(?im)^(?:from|received|message-id|mime-version|content-type):")
# As in `easy_ham_2`.
_DECORATION = re.compile(r"^(?:easy|hard)|(?<=\D)\d+$")


def is_mail(name: str, data: bytes) -> bool:
    if PurePath(name).suffix.lower() in (".eml", ".mbox") or _MAILBOX_START.match(data):
        return True
    headers = _HEADER_BLOCK.match(data)
    return bool(headers and _MAIL_FIELD.search(headers[0]))


def read_mailbox(name: str, data: bytes, reading: Reading) -> Table:
    """An mbox file, or a single mail."""
    label = label_of_file(name, reading) if reading.labelled else ""
    mails = [(mail_text(raw), mail_id(raw)) for raw in _mails(data)]
    reading.note(f"{name}: mails: {len(mails):,}")
    texts, ids = [text for text, _ in mails], [identifier for _, identifier in mails]
    return Table(name, texts, [label] * len(texts), [*ids], lambda index: f"mail {index + 1:,}")


def read_folder(folder: Path, reading: Reading) -> Table:
    """Every file below `folder`, in the order of their paths, which are also their ids."""
    paths = [path.relative_to(folder) for path in sorted(_files(folder))]
    labels = _labels(folder, paths, reading)
    if reading.labelled and not any(labels):
        raise UserError(f"{folder} has no files in folders named spam and ham.")
    if reading.labelled and not all(labels):
        reading.note(
            f"{folder}: files skipped for being in no spam or ham folder: {labels.count(''):,} "
            f"(the first is {paths[labels.index('')]})"
        )
        paths, labels = list(compress(paths, labels)), list(filter(None, labels))
    table = Table(str(folder), [], [], [], lambda index: str(table.ids[index]))
    mails = 0
    for path, label in zip(paths, labels, strict=True):
        data = (folder / path).read_bytes()
        if reading.format == "email" or (not reading.format and is_mail(path.name, data)):
            texts = [mail_text(raw) for raw in _mails(data)]
            mails += len(texts)
        else:
            texts = [TextFile.detect(str(folder / path), data, least_confidence=0).message()]
        table.texts.extend(texts)
        table.labels.extend([label] * len(texts))
        numbered = (f"{path.as_posix()}#{number}" for number in range(1, len(texts) + 1))
        table.ids.extend(numbered if len(texts) > 1 else [path.as_posix()])
    reading.note(f"{folder}: files: {len(paths):,}; messages read as mail: {mails:,}")
    return table


def label_of_file(name: str, reading: Reading) -> str:
    """The label that a file's own name, or else its folder's, gives to all that is in it."""
    path = PurePath(name)
    if label := _label_in(path.stem, reading) or _label_in(path.parent.name, reading):
        return label
    if reading.spam_labels and path.suffix.lower() == ".mbox":
        return "ham"
    raise UserError(
        f"{name} has no labels. Give a table with a text and a label column, or put spam and ham "
        "in files or folders with those names."
    )


def _mails(data: bytes) -> Iterator[bytes]:
    first = _MAILBOX_START.match(data)
    if not first:
        yield data
        return
    start = first.end()
    for separator in _MAILBOX_SEPARATOR.finditer(data, start):
        yield _ESCAPED_FROM.sub(b"\n", data[start : separator.start()])
        start = separator.end()
    yield _ESCAPED_FROM.sub(b"\n", data[start:])


def _files(folder: Path) -> Iterator[Path]:
    """Without what file managers and archivers leave behind, but with Maildir's `.Junk`."""
    for path in folder.iterdir():
        is_hidden = path.name.startswith(".") and plain(path.name) not in CLASS_NAMES
        if not is_hidden and path.name not in ("__MACOSX", "Thumbs.db", "desktop.ini"):
            yield from _files(path) if path.is_dir() else [path]


def _labels(folder: Path, paths: list[Path], reading: Reading) -> list[str]:
    """Each file's label, or "": by the nearest subfolder, else `folder`, else the file's name."""
    by_parent = {
        parent: next(filter(None, (_label_in(name, reading) for name in parent.parts[::-1])), "")
        for parent in {path.parent for path in paths}
    }
    if any(by_parent.values()):
        other = "ham" if reading.spam_labels else ""
        return [by_parent[path.parent] or (other if path.parent.parts else "") for path in paths]
    own = _label_in(folder.resolve().name, reading)
    return [own or _label_in(path.stem, reading) for path in paths]


def _label_in(name: str, reading: Reading) -> str:
    if plain(name) in map(plain, reading.spam_labels):
        return name
    word = _DECORATION.sub("", plain(name))
    return word if word in CLASS_NAMES else ""
