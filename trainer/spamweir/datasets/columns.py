"""Which column holds the text, which the label and which the id, by names and by values."""

from collections.abc import Sequence
from dataclasses import dataclass

from spamweir.datasets.labels import CLASS_NAMES, HAM, is_label, normalise
from spamweir.datasets.table import ReadOptions, quoted
from spamweir.errors import UserError

TEXT_NAMES = {
    *("text", "message", "msg", "body", "content", "comment", "sms", "tweet"),
    *("messagetext", "messagebody", "smstext", "emailtext", "commenttext"),
    *("短信内容", "内容", "文本", "短信", "正文", "消息", "邮件内容", "评论", "评论内容"),
    *("текст", "сообщение"),
}
LABEL_NAMES = {
    *("label", "labels", "class", "category", "type", "target", "spam", "isspam"),
    *("标签", "类别", "分类", "类型", "是否垃圾", "метка", "класс"),
}
# In order of preference.
ID_NAMES = ("id", "messageid", "commentid", "编号")

_MIN_PROSE_RATIO = 2  # the text column has over this many times the prose of any other
_MAX_CLASSES = 10
_MAX_NAMES_SHOWN = 12


class MissingColumnError(UserError):
    """This table lacks a column. Another sheet of its workbook may have it."""


@dataclass(frozen=True)
class Columns:
    text: int
    label: int | None
    id: int | None


@dataclass(frozen=True)
class ColumnSample:
    """The first rows of a table, column by column. A column with no name has the name ""."""

    source: str
    names: Sequence[str]
    values: Sequence[Sequence[str]]

    def choose(self, options: ReadOptions) -> Columns:
        label = self._label(options) if options.labelled else None
        text = self._text(options, label)
        if text == label:
            raise UserError(f"{self.source}: {self.title(text)} cannot be both text and label.")
        words = [normalise(name) for name in self.names]
        ids = [words.index(name) for name in ID_NAMES if name in words and not options.labelled]
        return Columns(text, label, ids[0] if ids else None)

    def describe(self, columns: Columns) -> str:
        roles = {"text": columns.text, "label": columns.label, "id": columns.id}
        return ", ".join(f"{role} in {self.title(i)}" for role, i in roles.items() if i is not None)

    def title(self, column: int) -> str:
        return quoted(self.names[column]) if self.names[column] else f"column {column + 1}"

    def holds_labels(self, column: int, options: ReadOptions) -> bool:
        filled = [value for value in self.values[column] if value.strip()]
        known = sum(is_label(value, options) for value in filled)
        if options.spam_labels and known and len(set(filled)) <= _MAX_CLASSES:
            return True
        return 2 * known > len(filled)

    def _label(self, options: ReadOptions) -> int:
        if options.label_column:
            return self._given(options.label_column)
        named = self._named(LABEL_NAMES)
        valued = [i for i in range(len(self.names)) if self.holds_labels(i, options)]
        spelled_out = [
            i for i in valued if any(normalise(v) in CLASS_NAMES for v in self.values[i])
        ]
        # Prefer a column with both a label's name and label values, then one that holds words such
        # as "spam", then one with only the name, then one with only the values.
        best = [i for i in named if i in valued] or spelled_out or named or valued
        label = self._only([i for i in best if i in spelled_out] or best, "label")
        name = normalise(self.names[label]).removeprefix("is")
        if CLASS_NAMES.get(name) == HAM and label not in spelled_out and not options.spam_labels:
            raise UserError(
                f"{self.source}: {self.title(label)} seems to mark ham, not spam. "
                "Name the value that means spam with --spam-label."
            )
        return label

    def _text(self, options: ReadOptions, label: int | None) -> int:
        if options.text_column:
            return self._given(options.text_column)
        named = self._named({"text"}) or self._named(TEXT_NAMES)
        others = [i for i, values in enumerate(self.values) if i != label and any(values)]
        candidates = [i for i in named if i != label] or others
        candidates = [i for i in candidates if not self.holds_labels(i, options)] or candidates
        if len(candidates) > 1:
            prose = {i: _prose_letters(self.values[i]) for i in candidates}
            candidates = [
                i for i in candidates if prose[i] * _MIN_PROSE_RATIO >= max(prose.values())
            ]
        return self._only(candidates, "text")

    def _named(self, names: set[str]) -> list[int]:
        """The columns with one of these names. A nested field goes by its last part."""
        return [i for i, name in enumerate(self.names) if normalise(name.split(".")[-1]) in names]

    def _given(self, wanted: str) -> int:
        for spelling in (str, normalise):
            names = [spelling(name) for name in self.names]
            if spelling(wanted) in names:
                return names.index(spelling(wanted))
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.names):
            return int(wanted) - 1
        raise MissingColumnError(f"{self.source} has no column {wanted!r}. {self._listing()}")

    def _only(self, candidates: list[int], role: str) -> int:
        if not candidates:
            flags = "--label-column and --spam-label" if role == "label" else "--text-column"
            raise MissingColumnError(
                f"{self.source}: found no {role} column. {self._listing()} Name it with {flags}."
            )
        if len(candidates) > 1:
            titles = " or ".join(map(self.title, candidates[:_MAX_NAMES_SHOWN]))
            raise UserError(
                f"{self.source}: the {role} could be in {titles}. Choose with --{role}-column."
            )
        return candidates[0]

    def _listing(self) -> str:
        shown = range(min(len(self.names), _MAX_NAMES_SHOWN))
        return f"It has {', '.join(map(self.title, shown)) or 'none'}."


def _prose_letters(values: Sequence[str]) -> int:
    """Count the letters in values that look like sentences, unlike ids, dates and addresses."""
    prose = (value for value in values if " " in value.strip() or not value.isascii())
    return sum(sum(map(str.isalpha, value)) for value in prose)
