"""Which columns hold the text, which the label and which the id, by names and by values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from spamweir.datasets.labels import CLASS_NAMES, HAM, is_label, normalise
from spamweir.datasets.table import NoMessagesError, ReadOptions, quoted
from spamweir.errors import UserError

_KINDS = ("", "email", "mail", "message", "msg", "sms", "comment")
TEXT_NAMES = {kind + name for kind in _KINDS for name in ("text", "body", "content", "message")}
TEXT_NAMES |= {"msg", "comment", "sms", "tweet", "текст", "сообщение"}
TEXT_NAMES |= {"短信内容", "内容", "文本", "短信", "正文", "消息", "邮件内容", "评论", "评论内容"}
_SUBJECT_NAMES = {kind + name for kind in _KINDS for name in ("subject", "subjectline", "title")}
_SUBJECT_NAMES |= {"subj", "主题", "标题", "邮件主题", "邮件标题", "тема"}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "type", "target", "spam", "isspam"),
    *("标签", "类别", "分类", "类型", "是否垃圾", "метка", "класс"),
}
ID_NAMES = ("id", "messageid", "commentid", "编号")  # In order of preference.

_ANY_ID = re.compile(
    r"(?:(?i:(?:^|[\W_])(?:(?:uu|gu)?id|no\.?|number|index))|[a-z]I[dD]|[编序]号)$"
)
_CODES = re.compile(r"(?:(?=\S*\d)[!-~]++\n?){5,}+")  # Ids, even in a column named "message".
_MAX_ONE_WORD_TEXTS = 4  # A longer column with no sentence in it holds names or codes.
_MAX_CLASSES = 10
_MAX_NAMES_SHOWN = 12


@dataclass(frozen=True)
class ColumnSample:
    """The first rows of a table, column by column. A column with no name has the name ""."""

    source: str
    names: Sequence[str]
    values: Sequence[Sequence[str]]

    def choose(self, how: str, options: ReadOptions) -> tuple[list[int], list[int]]:
        """The text's columns, and the label's or else the id's, if any. `how` names the format."""
        label = [self._label(options)] if options.labelled else []
        texts = list(map(self._given, options.text_columns)) or self._texts(label, options)
        if set(label) & set(texts):
            raise UserError(f"{self.source}: {self.titles(label)} cannot be both text and label.")
        words = list(map(normalise, self.names))
        extra = label or [words.index(name) for name in ID_NAMES if name in words][:1]
        also = f", {'label' if label else 'id'} in {self.titles(extra)}" if extra else ""
        options.note(f"{self.source}: {how}; text in {self.titles(texts, ' and ')}{also}")
        return texts, extra

    def titles(self, columns: Sequence[int], separator: str = ", ") -> str:
        titles = [quoted(self.names[i]) if self.names[i] else f"column {i + 1}" for i in columns]
        return separator.join(titles[:_MAX_NAMES_SHOWN])

    def filled(self, column: int) -> list[str]:
        return list(filter(str.strip, self.values[column]))

    def is_full(self, column: int) -> bool:
        return len(self.filled(column)) > 0.9 * max(map(len, self.values))

    def holds_labels(self, column: int, options: ReadOptions) -> bool:
        filled = self.filled(column)
        known = sum(is_label(value, options) for value in filled)
        has_classes = options.spam_labels and known and len(set(filled)) <= _MAX_CLASSES
        return bool(has_classes) or 2 * known > len(filled)

    def continues_text(self, column: int, options: ReadOptions) -> bool:
        """Whether the column holds what follows an unquoted comma in the column before it."""
        filled = self.filled(column)
        is_spaced = 2 * sum(value.startswith(" ") for value in filled) > len(filled)
        if self.names[column]:
            return is_spaced and self._prose(column) > 0
        return not self.holds_labels(column, options) and (is_spaced or not self.is_full(column))

    def _label(self, options: ReadOptions) -> int:
        if options.label_column:
            return self._given(options.label_column)
        named, ranks = self._named(LABEL_NAMES), {}
        spelled = [not CLASS_NAMES.keys().isdisjoint(map(normalise, set(v))) for v in self.values]
        for i, has_words in enumerate(spelled):
            # A name that the values bear out comes first, then words such as "spam" in every row.
            if (valued := self.holds_labels(i, options)) or i in named:
                is_borne_out = i in named and (valued or has_words)
                ranks[i] = (is_borne_out, has_words and self.is_full(i), i in named, has_words)
        label = self._only([i for i in ranks if ranks[i] == max(ranks.values())], "label")
        name = normalise(self.names[label]).removeprefix("is")
        if CLASS_NAMES.get(name) == HAM and not spelled[label] and not options.spam_labels:
            raise UserError(
                f"{self.source}: {self.titles([label])} seems to mark ham, not spam. "
                "Name the value that means spam with --spam-label."
            )
        return label

    def _texts(self, label: list[int], options: ReadOptions) -> list[int]:
        """The subject, if there is one, and the body."""
        columns = [i for i in range(len(self.names)) if i not in label]
        subjects = [i for i in self._named(_SUBJECT_NAMES) if i in columns]
        named = [i for i in self._named({"text"}) or self._named(TEXT_NAMES) if i in columns]
        named = [i for i in named if not _CODES.fullmatch("\n".join(self.filled(i)))]
        bodies = named or [i for i in columns if i not in subjects and self._is_text(i, options)]
        bodies = [i for i in bodies if not self.holds_labels(i, options)] or named
        # One column is the text if it has over twice the prose of any other.
        prose = {i: self._prose(i) for i in bodies}
        bodies = [i for i in bodies if 2 * prose[i] >= max(prose.values())]
        return subjects if subjects and not bodies else [*subjects, self._only(bodies, "text")]

    def _is_text(self, column: int, options: ReadOptions) -> bool:
        if _ANY_ID.search(self.names[column]) or self._word(column) in LABEL_NAMES:
            return False
        if self._prose(column):
            return not (column and self._prose(column - 1) and self.continues_text(column, options))
        return len(words := self.filled(column)) <= _MAX_ONE_WORD_TEXTS and "".join(words).isalpha()

    def _prose(self, column: int) -> int:
        """Count the letters in values that look like sentences, unlike ids, dates and addresses."""
        prose = (each for each in self.values[column] if " " in each.strip() or not each.isascii())
        return sum(sum(map(str.isalpha, value)) for value in prose)

    def _word(self, column: int) -> str:
        """A nested field goes by its last part."""
        return normalise(self.names[column].split(".")[-1])

    def _named(self, names: set[str]) -> list[int]:
        return [i for i in range(len(self.names)) if self._word(i) in names]

    def _given(self, wanted: str) -> int:
        for spelling in (str, normalise):
            if spelling(wanted) in (names := list(map(spelling, self.names))):
                return names.index(spelling(wanted))
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        raise self._missing(f"column {wanted!r}", "")

    def _only(self, candidates: list[int], role: str) -> int:
        if not candidates:
            also = " and --spam-label" if role == "label" else ""
            raise self._missing(f"{role} column", f" Name it with --{role}-column{also}.")
        if len(candidates) > 1:
            doubt = f"the {role} could be in {self.titles(candidates, ' or ')}"
            raise UserError(f"{self.source}: {doubt}. Choose with --{role}-column.")
        return candidates[0]

    def _missing(self, what: str, advice: str) -> NoMessagesError:
        titles = self.titles(range(len(self.names))) or "none"
        return NoMessagesError(f"{self.source}: found no {what}. It has {titles}.{advice}")
