"""What the filter judges: one message, or many of them as columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import overload

import msgspec

# Parts the pages of a text, which a reader sees one at a time: a mail's alternatives, for one.
PAGE_BREAK = "\f"


class Message(msgspec.Struct, frozen=True, gc=False):
    """One SMS, chat line, comment or mail. `text` is what its recipient would read."""

    text: str


@dataclass(frozen=True, slots=True)
class Messages(Sequence[Message]):
    """A batch with one list for each field of `Message`, so that no object is made for a row."""

    texts: list[str]

    @classmethod
    def of(cls, items: "MessagesLike") -> "Messages":
        """Raises ValueError for a lone message, and TypeError for an item that is no text."""
        if isinstance(items, Messages):
            return items
        if isinstance(items, str | bytes | Message):
            raise ValueError("Expected an iterable of texts, not one string: put it in a list.")
        if getattr(items, "ndim", 1) != 1:  # A data frame would yield its column names.
            raise ValueError("Expected one column of texts, not a table: select the column.")
        texts = [item.text if isinstance(item, Message) else item for item in items]
        for row, text in enumerate(texts):
            if not isinstance(text, str):
                raise TypeError(f"Row {row} is of type {type(text).__name__}, and not a text.")
        return cls(texts)

    def __len__(self) -> int:
        return len(self.texts)

    def __iter__(self) -> Iterator[Message]:
        return map(Message, self.texts)

    @overload
    def __getitem__(self, rows: int) -> Message: ...

    @overload
    def __getitem__(self, rows: slice) -> "Messages": ...

    def __getitem__(self, rows: int | slice) -> "Message | Messages":
        return Messages(self.texts[rows]) if isinstance(rows, slice) else Message(self.texts[rows])

    def take(self, rows: Iterable[int]) -> "Messages":
        return Messages([self.texts[row] for row in rows])


MessagesLike = Iterable[str | Message]


def digest(text: str) -> bytes:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest()
