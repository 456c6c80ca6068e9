"""What the model topic and model files store, and its versioned format.

Fields are stored by position. A later format may append fields that have defaults; any other
change needs a new `FORMAT_VERSION` and a reader for this one.
"""

from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
import numpy as np

from spamweir.errors import UserError
from spamweir.features.hashing import N_BUCKETS
from spamweir.features.tokens import FEATURES_VERSION
from spamweir.messages import Message, digest
from spamweir.reports import Label
from spamweir.text import unicode
from spamweir.text.glyphs import without_padding

FORMAT_VERSION = 1
MAX_ENTRY_BYTES = 500_000
MAX_TEXT_CHARACTERS = 50_000
MAX_REPORTER_CHARACTERS = 100
OBJECT_BYTES = 250  # of memory for an entry or a vote, without the text

Origin = Literal["user", "operator", "seed"]
Weight = Annotated[float, msgspec.Meta(ge=0, le=2**40)]


class _Stored(msgspec.Struct, frozen=True, array_like=True, gc=False):
    pass


class Vote(_Stored, frozen=True):
    """One reporter's latest report on a message. `time` is the report's own timestamp."""

    reporter: str | None
    label: Label
    time: int
    origin: Origin
    weight: Weight = 0.0
    boost: Weight = 0.0  # more weight, for a correction or a vote that completed a quorum
    credit: Weight = 0.0  # counterweight that a spam vote calls for, or that a ham vote supplies
    received: int = 0  # by the learner's clock, which a user cannot forge
    harm: Annotated[float, msgspec.Meta(ge=-(2**40), le=2**40)] = 0.0  # to the guard set
    held: bool = False  # it counts for nothing until the operator accepts it

    @property
    def learned_at(self) -> int:
        """The operator's votes, and those from before `received` was stored, go by their time."""
        return self.received or self.time

    def is_between(self, since: int, until: int) -> bool:
        """Whether the vote was sent or learned in this period."""
        return since <= self.time <= until or since <= self.learned_at <= until


class Lesson(_Stored, frozen=True, tag="lesson"):
    """A message that the model counts `weight` times. The operator's vote, if any, is first."""

    text: str
    label: Label
    weight: Weight
    votes: Annotated[tuple[Vote, ...], msgspec.Meta(min_length=1)]

    @classmethod
    def of(cls, message: Message, label: Label, weight: float, votes: tuple[Vote, ...]) -> "Lesson":
        """The format stores a message's fields flat, so that new ones can be appended."""
        return cls(message.text, label, weight, votes)

    @property
    def message(self) -> Message:
        return Message(self.text)

    @property
    def origin(self) -> Origin:
        return self.votes[0].origin


class TrafficSample(_Stored, frozen=True, tag="traffic"):
    """Unreported messages, summed, that the model counts as ham `weight` times each."""

    buckets: bytes  # little-endian uint32, ascending
    tallies: bytes  # for each bucket, how many of the messages have it
    messages: Annotated[int, msgspec.Meta(ge=1, le=255)]
    weight: Weight
    credit: Weight  # how much of the counterweight's credit this used up
    time: int
    features: int  # the FEATURES_VERSION that the buckets belong to

    def __post_init__(self) -> None:
        buckets = np.frombuffer(self.buckets, "<u4")
        if len(buckets) != len(self.tallies) or np.any(buckets[1:] <= buckets[:-1]):
            raise ValueError("buckets must ascend and have one tally each")
        if self.usable and np.any(buckets >= N_BUCKETS):
            raise ValueError("bucket out of range")

    @property
    def usable(self) -> bool:
        """Sums of another release's features mean nothing to this one."""
        return self.features == FEATURES_VERSION


class Forgotten(_Stored, frozen=True, tag="forgotten"):
    """A mark: what its subject had from `since` to `until` must stay unlearned."""

    subject: bytes | None  # a reporter's hash, an erased entry's key, or a name for many users
    since: int
    until: int


Entry = Lesson | TrafficSample | Forgotten
Change = tuple[bytes, Entry | None]  # a key and its new entry, or None to remove it

_encoder = msgspec.msgpack.Encoder()
_decoder = msgspec.msgpack.Decoder(Entry)


def encode_entry(entry: Entry) -> bytes:
    """One byte of format version, then MessagePack."""
    return bytes([FORMAT_VERSION]) + _encoder.encode(entry)


def decode_entry(value: bytes) -> Entry:
    """Raises UserError for a newer format and for anything that is no entry."""
    if value and value[0] != FORMAT_VERSION:
        raise UserError(
            f"The model holds an entry in format {value[0]}, and this spamweir reads format "
            f"{FORMAT_VERSION}: a newer release wrote it, or another program did."
        )
    try:
        entry: Entry = _decoder.decode(value[1:])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        raise UserError("The model holds a damaged entry, or one from another program.") from None
    return entry


def storable(message: Message) -> Message:
    """The message as a lesson keeps it: cut to the limit, with "?" for each lone surrogate."""
    text = message.text
    if len(text) > MAX_TEXT_CHARACTERS:  # Invisible padding must not push the words out.
        text = without_padding(text)[:MAX_TEXT_CHARACTERS]
    return Message(text if text.isascii() else text.encode(errors="replace").decode())


def storable_reporter(reporter: str) -> str:
    """The name as a vote keeps it. One that is too long or unprintable becomes its hash."""
    if len(reporter) <= MAX_REPORTER_CHARACTERS and _is_printable(reporter):
        return reporter
    return digest(reporter).hex()


def stored_names(reporter: str) -> set[str]:
    """Every name under which a model may hold this reporter's votes.

    Release 0.1.0 also hashed a name that had a character newer than its Python's Unicode.
    """
    name = storable_reporter(reporter)
    return {name} if reporter.isascii() else {name, digest(reporter).hex()}


def _is_printable(text: str) -> bool:
    """As `str.isprintable`, but the same on every Python."""
    if text.isascii():
        return text.isprintable()
    return all(each == " " or unicode.category(each)[0] not in "CZ" for each in text)


def lesson_key(message: Message) -> bytes:
    """The key of a message's lesson. It stands for the whole text, even if a part is kept."""
    return b"L" + digest(message.text)


def lessons_in(entries: Mapping[bytes, Entry]) -> dict[bytes, Lesson]:
    return {key: entry for key, entry in entries.items() if isinstance(entry, Lesson)}


def footprint(entry: Entry) -> int:
    """Roughly the most bytes of memory that the entry takes, with its key."""
    if isinstance(entry, Lesson):
        return lesson_footprint(entry.text, len(entry.votes))
    return OBJECT_BYTES + (5 * len(entry.tallies) if isinstance(entry, TrafficSample) else 0)


def lesson_footprint(text: str, votes: int) -> int:
    # A wide string takes two or four bytes a character, and Python may cache its UTF-8 too.
    width = 1 if text.isascii() else 5
    return OBJECT_BYTES * (1 + votes) + width * min(len(text), MAX_TEXT_CHARACTERS)
