"""Splits a fetch response into batches, checks their CRCs and drops aborted records."""

import struct
from collections import deque
from collections.abc import Iterable, Iterator

import msgspec
from crc32c import crc32c
from kafka import TopicPartition
from kafka.errors import CorruptRecordError

from spamweir.errors import UserError
from spamweir_worker.kafka.codec.compression import NO_CODEC, Body

MAX_RESPONSE_BYTES = 2**31 - 1
"""The protocol's limit. A fetch holds a whole batch, so with a lower one it could fail for ever."""

HEADER = struct.Struct(">qiibIhiqqqhii")
PREFIX = struct.Struct(">qi4xb")
"""Offset, length and format version, which every format has in the same place."""
LENGTH_ENDS_AT = 12
CRC_COVERS_FROM = 21
FORMAT_VERSION = 2
MIN_VIEW_BYTES = 4096
"""A smaller batch is copied out of its fetch, which is quicker than making a view of it."""

CODEC_BITS = 0x07
LOG_APPEND_TIME = 0x08
TRANSACTIONAL = 0x10
CONTROL = 0x20


class Batch(msgspec.Struct, gc=False):
    partition: int
    leader_epoch: int
    base_offset: int
    first_wanted: int
    """A fetch returns whole batches, so the first may start before the offset asked for."""
    next_offset: int
    base_timestamp: int
    has_append_time: bool
    """The broker's clock, in `base_timestamp`, stands for that of every record."""
    codec: int
    count: int
    body: Body
    header: bytes = b""
    """The header and the body together are the batch as Kafka stores it."""


def committed_batches(
    fetched: bytes, source: TopicPartition, fetch_offset: int, aborted: Iterable[tuple[int, int]]
) -> Iterator[Batch]:
    """Every complete batch. Markers and aborted batches come out empty, to move the offset on.

    `aborted` holds the first offset and the producer id of each aborted transaction.
    """
    upcoming = deque(sorted(aborted))
    aborting: set[int] = set()
    view = memoryview(fetched)
    for start, end in _bounds(fetched, source):
        (base, _, epoch, _, crc, flags, last, time, max_time, producer, _, _, count) = (
            HEADER.unpack_from(fetched, start)
        )
        data: Body = fetched if end - start < MIN_VIEW_BYTES else view
        if crc32c(data[start + CRC_COVERS_FROM : end]) != crc:
            raise CorruptRecordError(f"bad checksum in {_place(source, base)}")
        while upcoming and upcoming[0][0] <= base + last:
            aborting.add(upcoming.popleft()[1])

        codec, body = flags & CODEC_BITS, data[start + HEADER.size : end]
        if flags & CONTROL or (flags & TRANSACTIONAL and producer in aborting) or not count:
            codec, count, body = NO_CODEC, 0, b""
        if flags & CONTROL:  # A producer has one transaction open, so any marker ends that one.
            aborting.discard(producer)
        appended = bool(flags & LOG_APPEND_TIME)
        time = max_time if appended else time
        yield Batch(
            source.partition,
            epoch,
            base,
            fetch_offset,
            base + last + 1,
            time,
            appended,
            codec,
            count,
            body,
            fetched[start : start + HEADER.size],
        )


def _bounds(fetched: bytes, source: TopicPartition) -> Iterator[tuple[int, int]]:
    start = 0
    while start + PREFIX.size <= len(fetched):
        offset, length, version = PREFIX.unpack_from(fetched, start)
        end = start + LENGTH_ENDS_AT + length
        if end > len(fetched):  # The broker cuts the last batch to fit the fetch size.
            return
        if version != FORMAT_VERSION:
            raise UserError(
                f"The record in {_place(source, offset)} has a format from before Kafka 0.11: "
                "move the group's offset past such records."
            )
        if end - start < HEADER.size:
            raise CorruptRecordError("a record batch is shorter than its header")
        yield start, end
        start = end


def _place(source: TopicPartition, offset: int) -> str:
    return f"topic {source.topic}, partition {source.partition}, offset {offset}"
