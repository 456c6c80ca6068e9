"""The operator's commands, as the control topic carries them."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import msgspec

from spamweir.reports import ReportLabel

FORMAT_VERSION = 1
CHUNK_BYTES = 90_000
"""A chunk ends at this size. Even with the largest item on top, it fits a record of 600 KB."""
ITEM_OVERHEAD = 20

T = TypeVar("T")


class _Command(msgspec.Struct, frozen=True):
    """Each command spells out its tag, which is stored in topics and must never change."""


class Teach(_Command, frozen=True, tag="teach"):
    """Texts with the operator's labels: rows of a training file if `seed`, or else corrections."""

    reports: list[tuple[str, ReportLabel]]
    seed: bool


class Forget(_Command, frozen=True, tag="forget"):
    """Undo one user's reports, or with no reporter everyone's, the operator's included.

    `since` is a time in milliseconds.
    """

    reporter: str | None
    since: int | None


class ForgetUsers(_Command, frozen=True, tag="forget-users"):
    """Undo all users' reports, or the anonymous ones.

    It is not a field of `Forget`, since release 0.1.0 would ignore that and forget too much.
    """

    anonymous: bool
    since: int | None


class Erase(_Command, frozen=True, tag="erase"):
    """Remove the lessons and traffic samples with these keys, which are hashes, for good."""

    keys: list[bytes]


class Accept(_Command, frozen=True, tag="accept"):
    """Learn held reports: one user's, the anonymous ones, or with neither given, all of them."""

    reporter: str | None
    anonymous: bool


class RestoreChunk(_Command, frozen=True, tag="part"):
    """Some keys and encoded entries of a model. It has no effect until a `Restore` names it."""

    model: str
    entries: list[tuple[bytes, bytes]]


class Restore(_Command, frozen=True, tag="restore"):
    """Replace the model with the `size` entries in the chunks from offset `start` on."""

    model: str
    start: int
    size: int


Command = Teach | Forget | ForgetUsers | Erase | Accept | RestoreChunk | Restore

_decoder = msgspec.msgpack.Decoder(Command)


def encode_command(command: Command) -> bytes:
    """One byte of format version, then MessagePack."""
    return bytes([FORMAT_VERSION]) + msgspec.msgpack.encode(command)


def decode_command(value: bytes | None) -> Command | None:
    """The command, or None for a value that is malformed or of another format version."""
    if not value or value[0] != FORMAT_VERSION:
        return None
    try:
        command: Command = _decoder.decode(value[1:])
    except (ValueError, RecursionError):
        return None
    return command


def in_chunks(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Lists that are small enough for one command each."""
    chunk: list[T] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += size_of(item) + ITEM_OVERHEAD
        if size >= CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
