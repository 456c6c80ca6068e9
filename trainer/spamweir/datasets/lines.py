"""Text with one message on each line: plain, with fastText's labels, or a TREC index."""

import re
from os.path import normpath
from pathlib import Path

from spamweir.charsets import TextFile
from spamweir.datasets.labels import label_of_file
from spamweir.datasets.table import Load, ReadOptions, Table
from spamweir.errors import UserError
from spamweir.mail import mail_text

FASTTEXT_LABEL = re.compile(r"(?i)(?<!\S)__label__([^\s,]+)\s*(?:,\s*)?")
TREC_LINE = re.compile(r"(?i)\s*(spam|ham)[ \t]+([^\s/]\S*)[ \t]*(?:\n|$)")


def read_lines(file: TextFile, options: ReadOptions, fasttext: bool = False) -> Table:
    """Blank lines between messages are kept, so that line N of a result is about line N."""
    texts = [line.removesuffix("\n") for line in file.lines()]
    while texts and not texts[-1].strip():
        texts.pop()
    table = Table(file.name, texts, [], [], lambda index: f"line {index + 1:,}")
    if fasttext:
        for index, line in enumerate(texts):
            labels = set(FASTTEXT_LABEL.findall(line)) or {""}
            if len(labels) > 1 and options.labelled:
                raise UserError(f"{file.name}, {table.locate(index)} has more than one label.")
            table.labels.append(labels.pop())
            texts[index] = FASTTEXT_LABEL.sub("", line).strip()
    elif options.labelled:
        label = label_of_file(Path(file.name), options)
        table.labels.extend(label if text.strip() else "" for text in texts)
    options.note(f"{file.name}: {file.describe()}, one message on each line")
    return table


def read_trec_index(file: TextFile, load: Load, options: ReadOptions) -> Table:
    """The mails that the index lists, in its order. They must lie beside the index's folder."""
    folder, ids = Path(file.name).parent, list[str]()
    table = Table(file.name, [], [], ids, ids.__getitem__)
    for number, line in filter(lambda each: each[1].strip(), enumerate(file.lines(), 1)):
        entry = TREC_LINE.match(line)
        if not entry or ".." in entry[2].removeprefix("../"):
            raise UserError(f"{file.name}, line {number:,}: expected a line like 'spam ../data/1'.")
        try:
            table.texts.append(mail_text(load(Path(normpath(folder / entry[2])))))
        except (OSError, KeyError):
            raise UserError(f"{file.name}, line {number:,}: cannot read {entry[2]}.") from None
        table.labels.append(entry[1])
        ids.append(entry[2])
    options.note(f"{file.name}: a TREC index; mails: {len(ids):,}")
    return table
