"""Which words mean spam and which mean ham."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import PurePath

import numpy as np
from numpy.typing import NDArray

from spamweir.datasets.table import ReadOptions, Table, quoted
from spamweir.errors import UserError

HAM, SPAM, NO_LABEL = 0, 1, -1

CLASS_NAMES = {
    **dict.fromkeys(["spam", "junk", "垃圾", "垃圾短信", "垃圾邮件", "垃圾信息", "спам"], SPAM),
    **dict.fromkeys(["ham", "notspam", "nonspam", "nospam", "normal", "legit", "legitimate"], HAM),
    **dict.fromkeys(["正常", "正常短信", "正常邮件", "正常信息", "非垃圾", "неспам"], HAM),
}
BOOLEAN_LABELS = {
    **dict.fromkeys(["1", "true", "yes", "是"], SPAM),
    **dict.fromkeys(["0", "false", "no", "否"], HAM),
}
_KNOWN = CLASS_NAMES | BOOLEAN_LABELS
_PUNCTUATION = re.compile(r"""[\s_.'"\ufeff-]+""")
# Around the label in a name such as `easy_ham_2`.
_LABEL_AFFIXES = re.compile(r"^(?:easy|hard)|(?<=\D)\d+$")
_MAX_WORD_LENGTH = 64
_MAX_LABELS_SHOWN = 6


def normalise(word: str) -> str:
    """A label or a column's name in comparable form: "Not spam" is "notspam", and "1.0" is "1"."""
    word = unicodedata.normalize("NFKC", word[:_MAX_WORD_LENGTH]).casefold()
    with suppress(ValueError):
        return f"{float(word):g}"
    return _PUNCTUATION.sub("", word) or word.strip()


def is_label(cell: str, options: ReadOptions) -> bool:
    word = normalise(cell)
    return word in _KNOWN or word in map(normalise, options.spam_labels)


def label_in_name(name: str, options: ReadOptions) -> str:
    """The label that a file's or folder's name stands for, if any."""
    if normalise(name) in map(normalise, options.spam_labels):
        return name
    word = _LABEL_AFFIXES.sub("", normalise(name))
    return word if word in CLASS_NAMES else ""


def label_of_file(name: str, options: ReadOptions) -> str:
    """The label that a file's own name, or else its folder's, gives to all its messages."""
    path = PurePath(name)
    if label := label_in_name(path.stem, options) or label_in_name(path.parent.name, options):
        return label
    if options.spam_labels and path.suffix.lower() == ".mbox":
        return "ham"
    raise UserError(
        f"{name} has no labels. Give a table with a text and a label column, or put spam and ham "
        "in files or folders with those names."
    )


def label_codes(table: Table, options: ReadOptions) -> NDArray[np.int8]:
    """SPAM, HAM or NO_LABEL for each row. A label of unknown meaning is an error."""
    counts = Counter(table.labels)
    spam_words = set(map(normalise, options.spam_labels))
    meanings = {}
    for label in counts:
        word = normalise(label)
        if not word:
            meanings[label] = NO_LABEL
        elif spam_words:
            meanings[label] = SPAM if word in spam_words else CLASS_NAMES.get(word, HAM)
        elif word in _KNOWN:
            meanings[label] = _KNOWN[word]
        else:
            raise UserError(
                f"{table.name}, {table.locate(table.labels.index(label))}: the label "
                f"{quoted(label)} is neither spam nor ham. Correct it, or name the label that "
                "means spam with --spam-label, and the others will be ham."
            )

    def describe(code: int, name: str) -> str:
        labels = [label for label in counts if meanings[label] == code]
        shown = [quoted(label) for label in labels[:_MAX_LABELS_SHOWN]]
        shown += ["..."] * (len(labels) > len(shown))
        spelling = f" ({', '.join(shown)})" if labels and labels != [name] else ""
        return f"{sum(counts[label] for label in labels):,} {name}{spelling}"

    options.note(f"{table.name}: {describe(SPAM, 'spam')}, {describe(HAM, 'ham')}")
    return np.fromiter(map(meanings.__getitem__, table.labels), np.int8, len(table.labels))
