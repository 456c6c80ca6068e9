"""Which words, and which names of files and folders, mean spam and which mean ham."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spamweir.datasets.table import NoMessagesError, ReadOptions, Table, quoted, suffix_of
from spamweir.errors import UserError

HAM, SPAM, NO_LABEL, SKIPPED = range(4)

CLASS_NAMES = {
    **dict.fromkeys(["spam", "junk", "垃圾", "垃圾短信", "垃圾邮件", "垃圾信息", "спам"], SPAM),
    **dict.fromkeys(["ham", "notspam", "nonspam", "nospam", "normal", "legit", "legitimate"], HAM),
    **dict.fromkeys(["正常", "正常短信", "正常邮件", "正常信息", "非垃圾", "неспам"], HAM),
}
BOOLEAN_LABELS = {
    **dict.fromkeys(["1", "true", "yes", "是"], SPAM),
    **dict.fromkeys(["0", "false", "no", "否"], HAM),
}
_KNOWN = CLASS_NAMES | BOOLEAN_LABELS | {"": NO_LABEL}
_PUNCTUATION = re.compile(r"""[\s_.'"\ufeff-]+""")
# What may stand beside the label in a folder's name, as in `easy_ham_2` or `.INBOX.Junk`.
_FILLER = re.compile(
    r"easy|hard|inbox|sms|train|test|(?:sample|example|message|text|list|e?mail)s?|\d+"
)
_SUFFIXES = re.compile(r"(?i)(?:\.(?:txt|eml|mbox|zip))?(?:\.gz)?$")
_MAX_WORD_LENGTH = 64
_MAX_LABELS_SHOWN = 100


def normalise(word: str) -> str:
    """A label or a column's name in comparable form: "Not spam" is "notspam", and "1.0" is "1"."""
    word = unicodedata.normalize("NFKC", word[:_MAX_WORD_LENGTH]).casefold()
    with suppress(ValueError):
        return f"{float(word):g}"
    return _PUNCTUATION.sub("", word) or word.strip()


def is_label(cell: str, options: ReadOptions) -> bool:
    word = normalise(cell) if len(cell.strip()) <= _MAX_WORD_LENGTH else ""
    return bool(word) and (word in _KNOWN or _is_given(word, options))


def label_in_name(name: str, options: ReadOptions) -> str:
    """The label that a name stands for, or ""."""
    if _is_given(word := normalise(stem := _SUFFIXES.sub("", name)), options):
        return stem
    # Unknown words count only in a pair, as with `ham-ru.txt`. Alone, `spam-free.txt` is no spam.
    for label, other in ("spam", "ham"), ("ham", "spam"):
        if label in name.lower() and name.lower().replace(label, other) in options.file_names:
            return label
    return word if (word := _FILLER.sub("", word)) in CLASS_NAMES else ""


def label_of_file(path: Path, options: ReadOptions) -> str:
    """The label that a file's own name, or else its folder's, gives to all its messages."""
    label = label_in_name(path.name, options) or label_in_name(path.parent.name, options)
    if label or (options.spam_labels and suffix_of(path) == ".mbox"):
        return label or path.stem
    raise NoMessagesError(f"{path} has no labels: no label column, and no name such as spam.txt.")


def require_given_labels(tables: list[Table], options: ReadOptions) -> None:
    """Refuse a mistyped flag, which would turn rows into ham."""
    for flag, labels in ("spam", options.spam_labels), ("skip", options.skip_labels):
        for label in labels:
            if not any(normalise(label) in map(normalise, set(each.labels)) for each in tables):
                raise UserError(f"No row has the label {label!r} given by --{flag}-label.")


def label_codes(table: Table, options: ReadOptions) -> NDArray[np.int8]:
    """SPAM, HAM, NO_LABEL or SKIPPED for each row. A label of unknown meaning is an error."""
    known = CLASS_NAMES | {"": NO_LABEL} if options.spam_labels else dict(_KNOWN)
    known |= dict.fromkeys(map(normalise, options.spam_labels), SPAM)
    known |= dict.fromkeys(map(normalise, options.skip_labels), SKIPPED)
    counts = Counter(table.labels)
    odd = [label for label in counts if normalise(label) not in known]
    if odd and not options.spam_labels:
        raise UserError(
            f"{table.name}, {table.locate(table.labels.index(odd[0]))}: the label {quoted(odd[0])} "
            "is neither spam nor ham. Correct it, leave it out with --skip-label, or name the "
            "label that means spam with --spam-label, and the others will be ham."
        )
    meanings = {label: known.get(normalise(label), HAM) for label in counts}

    def describe(code: int, name: str) -> str:
        labels = [label for label, _ in counts.most_common() if meanings[label] == code]
        shown = [f"{quoted(label)}: {counts[label]:,}" for label in labels[:_MAX_LABELS_SHOWN]]
        shown += ["..."] * (len(labels) > len(shown))
        spelling = f" ({', '.join(shown)})" if labels and labels != [name] else ""
        return f"{sum(counts[label] for label in labels):,} {name}{spelling}"

    skipped = f", {describe(SKIPPED, 'skipped')}" if options.skip_labels else ""
    options.note(f"{table.name}: {describe(SPAM, 'spam')}, {describe(HAM, 'ham')}{skipped}")
    codes = np.fromiter(map(meanings.__getitem__, table.labels), np.int8, len(table.labels))
    unlabelled = np.flatnonzero(codes == NO_LABEL).tolist()
    table.note_rows("rows skipped for having no label", unlabelled, options)
    return codes


def _is_given(word: str, options: ReadOptions) -> bool:
    return word in map(normalise, (*options.spam_labels, *options.skip_labels))
