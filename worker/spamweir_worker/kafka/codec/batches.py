"""Splits a fetch response into batches, checks their CRCs and drops aborted records."""

import struct
import zlib
from collections import deque
from collections.abc import Iterable, Iterator

import lz4.frame
import msgspec
import zstandard
from crc32c import crc32c
from kafka import TopicPartition
from kafka.codec import snappy_decode
from kafka.errors import CorruptRecordError

from spamweir.errors import UserError

MAX_DECOMPRESSED_BYTES = 64 << 20
"""How much of one batch is decompressed. Producers send at most 1 MiB unless told otherwise."""

HEADER = struct.Struct(">qiibIhiqqqhii")
PREFIX = struct.Struct(">qi4xb")
"""Offset, length and format version, which every format has in the same place."""
LENGTH_ENDS_AT = 12
CRC_COVERS_FROM = 21
FORMAT_VERSION = 2

CODEC_BITS = 0x07
LOG_APPEND_TIME = 0x08
TRANSACTIONAL = 0x10
CONTROL = 0x20
NO_CODEC, GZIP, SNAPPY, LZ4, ZSTD = range(5)
GZIP_FRAMING = 16 + zlib.MAX_WBITS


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
    body: bytes


def committed_batches(
    fetched: bytes, source: TopicPartition, fetch_offset: int, aborted: Iterable[tuple[int, int]]
) -> Iterator[Batch]:
    """Every complete batch. Markers and aborted batches come out empty, to move the offset on.

    `aborted` holds the first offset and the producer id of each aborted transaction.
    """
    upcoming = deque(sorted(aborted))
    aborting: set[int] = set()
    for start, end in _bounds(fetched, source):
        (base, _, epoch, _, crc, flags, last, time, max_time, producer, _, _, count) = (
            HEADER.unpack_from(fetched, start)
        )
        if crc32c(fetched[start + CRC_COVERS_FROM : end]) != crc:
            raise CorruptRecordError(f"bad checksum in {_place(source, base)}")
        while upcoming and upcoming[0][0] <= base + last:
            aborting.add(upcoming.popleft()[1])

        codec, body = flags & CODEC_BITS, fetched[start + HEADER.size : end]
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


def decompress(batch: Batch) -> bytes:
    """The batch's encoded records, cut at `MAX_DECOMPRESSED_BYTES`."""
    codec, body = batch.codec, batch.body
    try:
        if codec == GZIP:
            body = zlib.decompressobj(GZIP_FRAMING).decompress(body, MAX_DECOMPRESSED_BYTES)
        elif codec == SNAPPY:  # Snappy cannot shrink anything by more than about 20 times.
            body = snappy_decode(body)[:MAX_DECOMPRESSED_BYTES]
        elif codec == LZ4:
            body = lz4.frame.LZ4FrameDecompressor().decompress(body, MAX_DECOMPRESSED_BYTES)
        elif codec == ZSTD:
            reader = zstandard.ZstdDecompressor().stream_reader(body, read_across_frames=True)
            body = reader.read(MAX_DECOMPRESSED_BYTES)
    except Exception as error:  # Each codec has errors of its own.
        raise CorruptRecordError(
            f"cannot decompress partition {batch.partition} at offset {batch.base_offset}"
        ) from error
    return body
